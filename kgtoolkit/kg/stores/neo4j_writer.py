"""Applies changes to a graph in Neo4j, in an order that lets a rerun complete a write that was cut short."""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kgtoolkit.kg.arrays import to_numpy
from kgtoolkit.kg.bolt import Connection
from kgtoolkit.kg.store import NORMAL, Keys
from kgtoolkit.kg.stores import neo4j_layout as layout
from kgtoolkit.kg.stores.manifest import Manifest
from kgtoolkit.kg.stores.stored import Change, StoredGraph
from kgtoolkit.progress import bar

T = TypeVar("T")

ROWS = 20_000
"""About how many nodes or relationships one transaction writes. A smaller write is all or nothing."""


class _Query(NamedTuple):
    text: str
    parameters: dict[str, Any]
    rows: int = 0


def _slices(table: pa.Table) -> Iterator[pa.Table]:
    return (table.slice(start, ROWS) for start in range(0, len(table), ROWS))


def _ahead(items: Iterator[T]) -> Iterator[T]:
    """Prepares each item while the server works on the one before."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = thread.submit(next, items, None)
            yield item


class Writer:
    def __init__(self, connection: Connection, labels: layout.Labels) -> None:
        self._connection, self._labels = connection, labels

    def _commit(self, *queries: _Query) -> list[Any]:
        with self._connection.transaction() as transaction:
            return [transaction.run(query.text, query.parameters).consume() for query in queries]

    def _constrain(self, label: str, name: str) -> None:
        self._commit(
            _Query(f"CREATE CONSTRAINT {label}_{name} IF NOT EXISTS FOR (n:{label}) REQUIRE n.{name} IS UNIQUE", {})
        )

    def create_constraints(self) -> None:
        self._constrain(self._labels.entity, "key")
        self._constrain(self._labels.entity, "id")

    @contextmanager
    def lock(self) -> Iterator[None]:
        """An open transaction holds a node's lock, which the server frees if this process dies."""
        self._constrain(self._labels.lock, "name")
        self._commit(_Query(f"MERGE (:{self._labels.lock} {{name: 'writer'}})", {}))
        with self._connection.transaction() as transaction:
            transaction.run(f"MATCH (n:{self._labels.lock}) SET n.held = true").consume()
            yield
            transaction.rollback()

    def erase(self) -> None:
        self._commit(self._manifest(Manifest(unfinished=True)))
        labels = self._labels
        self._repeat(f"MATCH (:{labels.entity})-[r]->(b) WHERE {labels.ours} WITH r LIMIT {ROWS} DELETE r")
        for label in (labels.value, labels.entity):
            self._repeat(f"MATCH (n:{label}) WITH n LIMIT {ROWS} DETACH DELETE n")

    def _repeat(self, text: str, **parameters: Any) -> None:
        while self._commit(_Query(text, parameters))[0].counters.contains_updates:
            pass

    def _manifest(self, manifest: Manifest) -> _Query:
        text = (
            f"MERGE (g:{self._labels.graph}) SET g.name = 'kgtoolkit', g.revision = $revision, g.manifest = $manifest"
        )
        return _Query(text, {"revision": manifest.revision, "manifest": msgspec.json.encode(manifest).decode()})

    def apply(self, changes: list[Change], store: StoredGraph, manifest: Manifest) -> None:
        before = store.manifest
        old_types, types = self._types(changes, store)
        old = pc.field("key") < before.size
        new_nodes = (self._create(rows) for change in changes for rows in _slices(change.entities.filter(~old)))
        facts = (queries for change in changes for queries in self._facts(change, before.size, types))
        # An entity's row says which sources speak of it, so it changes after its facts have.
        old_nodes = (self._update(rows) for change in changes for rows in _slices(change.entities.filter(old)))
        total = sum(len(change.entities) + len(change.facts) for change in changes)
        if total + sum(len(change.subjects) for change in changes) <= ROWS:
            if not before.revision:
                self.create_constraints()
            self._retype(old_types, types)
            self._commit(
                *new_nodes, *(query for queries in facts for query in queries), *old_nodes, self._manifest(manifest)
            )
            return

        def unfinished(size: int) -> _Query:
            midway = msgspec.structs.replace(manifest, size=size, counts=before.counts, unfinished=True).revised(None)
            return self._manifest(midway if before.revision else msgspec.structs.replace(midway, revision=""))

        with bar("Writing to Neo4j", total) as advance:

            def commit(*queries: _Query) -> None:
                self._commit(*queries)
                advance(sum(query.rows for query in queries))

            commit(unfinished(before.size))
            for query in _ahead(new_nodes):
                commit(query)
            self.create_constraints()  # on a first load, indexing all the nodes at once is quicker
            commit(unfinished(manifest.size))
            for queries in _ahead(facts):
                commit(*queries)
            self._retype(old_types, types)
            for query in old_nodes:
                commit(query)
            commit(self._manifest(manifest))

    def _types(self, changes: list[Change], store: StoredGraph) -> tuple[dict[int, str], dict[int, str]]:
        """The relationship types of the relations in these changes, before and after."""

        def named(entities: pa.Table) -> dict[int, str]:
            rows = entities.filter(entities["is_relation"]).select(["key", "id", "label"]).to_pylist()
            return {row["key"]: layout.relationship_type(row["id"], row["label"]) for row in rows}

        changed = {key: name for change in changes for key, name in named(change.entities).items()}
        used = {key for change in changes for key in change.facts["relation"].unique().to_pylist()}
        before = named(store.entities(list(used | changed.keys())))
        return before, before | changed

    def _retype(self, before: dict[int, str], after: dict[int, str]) -> None:
        """A relation that gets its label later than its facts does not stay `P19`."""
        for key, name in before.items():
            if after[key] != name:
                self._repeat(
                    f"MATCH (a:{self._labels.entity})-[r:`{name}` {{relation: $key}}]->(b) WITH a, r, b LIMIT {ROWS} "
                    f"CREATE (a)-[new:`{after[key]}`]->(b) SET new = properties(r) DELETE r",
                    key=key,
                )

    def _create(self, entities: pa.Table) -> _Query:
        properties = ", ".join(f"{name}: row.{name}" for name in layout.NODE.values())
        text = f"UNWIND $rows AS row CREATE (:{self._labels.entity} {{{properties}}})"
        return _Query(text, {"rows": layout.nodes(entities)}, len(entities))

    def _update(self, entities: pa.Table) -> _Query:
        properties = ", ".join(f"n.{name} = row.{name}" for name in layout.NODE.values() if name not in ("key", "id"))
        text = f"UNWIND $rows AS row MATCH (n:{self._labels.entity} {{key: row.key}}) SET {properties}"
        return _Query(text, {"rows": layout.nodes(entities)}, len(entities))

    def _facts(self, change: Change, size: int, types: dict[int, str]) -> Iterator[list[_Query]]:
        """Transactions. A stored subject loses its old facts and gets its new ones in the same one."""
        subjects = to_numpy(change.facts["subject"])
        stored = change.subjects[change.subjects < size]
        ends = np.searchsorted(subjects, stored, "right") + np.arange(len(stored))
        for keys in np.split(stored, np.flatnonzero(np.diff(ends // ROWS)) + 1) if len(stored) else ():
            start, end = np.searchsorted(subjects, keys[0]), np.searchsorted(subjects, keys[-1], "right")
            yield [self._delete(keys), *self._relate(change.facts.slice(start, end - start), types)]
        fresh = change.facts.slice(np.searchsorted(subjects, size)).sort_by("relation")
        for facts in _slices(fresh):
            yield list(self._relate(facts, types))

    def _delete(self, subjects: Keys) -> _Query:
        labels = self._labels
        text = f"""UNWIND $keys AS key MATCH (:{labels.entity} {{key: key}})-[r]->(b) WHERE {labels.ours}
            DELETE r WITH b WHERE b:{labels.value} DETACH DELETE b"""
        return _Query(text, {"keys": subjects.tolist()})

    @cached_property
    def _takes_dynamic_types(self) -> bool:
        """Planning a query for each type takes longer than writing its facts. Early versions got `$(type)` wrong."""
        query = "CALL dbms.components() YIELD name, versions WHERE name = 'Neo4j Kernel' RETURN versions[0]"
        version = tuple(map(int, re.findall(r"\d+", self._connection.read(query)[0][0])))
        return (5, 26, 12) <= version < (6,) or version >= (2025, 10)

    def _relate(self, facts: pa.Table, types: dict[int, str]) -> Iterator[_Query]:
        """Most facts are a few numbers and nothing more, and go as lists of those."""
        entity = self._labels.entity
        is_plain = pc.field("rank") == NORMAL
        for name in ("start", "end", "at"):
            is_plain &= pc.field(name).is_null()
        is_entity = pc.field("kind") == 0
        for relation in [None] if self._takes_dynamic_types else facts["relation"].unique().to_pylist():
            some = facts if relation is None else facts.filter(pc.field("relation") == relation)
            kind = "$($types[$type[i]])" if relation is None else f"`{types[relation]}`"
            if plain := some.filter(is_entity & is_plain):
                text = f"""MATCH (b:{entity} {{key: $object[i]}})
                    CREATE (a)-[:{kind} {{relation: $relations[$type[i]], sources: $sources[i]}}]->(b)"""
                yield self._each(plain, types, text, **plain.select(["object", "sources"]).to_pydict())
            for rest, target, values in (
                (some.filter(is_entity & ~is_plain), f"MATCH (b:{entity} {{key: $b[i]}})", itemgetter("object")),
                (some.filter(~is_entity), f"CREATE (b:{self._labels.value}) SET b = $b[i]", layout.value),
            ):
                if rows := rest.to_pylist():
                    text = f"{target} CREATE (a)-[r:{kind}]->(b) SET r = $r[i]"
                    yield self._each(
                        rest, types, text, b=list(map(values, rows)), r=list(map(layout.relationship, rows))
                    )

    def _each(self, facts: pa.Table, types: dict[int, str], text: str, **lists: list[Any]) -> _Query:
        start = f"UNWIND range(0, size($subject) - 1) AS i MATCH (a:{self._labels.entity} {{key: $subject[i]}})"
        relations, places = (each.tolist() for each in np.unique(to_numpy(facts["relation"]), return_inverse=True))
        shared = {"relations": relations, "types": [types[relation] for relation in relations], "type": places}
        return _Query(f"{start} {text}", {"subject": facts["subject"].to_pylist(), **shared, **lists}, len(facts))
