"""The facts between entities, as rows of small integers."""

from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kgtoolkit.errors import InputError
from kgtoolkit.kg.arrays import find, to_numpy
from kgtoolkit.kg.store import Keys, Store

Rows = NDArray[Any]
"""(n, 3) integers: head, relation and tail, as rows of the vector tables."""
Mask = NDArray[np.bool_]

_MIXERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0xD6E8FEB86659FD93], np.uint64)


def fingerprints(keys: NDArray[Any]) -> NDArray[np.uint64]:
    """One number for each triple of keys. Two of 100 million triples share one in one graph out of 3,000."""
    return sum((keys[:, i].astype(np.uint64) * _MIXERS[i] for i in range(3)), np.zeros(len(keys), np.uint64))


def both_ways(rows: Rows) -> Rows:
    """The triples with relation 2r, then their inverses with relation 2r + 1."""
    return np.concatenate([rows * [1, 2, 1], rows[:, ::-1] * [1, 2, 1] + [0, 1, 0]])


@dataclass(frozen=True)
class Triples:
    entities: Keys
    """The store's key of each row of the entity table, ascending."""
    relations: Keys
    rows: Rows
    """Each triple once, in the order of their fingerprints."""

    @classmethod
    def from_keys(cls, keys: NDArray[Any]) -> "Triples":
        rows = keys[np.unique(fingerprints(keys), return_index=True)[1]].astype(np.int32, copy=False)
        tables = []
        for part in (rows[:, ::2], rows[:, 1]):
            used = np.zeros(part.max(initial=0) + 1, bool)
            used[part] = True
            part[:] = (np.cumsum(used, dtype=np.int32) - 1)[part]
            tables.append(np.flatnonzero(used))
        return cls(tables[0], tables[1], rows)

    @classmethod
    def from_store(cls, store: Store) -> "Triples":
        batches = store.scan_facts(["subject", "relation", "object"])
        parts = (np.stack([to_numpy(column) for column in batch.columns], 1, dtype=np.int32) for batch in batches)
        return cls.from_keys(np.concatenate([np.empty((0, 3), np.int32), *(part[part[:, 2] >= 0] for part in parts)]))

    @cached_property
    def fingerprints(self) -> NDArray[np.uint64]:
        return fingerprints(self.keys_of(self.rows))

    def keys_of(self, rows: Rows) -> NDArray[np.int32]:
        tables = self.entities, self.relations, self.entities
        return np.stack([table[column].astype(np.int32) for table, column in zip(tables, rows.T, strict=True)], 1)

    def rows_of(self, keys: NDArray[Any]) -> Rows:
        """-1 for a key that has no row."""
        tables = self.entities, self.relations, self.entities
        return np.stack([find(table, column) for table, column in zip(tables, keys.T, strict=True)], 1)

    def locate(self, keys: NDArray[Any]) -> NDArray[np.int64]:
        """The place in `rows` of each triple of keys; -1 if it is not there."""
        return find(self.fingerprints, fingerprints(keys))

    def degrees(self, rows: Rows) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """How often each entity, and each relation, occurs in these rows, where -1 counts for nothing."""
        sizes = len(self.entities), len(self.relations), len(self.entities)
        heads, relations, tails = (np.bincount(rows[:, i] + 1, minlength=sizes[i] + 1)[1:] for i in range(3))
        return heads + tails, relations

    def hold_out(self, learnt: Mask, among: Mask, count: int, seed: int) -> NDArray[np.int64]:
        """The places of up to `count` triples whose entities and relation also occur in the rest of `learnt`."""
        places = np.flatnonzero(among)
        places = np.random.default_rng(seed).choice(places, min(2 * count, len(places)), replace=False)
        rest = learnt.copy()
        rest[places] = False
        return places[self.covered(self.rows[places], self.rows[rest])][:count]

    def covered(self, rows: Rows, by: Rows) -> Mask:
        """Whether the entities and the relation of each row occur in `by`."""
        entities, relations = (np.append(degrees > 0, False) for degrees in self.degrees(by))
        return entities[rows[:, 0]] & relations[rows[:, 1]] & entities[rows[:, 2]]


def read_keys(path: Path, store: Store) -> Keys:
    """(n, 3): a file of triples, read as `ingest` reads one, with -1 for an id that the graph lacks."""
    from kgtoolkit.kg.ingest.triples import read_triples

    triples, found = read_triples(path), []
    while ids := [id for triple in islice(triples, 100_000) for id in triple]:
        found.append(store.keys(ids).reshape(-1, 3))
    if not found:
        raise InputError(f"{path}: there are no triples in it")
    return np.concatenate(found)
