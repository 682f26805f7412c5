"""What corpora have taught the linker. It is kept apart from the name index, and so outlives every rebuild."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec
import numpy as np

from kgtoolkit.documents import Document
from kgtoolkit.kg.arrays import borders
from kgtoolkit.linking.arrays import Array, Table, find_all, map_arrays, save_arrays
from kgtoolkit.publishing import current, publish

ANCHOR = np.dtype([("key", "i4"), ("count", "u4"), ("flags", "u2"), ("capitals", "u1"), ("words", "u1")])


def _no_counts(*shape: int) -> Table:
    return Table(np.zeros(0, np.uint64), np.zeros((0, *shape), np.float32))


class Lessons(msgspec.Struct, frozen=True):
    cases: Table = _no_counts(2)  # as `Words.case_counts`
    mentions: Table = Table(np.zeros(0, np.int64), np.zeros(0, np.float32))  # documents that surely name each key
    openers: Table = _no_counts()  # the first words of anchors
    hashes: Array = msgspec.field(default_factory=lambda: np.zeros(0, np.uint64))  # of given links' texts, sorted
    anchors: Array = msgspec.field(default_factory=lambda: np.zeros(0, ANCHOR))  # key -1: a target not in the graph
    read: Array = msgspec.field(default_factory=lambda: np.zeros(0, np.uint64))  # documents' digests, sorted

    def targets(self, hashes: Array) -> tuple[Array, Array]:
        """Where links with each text have led, as (the text's number, an `ANCHOR` row)."""
        owners, positions = find_all(self.hashes, hashes)
        return owners, self.anchors[positions]

    @classmethod
    def total(cls, parts: Sequence["Lessons"]) -> "Lessons":
        hashes, anchors, read = (np.concatenate([getattr(part, name) for part in parts]) for name in _ARRAYS)
        order = np.lexsort((anchors["key"], hashes))
        hashes, anchors = hashes[order], anchors[order]
        starts = np.flatnonzero(borders(hashes, anchors["key"]))
        merged = anchors[starts]
        merged["count"] = np.add.reduceat(anchors["count"], starts)
        tables = {name: Table.total([getattr(part, name) for part in parts]) for name in _TABLES}
        return cls(**tables, hashes=hashes[starts], anchors=merged, read=np.sort(read))

    @classmethod
    def load(cls, version: Path | None) -> "Lessons":
        if version is None:
            return cls()
        arrays = map_arrays(version)
        tables = {name: Table.named(arrays, name) for name in _TABLES}
        return cls(**tables, hashes=arrays["hashes"], anchors=arrays["anchors"], read=arrays["read"])


_TABLES, _ARRAYS = Lessons.__struct_fields__[:3], Lessons.__struct_fields__[3:]


def digest(document: Document) -> int:
    content = repr((document.text, document.links)).encode("utf-8", "surrogatepass")
    return int.from_bytes(hashlib.blake2b(content, digest_size=8).digest())


def extend(folder: Path, study: Callable[[Lessons], list[Lessons]]) -> None:
    """Publishes the folder's lessons with what `study` adds to them, under the folder's lock."""
    with publish(folder) as version:
        known = Lessons.load(current(folder))
        lessons = Lessons.total([known, *study(known)])
        save_arrays(version, {name: getattr(lessons, name) for name in _ARRAYS})
        for name in _TABLES:
            save_arrays(version, getattr(lessons, name).arrays(name))
