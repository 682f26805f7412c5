"""The store that needs no server: DuckDB merges the graph, and readers map the sorted Arrow files that it wrote.

A segment of keys is two immutable files. A write replaces the segments that it touches, then swaps `manifest.json`.
Reading takes no lock and writes nothing, and a look-up reads only the pages that hold its rows.
"""

import os
import uuid
import zlib
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from kgtoolkit.errors import InputError
from kgtoolkit.kg.arrays import expand, from_numpy, in_order, joined, to_numpy
from kgtoolkit.kg.store import Keys
from kgtoolkit.kg.stores import EMBEDDED
from kgtoolkit.kg.stores.manifest import Manifest
from kgtoolkit.kg.stores.stored import SEGMENT, STORED_ENTITIES, STORED_FACTS, Change, StoredGraph
from kgtoolkit.publishing import read_record, write_atomically

MANIFEST = "manifest.json"


class _Published(msgspec.Struct, frozen=True):
    graph: Manifest = Manifest()
    segments: tuple[str, ...] = ()


def _hashes(ids: Sequence[str]) -> NDArray[np.uint32]:
    return np.array([zlib.crc32(each.encode(errors="replace")) for each in ids], np.uint32)


class _Rows:
    """A mapped file. Beside the rows, it holds one index: sorted values, and the row of each."""

    def __init__(self, path: Path) -> None:
        with pa.memory_map(str(path)) as file:
            batch = pa.ipc.open_file(file).read_all().combine_chunks()
        self.table = joined(batch.to_batches(), batch.schema).drop_columns(["index_value", "index_row"])
        self._values, self._rows = to_numpy(batch["index_value"]), to_numpy(batch["index_row"])

    def take(self, rows: NDArray[np.integer]) -> list[pa.RecordBatch]:
        return self.table.take(from_numpy(rows)).to_batches() if len(rows) else []

    def look_up(self, values: NDArray[np.integer], limit: int | Keys) -> tuple[Keys, NDArray[np.int32]]:
        """How many rows each value has, up to the limit, and those rows."""
        values = values.astype(self._values.dtype, copy=False)
        starts = np.searchsorted(self._values, values)
        ends = np.minimum(np.searchsorted(self._values, values, "right"), starts + limit)
        return ends - starts, self._rows[expand(starts, ends)[1]]

    @staticmethod
    def write(path: Path, table: pa.Table, values: NDArray[np.integer]) -> None:
        order = in_order(values).astype(np.int32)
        table = table.append_column("index_value", from_numpy(values[order]))
        table = table.append_column("index_row", from_numpy(order)).combine_chunks()
        with path.open("wb") as file:
            with pa.ipc.new_file(file, table.schema) as writer:
                writer.write_table(table)
            file.flush()
            os.fsync(file.fileno())


class _Segment:
    def __init__(self, folder: Path, name: str) -> None:
        self.name = name
        self.entities = _Rows(folder / f"{name}.entities.arrow")  # indexed by the hash of the id
        self.facts = _Rows(folder / f"{name}.facts.arrow")  # indexed by object
        self.subjects = to_numpy(self.facts.table["subject"])


def _replaced(old: pa.Table, new: pa.Table, column: str, keys: Keys) -> pa.Table:
    kept = old.filter(from_numpy(~np.isin(to_numpy(old[column]), keys)))
    both = pa.concat_tables([kept, new])
    return both.take(from_numpy(np.argsort(to_numpy(both[column]), kind="stable")))


