"""Batches on disk between reading and merging. A part that was written whole is not read again after a stop.

A part lists its statements' ids once, and the statements refer to them by place. So the workers do most of the
hashing of strings, and the merge moves numbers.
"""

import os
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from isal.isal_zlib import crc32
from numpy.typing import NDArray

from kgtoolkit.kg.arrays import from_numpy, scattered, to_numpy
from kgtoolkit.kg.readers.batch import STATEMENTS, Batch

FORMAT = 3
_OPTIONS = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)


class Note(msgspec.Struct):
    """Written last, so it marks its part as whole."""

    skipped: dict[str, int]
    lines: int
    ids: int
    sources: list[str]
    offsets: dict[str, int]
    """Where each table starts in the part's file."""
    checksum: int
    """Of that file, which a power cut may have caught in the page cache."""


def _places(*columns: pa.ChunkedArray) -> tuple[pa.Array, list[NDArray[np.int32]]]:
    """The distinct strings, and each column as places among them."""
    coded = [column.combine_chunks().dictionary_encode() for column in columns]
    starts = np.cumsum([0, *(len(each.dictionary) for each in coded)])
    rows = np.concatenate([to_numpy(each.indices) + start for each, start in zip(coded, starts, strict=False)])
    places = np.zeros(starts[-1], np.int32)
    places[rows] = 1
    used = np.flatnonzero(places > 0)
    strings = pa.concat_arrays([each.dictionary for each in coded]).take(from_numpy(used)).dictionary_encode()
    places[used] = to_numpy(strings.indices)
    return strings.dictionary, np.split(places.take(rows), np.cumsum([len(each) for each in coded[:-1]]))


@dataclass(frozen=True)
class Part:
    folder: Path
    number: int

    def _path(self, suffix: str) -> Path:
        return self.folder / f"{self.number:09d}.{suffix}"

    def is_written(self) -> bool:
        try:
            return self._read_note().checksum == crc32(self._path("arrows").read_bytes())
        except (FileNotFoundError, msgspec.DecodeError):
            return False

    @cached_property
    def note(self) -> Note:
        return self._read_note()

    def _read_note(self) -> Note:
        return msgspec.json.decode(self._path("json").read_bytes(), type=Note)

    def write(self, batch: Batch) -> None:
        facts = batch.statements
        linked = to_numpy(facts["kind"]) == 0
        ids, literals = (facts["value"].filter(from_numpy(rows)) for rows in (linked, ~linked))
        entities, (subjects, targets) = _places(facts["subject"], ids)
        relations, (predicates,) = _places(facts["relation"])
        sources, (stated_by, _) = _places(facts["source"], batch.names["source"])
        objects = np.full(len(facts), -1, np.int32)
        objects[linked] = targets
        is_relation = np.arange(len(entities) + len(relations)) >= len(entities)
        tables = {
            "names": batch.names,
            "ids": pa.table({"id": pa.concat_arrays([entities, relations]), "is_relation": from_numpy(is_relation)}),
            "facts": pa.table(
                {
                    "subject": from_numpy(subjects),
                    "relation": from_numpy(predicates + len(entities)),
                    "object": from_numpy(objects),
                    "literal": scattered(literals.combine_chunks().cast(pa.string()), ~linked),
                    "source": from_numpy(stated_by.astype(np.int8)),
                    **{name: facts[name] for name in ("kind", "rank", "start", "end", "at", "record")},
                }
            ),
        }
        offsets, stream = {}, pa.BufferOutputStream()
        for name, table in tables.items():
            offsets[name] = stream.tell()
            with pa.ipc.new_stream(stream, table.schema, options=_OPTIONS) as writer:
                writer.write_table(table)
        self._path("arrows").write_bytes(data := stream.getvalue())
        note = Note(batch.skipped, batch.lines, len(is_relation), sources.to_pylist(), offsets, crc32(data))
        self._path("json").write_bytes(msgspec.json.encode(note))

    def table(self, name: str) -> pa.Table:
        """`names`, `ids` or `facts`. A fact's source is a place in the note's list."""
        with pa.OSFile(os.fsencode(self._path("arrows"))) as file:
            file.seek(self.note.offsets[name])
            return pa.ipc.open_stream(file, options=pa.ipc.IpcReadOptions(use_threads=False)).read_all()

    def statements(self) -> pa.Table:
        ids, facts = self.table("ids")["id"], self.table("facts")
        spelt = {
            "subject": ids.take(facts["subject"]),
            "relation": ids.take(facts["relation"]),
            "value": pc.coalesce(facts["literal"], ids.take(from_numpy(to_numpy(facts["object"]).clip(0)))),
            "source": pa.array(self.note.sources, pa.string()).take(facts["source"]),
        }
        return pa.table([spelt[name] if name in spelt else facts[name] for name in STATEMENTS.names], schema=STATEMENTS)

    def read(self) -> Batch:
        return Batch(self.table("names"), self.statements(), Counter(self.note.skipped))


class Parts(list[Part]):
    """In the order read."""

    def skipped(self) -> Counter[str]:
        return sum((Counter(part.note.skipped) for part in self), Counter())
