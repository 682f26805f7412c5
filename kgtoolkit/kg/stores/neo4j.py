"""The store on a Neo4j server. It reads the nodes and relationships that Neo4j Browser shows."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from mmap import ACCESS_READ, mmap
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from kgtoolkit.errors import InputError
from kgtoolkit.kg.arrays import expand, from_numpy, from_strings, joined, to_numpy
from kgtoolkit.kg.bolt import Connection
from kgtoolkit.kg.store import NORMAL, PREFERRED, Keys
from kgtoolkit.kg.stores.manifest import Counts, Manifest
from kgtoolkit.kg.stores.neo4j_layout import NODE, Labels
from kgtoolkit.kg.stores.neo4j_writer import Writer
from kgtoolkit.kg.stores.stored import FACT_ORDER, STORED_ENTITIES, STORED_FACTS, Change, StoredGraph
from kgtoolkit.kg.values import Kind

_QUERY_KEYS = 10_000
_CACHED_ROWS = 500_000
_KINDS = {kind.name.lower(): int(kind) for kind in Kind}
_FACT = "[a.key, r.relation, b.key, r.sources, r.preferred, r.start, r.end, r.at, v.kind, v.name]"


def _column(cells: Sequence[Any], kind: pa.DataType) -> pa.Array:
    if kind == pa.string():
        return from_strings(list(cells)) if cells.count(None) < len(cells) else pa.nulls(len(cells), kind)
    if pa.types.is_list(kind):
        ends = from_numpy(np.cumsum([0, *(len(cell or ()) for cell in cells)], dtype=np.int32))
        return pa.ListArray.from_arrays(ends, from_strings([text for cell in cells for text in cell or ()]))
    return from_numpy(np.array([cell or 0 for cell in cells], np.int64)).cast(kind)


def _table(columns: dict[str, Sequence[Any]], schema: pa.Schema) -> pa.Table:
    return pa.table([_column(columns[field.name], field.type) for field in schema], schema=schema)


def _entity_table(rows: list[list[Any]]) -> pa.Table:
    columns: dict[str, Sequence[Any]] = dict(zip(NODE, list(zip(*rows, strict=True)) or [()] * len(NODE), strict=True))
    columns["home"] = [key if home is None else home for key, home in zip(columns["key"], columns["home"], strict=True)]
    return _table(columns, STORED_ENTITIES).sort_by("key")


def _fact_table(rows: list[list[Any]]) -> pa.Table:
    names = ("subject", "relation", "object", "sources", "rank", "start", "end", "at", "kind", "literal")
    columns: dict[str, Sequence[Any]] = dict(
        zip(names, list(zip(*rows, strict=True)) or [()] * len(names), strict=True)
    )
    columns["object"] = [-1 if key is None else key for key in columns["object"]]
    columns["rank"] = [PREFERRED if preferred else NORMAL for preferred in columns["rank"]]
    columns["kind"] = list(map(_KINDS.get, columns["kind"]))
    return _table(columns, STORED_FACTS).sort_by(FACT_ORDER)


class _Cache:
    """Rows fetched at one revision. Texts name the same countries and classes over and over."""

    def __init__(self, fetch: Callable[[Keys], pa.Table], schema: pa.Schema) -> None:
        self._fetch, self._column = fetch, schema.names[0]
        self._empty = self._held = np.empty(0, np.int64), joined([], schema)

    def rows(self, keys: Keys) -> pa.Table:
        if len(keys) > _CACHED_ROWS // 10:
            return self._fetch(keys)
        known, table = self._held if len(self._held[1]) < _CACHED_ROWS else self._empty
        if len(missing := np.setdiff1d(keys, known, assume_unique=True)):
            table = pa.concat_tables([table, self._fetch(missing)]).combine_chunks()
            table = table.take(from_numpy(np.argsort(to_numpy(table[self._column]), kind="stable")))
            self._held = np.union1d(known, missing), table
        column = to_numpy(table[self._column])
        keys = keys.astype(column.dtype)
        _, rows = expand(np.searchsorted(column, keys), np.searchsorted(column, keys, "right"))
        return table.take(from_numpy(rows))


class Neo4jStore(StoredGraph):
    def __init__(self, address: str, folder: Path) -> None:
        self.address, self._connection, self._folder = address, Connection(address), folder
        self._labels = Labels(self._connection.graph)
        self._move_to(Manifest())
        self.refresh()

    def _move_to(self, manifest: Manifest) -> None:
        self._entities = _Cache(self._fetch_entities, STORED_ENTITIES)
        self._facts = _Cache(self._fetch_facts, STORED_FACTS)
        self._found: dict[str, int] = {}
        self.manifest = manifest

    def refresh(self) -> str:
        query = f"""MATCH (g:{self._labels.graph})
            RETURN CASE WHEN g.revision = $seen AND $seen <> '' THEN null ELSE g.manifest END"""
        rows = self._connection.read(query, seen=self.manifest.revision)
        if not rows or rows[0][0]:
            try:
                self._move_to(msgspec.json.decode(rows[0][0], type=Manifest) if rows else Manifest())
            except msgspec.DecodeError as error:
                raise InputError(
                    f"{self._connection.address}: the {self._labels.graph} node is damaged ({error})"
                ) from None
        return self.manifest.revision

    def _collect(self, match: str, row: str, keys: Sequence[Any], **parameters: Any) -> list[Any]:
        """One record holds all of a query's rows: the driver decodes that far quicker than a record for each."""
        query = f"UNWIND $keys AS key {match} RETURN collect({row})"
        chunks = (list(keys[start : start + _QUERY_KEYS]) for start in range(0, len(keys), _QUERY_KEYS))
        return [row for chunk in chunks for row in self._connection.read(query, keys=chunk, **parameters)[0][0]]

    def find(self, ids: Sequence[str]) -> Keys:
        if len(self._found) > _CACHED_ROWS:
            self._found = {}
        found = self._found
        asked = [id for id in dict.fromkeys(ids) if id not in found]
        sent = [id.encode(errors="replace").decode() for id in asked]
        rows = self._collect(f"MATCH (n:{self._labels.entity} {{id: key}})", "[n.id, n.key]", sent)
        found.update(dict.fromkeys(asked, -1) | dict(rows))
        return np.array([found[id] for id in ids], np.int64)

    def _fetch_entities(self, keys: Keys) -> pa.Table:
        row = f"[{', '.join(f'n.{name}' for name in NODE.values())}]"
        return _entity_table(self._collect(f"MATCH (n:{self._labels.entity} {{key: key}})", row, keys.tolist()))

    def _fetch_facts(self, subjects: Keys) -> pa.Table:
        match = f"""MATCH (a:{self._labels.entity} {{key: key}})-[r]->(b) WHERE {self._labels.ours}
            WITH a, r, b, CASE WHEN b.key IS NULL THEN b END AS v"""
        return _fact_table(self._collect(match, _FACT, subjects.tolist()))

    def stored_entities(self, keys: Keys) -> pa.Table:
        return self._entities.rows(keys)

    def stored_facts(self, subjects: Keys) -> pa.Table:
        return self._facts.rows(subjects)

    def stored_facts_to(self, objects: Keys, limit: int) -> pa.Table:
        match = f"""MATCH (b:{self._labels.entity} {{key: key}}) CALL (b) {{
            MATCH (a:{self._labels.entity})-[r]->(b) WHERE {self._labels.ours}
            RETURN a, r, null AS v ORDER BY a.key, r.relation, r.preferred, r.start, r.end, r.at LIMIT $most }}"""
        return _fact_table(self._collect(match, _FACT, objects.tolist(), most=min(max(limit, 0), 2**31 - 10)))

    def named(self, name: str) -> Keys:
        query = f"""MATCH (n:{self._labels.entity})
            WHERE toLower(n.name) = toLower($name) OR any(alias IN n.aliases WHERE toLower(alias) = toLower($name))
            RETURN collect(n.key)"""
        return self._valid(self._connection.read(query, name=name)[0][0])

    @contextmanager
    def writing(self) -> Iterator[None]:
        self._writer = Writer(self._connection, self._labels)
        with self._writer.lock():
            self.refresh()
            if self.manifest.revision or self.manifest.unfinished:
                self._writer.create_constraints()  # neo4j-admin's import makes none
            if self.manifest.unfinished:
                self._recount()
            yield

    def _recount(self) -> None:
        """Takes stock of what a write that was cut short has left."""
        size, entities, relations = self._connection.read(f"""MATCH (n:{self._labels.entity}) RETURN count(n),
            count(CASE WHEN n.home IS NULL AND n.is_relation IS NULL THEN 1 END),
            count(CASE WHEN n.home IS NULL THEN n.is_relation END)""")[0]
        query = f"MATCH (:{self._labels.entity})-[r]->(b) WHERE {self._labels.ours} RETURN count(r)"
        counts = Counts(entities, relations, self._connection.read(query)[0][0])
        self._move_to(msgspec.structs.replace(self.manifest, size=size, counts=counts))

    def write(self, changes: Iterable[Change]) -> Sequence[Change]:
        self._changes = [Change(self._spooled(c.entities), c.subjects, self._spooled(c.facts)) for c in changes]
        return self._changes

    def _spooled(self, table: pa.Table) -> pa.Table:
        """On disk and mapped, since every node must be there before the first relationship."""
        with TemporaryFile(dir=self._folder) as file:
            with pa.ipc.new_file(file, table.schema) as writer:
                writer.write_table(table)
            file.flush()
            return pa.ipc.open_file(pa.py_buffer(mmap(file.fileno(), 0, access=ACCESS_READ))).read_all()

    def publish(self, manifest: Manifest) -> None:
        self._writer.apply(self._changes, self, msgspec.structs.replace(manifest, unfinished=False))
        self._changes = []
        self.refresh()

    def erase(self) -> None:
        self._writer.erase()
        self._move_to(Manifest())

    def close(self) -> None:
        self._connection.close()
