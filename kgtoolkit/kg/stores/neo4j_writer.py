"""Applies changes to a graph in Neo4j, in an order that lets a rerun complete a write that was cut short."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kgtoolkit.batching import ahead
from kgtoolkit.kg.arrays import borders, from_numpy, in_order, to_numpy
from kgtoolkit.kg.bolt import Connection
from kgtoolkit.kg.store import NORMAL, Keys
from kgtoolkit.kg.stores import neo4j_layout as layout
from kgtoolkit.kg.stores.manifest import Manifest
from kgtoolkit.kg.stores.stored import SEGMENT, Change, StoredGraph
from kgtoolkit.progress import bar

ROWS = 20_000
"""About how many nodes or relationships one transaction writes. A smaller write is all or nothing."""
_RUNS = [("relation", "ascending"), ("sources", "ascending")]


class _Query(NamedTuple):
    text: str
    parameters: dict[str, Any]
    rows: int = 0


def _each(parameter: str) -> str:
    """Rows go as a list for each column, which the server unpacks quicker than a map for each row."""
    return f"UNWIND range(0, size(${parameter}) - 1) AS i"


def _slices(table: pa.Table) -> Iterator[pa.Table]:
    return (table.slice(start, ROWS) for start in range(0, len(table), ROWS))


def _by_commonest_value(facts: pa.Table) -> Keys:
    """An order that keeps each subject's facts together, and like subjects too, since they share other values."""
    subjects, values = to_numpy(facts["subject"]) % SEGMENT, to_numpy(facts["object"]).astype(np.int64) + 1
    commonest = np.zeros(SEGMENT, np.int64)
    np.maximum.at(commonest, subjects, np.bincount(values)[values] << 32 | values)
    return in_order(commonest[subjects])