class EmbeddedStore(StoredGraph):
    address = EMBEDDED

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._seen = b""
        self._segments: list[_Segment] = []
        self._written: list[str] = []
        self._held: list[Change] = []
        self.manifest = Manifest()
        self.refresh()

    def refresh(self) -> str:
        path = self._folder / MANIFEST
        while path.exists() and (text := path.read_bytes()) != self._seen:
            published = read_record(path, _Published)
            known = {segment.name: segment for segment in self._segments}
            try:
                segments = [known.get(name) or _Segment(self._folder, name) for name in published.segments]
            except (OSError, pa.ArrowInvalid) as error:
                if path.read_bytes() != text:  # a writer published again, and removed these files
                    continue
                raise InputError(f"{self._folder}: the graph's files are damaged ({error})") from None
            self._segments, self.manifest, self._seen = segments, published.graph, text
        return self.manifest.revision

    def _by_segment(self, keys: Keys) -> Iterator[tuple[_Segment, Keys]]:
        segments = self._segments
        bounds = np.searchsorted(keys, np.arange(len(segments) + 1) * SEGMENT)
        for segment, start, end in zip(segments, bounds[:-1], bounds[1:], strict=True):
            if start < end:
                yield segment, keys[start:end]

    def find(self, ids: Sequence[str]) -> Keys:
        keys, segments = np.full(len(ids), -1), self._segments
        hashes = _hashes(ids if segments else [])
        order = np.argsort(hashes)
        for number, segment in enumerate(segments):
            counts, rows = segment.entities.look_up(hashes[order], SEGMENT)
            found = segment.entities.table["id"].take(from_numpy(rows)).to_pylist()
            asked = np.repeat(order, counts)
            same = np.array([ids[i] == each for i, each in zip(asked.tolist(), found, strict=True)], bool)
            keys[asked[same]] = rows[same] + number * SEGMENT
        return keys

    def stored_entities(self, keys: Keys) -> pa.Table:
        batches = [batch for part, some in self._by_segment(keys) for batch in part.entities.take(some % SEGMENT)]
        return joined(batches, STORED_ENTITIES)

    def stored_facts(self, subjects: Keys) -> pa.Table:
        batches = []
        for part, some in self._by_segment(subjects.astype(np.int32)):
            _, rows = expand(np.searchsorted(part.subjects, some), np.searchsorted(part.subjects, some, "right"))
            batches += part.facts.take(rows)
        return joined(batches, STORED_FACTS)

    def stored_facts_to(self, objects: Keys, limit: int) -> pa.Table:
        batches, wanted = [], np.full(len(objects), max(limit, 0))
        for segment in self._segments:
            counts, rows = segment.facts.look_up(objects, wanted)
            wanted -= counts
            batches += segment.facts.take(np.sort(rows))
        return joined(batches, STORED_FACTS)

    def entity_segment(self, start: int) -> pa.Table:
        return self._segments[start // SEGMENT].entities.table

    def fact_segment(self, start: int) -> pa.Table:
        return self._segments[start // SEGMENT].facts.table

    def named(self, name: str) -> Keys:
        import pyarrow.compute as pc

        wanted = pc.utf8_lower(name)
        found = [np.empty(0, np.int64)]
        for start in self.segments():
            entities = self.entity_segment(start)
            aliases = pc.equal(pc.utf8_lower(pc.list_flatten(entities["aliases"])), wanted)
            found.append(start + to_numpy(pc.list_parent_indices(entities["aliases"]).filter(aliases)))
            found.append(to_numpy(entities["key"].filter(pc.equal(pc.utf8_lower(entities["label"]), wanted))))
        return np.unique(np.concatenate(found))

    @contextmanager
    def writing(self) -> Iterator[None]:
        self.refresh()
        self._written = [segment.name for segment in self._segments]
        try:
            yield
        finally:
            self._held = []
            self.refresh()
            published = {segment.name for segment in self._segments}
            for path in self._folder.glob("*.arrow"):
                if path.name.split(".")[0] not in published:
                    with suppress(OSError):  # Windows keeps a file that a reader has mapped
                        path.unlink()

    def write(self, changes: Iterable[Change]) -> Sequence[Change]:
        """The last change waits for `publish`, when the merge has given back its memory."""
        for change in changes:
            self._write_held()
            self._held = [change]
        return self._held

    def _write_held(self) -> None:
        held, self._held = self._held, []
        for change in held:
            entities, facts, keys = change.entities, change.facts, to_numpy(change.entities["key"])
            number = int(keys[0] if len(keys) else change.subjects[0]) // SEGMENT
            if number < len(self._segments):
                entities = _replaced(self._segments[number].entities.table, entities, "key", keys)
                facts = _replaced(self._segments[number].facts.table, facts, "subject", change.subjects)
            name = f"{number:05d}-{uuid.uuid4().hex[:12]}"
            with ThreadPoolExecutor(1) as thread:
                objects = to_numpy(facts["object"])
                written = thread.submit(_Rows.write, self._folder / f"{name}.facts.arrow", facts, objects)
                _Rows.write(self._folder / f"{name}.entities.arrow", entities, _hashes(entities["id"].to_pylist()))
                written.result()
            self._written[number : number + 1] = [name]

    def publish(self, manifest: Manifest) -> None:
        self._write_held()
        write_atomically(self._folder / MANIFEST, msgspec.json.encode(_Published(manifest, tuple(self._written))))
        self.refresh()

    def erase(self) -> None:
        self._segments, self._written, self.manifest, self._seen = [], [], Manifest(), b""

    def close(self) -> None:
        """The maps go with the last table that uses them."""