class Writer:
    def __init__(self, connection: Connection, labels: layout.Labels) -> None:
        self._connection, self._labels = connection, labels
        self._first_created, self._created = 0, pa.array([], pa.large_string())
        """The element ids of the nodes that this write has committed, by key. They spare a search of the index."""

    def _commit(self, *queries: _Query) -> list[Any]:
        """Returns what the last query gave, if anything."""
        with self._connection.transaction() as transaction:
            return [transaction.run(query.text, query.parameters).value() for query in queries][-1]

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
        while self._commit(_Query(f"{text} RETURN count(*)", parameters))[0]:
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
        names = layout.used_properties(change.entities for change in changes)
        new_nodes = (self._create(rows, names) for change in changes for rows in _slices(change.entities.filter(~old)))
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

            def commit(*queries: _Query) -> list[Any]:
                given = self._commit(*queries)
                advance(sum(query.rows for query in queries))
                return given

            commit(unfinished(before.size))
            created = [pa.array(commit(query)[0], self._created.type) for query in ahead(new_nodes)]
            self._first_created, self._created = before.size, pa.concat_arrays([self._created[:0], *created])
            del created
            self.create_constraints()  # on a first load, indexing all the nodes at once is quicker
            commit(unfinished(manifest.size))
            for queries in ahead(facts):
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

    def _create(self, entities: pa.Table, names: list[str]) -> _Query:
        properties = ", ".join(f"{name}: ${name}[i]" for name in names)
        text = f"""{_each("key")} CREATE (n:{self._labels.entity} {{{properties}}})
            WITH n ORDER BY i RETURN collect(elementId(n))"""
        columns = layout.properties(entities)
        return _Query(text, {name: columns[name].to_pylist() for name in names}, len(entities))

    def _update(self, entities: pa.Table) -> _Query:
        properties = ", ".join(f"n.{name} = ${name}[i]" for name in layout.NODE.values() if name not in ("key", "id"))
        text = f"{_each('key')} MATCH (n:{self._labels.entity} {{key: $key[i]}}) SET {properties}"
        return _Query(text, layout.properties(entities).to_pydict(), len(entities))

    def _facts(self, change: Change, size: int, types: dict[int, str]) -> Iterator[list[_Query]]:
        """Transactions. A stored subject loses its old facts and gets its new ones in the same one."""
        subjects = to_numpy(change.facts["subject"])
        stored = change.subjects[change.subjects < size]
        ends = np.searchsorted(subjects, stored, "right") + np.arange(len(stored))
        for keys in np.split(stored, np.flatnonzero(np.diff(ends // ROWS)) + 1) if len(stored) else ():
            start, end = np.searchsorted(subjects, keys[0]), np.searchsorted(subjects, keys[-1], "right")
            yield [self._delete(keys), *self._relate(change.facts.slice(start, end - start), types)]
        fresh = change.facts.slice(np.searchsorted(subjects, size))
        # The fewer nodes a transaction touches the better, unless each type takes a query of its own.
        order = _by_commonest_value(fresh) if self._takes_dynamic_types else in_order(to_numpy(fresh["relation"]))
        for rows in _slices(from_numpy(order)):
            yield list(self._relate(fresh.take(rows).sort_by(_RUNS), types))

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
        is_plain = pc.field("rank") == NORMAL
        for name in ("start", "end", "at"):
            is_plain &= pc.field(name).is_null()
        is_entity = pc.field("kind") == 0
        for relation in [None] if self._takes_dynamic_types else facts["relation"].unique().to_pylist():
            some = facts if relation is None else facts.filter(pc.field("relation") == relation)
            kind = "$(type)" if relation is None else f"`{types[relation]}`"
            if plain := some.filter(is_entity & is_plain):
                yield self._between(plain, types, f"CREATE (a)-[:{kind} {{relation: relation, sources: sources}}]->(b)")
            create = f"CREATE (a)-[r:{kind}]->(b) SET r = $r[i]"
            if qualified := some.filter(is_entity & ~is_plain):
                yield self._between(qualified, types, create, r=list(map(layout.relationship, qualified.to_pylist())))
            if literal := some.filter(~is_entity):
                rows, text = literal.to_pylist(), f"CREATE (b:{self._labels.value}) SET b = $b[i] {create}"
                lists = {"b": list(map(layout.value, rows)), "r": list(map(layout.relationship, rows))}
                yield self._between(literal, types, text, **lists)

    def _between(self, facts: pa.Table, types: dict[int, str], text: str, **lists: list[Any]) -> _Query:
        """Runs the text for each fact `i`, with its `type`, `relation` and `sources`, and its ends as `a` and `b`.

        A node is looked up once, and what a run of facts shares is sent once.
        """
        ends = {"subject": "a"} if "b" in lists else {"subject": "a", "object": "b"}
        keys, places = np.unique([to_numpy(facts[end]) for end in ends], return_inverse=True)
        lists |= zip(ends, places.reshape(len(ends), -1).tolist(), strict=True)
        if len(self._created) and keys[0] >= self._first_created:
            match = "(n) WHERE elementId(n) = $nodes[i]"
            lists["nodes"] = self._created.take(from_numpy(keys - self._first_created)).to_pylist()
        else:
            match, lists["nodes"] = f"(n:{self._labels.entity} {{key: $nodes[i]}})", keys.tolist()
        relations, sources = to_numpy(facts["relation"]), to_numpy(facts["sources"])
        firsts = np.flatnonzero(borders(relations, sources))
        runs = np.column_stack([firsts, np.append(firsts[1:], len(facts)) - 1, relations[firsts], sources[firsts]])
        lists["runs"] = [[*run, types[run[2]]] for run in runs.tolist()]
        # A node that someone has deleted keeps its place as null, and so is an error.
        start = f"""{_each("nodes")} OPTIONAL MATCH {match} WITH n ORDER BY i WITH collect([n]) AS nodes
            UNWIND $runs AS run WITH nodes, run, run[2] AS relation, run[3] AS sources, run[4] AS type
            UNWIND range(run[0], run[1]) AS i WITH i, relation, sources, type,
            {", ".join(f"nodes[${end}[i]][0] AS {name}" for end, name in ends.items())}"""
        return _Query(f"{start} {text}", lists, len(facts))
