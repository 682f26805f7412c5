"""What both stores share: the rows that they keep, and the `Store` interface on top of those rows."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from kgtoolkit.kg.arrays import distinct, from_numpy, from_strings, joined, to_numpy
from kgtoolkit.kg.store import ENTITIES, FACTS, Keys
from kgtoolkit.kg.stores.manifest import EDIT, Counts, Manifest

SEGMENT = 1 << 18
"""Keys are merged, written and scanned in ranges of this many. It is part of the embedded store's format."""
GONE = -1

STORED_ENTITIES = pa.schema(
    [
        *ENTITIES,
        ("home", pa.int64()),  # its own key; another's if it is a redirect; GONE if its source deleted it
        ("version", pa.int64()),  # of its Wikidata record, or 0
        ("sources", pa.int64()),  # a bit for each source that names it
        ("said", pa.string()),  # if there are several: the names that each gave, as JSON
    ]
)
STORED_FACTS = pa.schema(
    [(field.name, pa.int32() if field.type == pa.int64() else field.type) for field in FACTS if field.name != "source"]
    + [("sources", pa.int64())]  # a bit for each source that states it
)
FACT_ORDER = [
    (name, "descending" if name == "rank" else "ascending")
    for name in ("subject", "relation", "rank", "kind", "object", "literal", "start", "end", "at")
]
_SCAN_ROWS = 1 << 16


@dataclass(frozen=True)
class Change:
    """New rows within one segment of keys."""

    entities: pa.Table
    """`STORED_ENTITIES` rows that are new or differ, by key."""
    subjects: Keys
    """The keys whose facts differ."""
    facts: pa.Table
    """All the `STORED_FACTS` of those subjects, in `FACT_ORDER`."""


def count(entities: pa.Table | pa.RecordBatch, facts: int) -> Counts:
    alive = to_numpy(entities["home"]) == to_numpy(entities["key"])
    relations = int((alive & to_numpy(entities["is_relation"])).sum())
    return Counts(int(alive.sum()) - relations, relations, facts)


def _shown(facts: pa.Table, manifest: Manifest, columns: Sequence[str] = FACTS.names) -> pa.Table:
    if "source" in columns:
        masks, rows = np.unique(to_numpy(facts["sources"]), return_inverse=True)
        names = [EDIT if m & manifest.bit(EDIT) else manifest.sources[m.bit_length() - 1] for m in masks.tolist()]
        facts = facts.append_column("source", from_strings(list(names)).take(from_numpy(rows)))
    schema = pa.schema([FACTS.field(name) for name in columns])
    return joined(facts.select(list(columns)).cast(schema).to_batches(), schema)


def scanned(facts: pa.Table, manifest: Manifest, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
    """`STORED_FACTS` as small batches of these columns of `FACTS`."""
    for offset in range(0, len(facts), _SCAN_ROWS):
        yield from _shown(facts.slice(offset, _SCAN_ROWS), manifest, columns).to_batches()


class StoredGraph(ABC):
    """A store implements the abstract methods. Their keys come sorted, distinct and within the graph."""

    address: str
    manifest: Manifest

    @abstractmethod
    def refresh(self) -> str: ...

    @abstractmethod
    def find(self, ids: Sequence[str]) -> Keys:
        """The key of each id, not following redirects; -1 for one that the graph lacks."""

    @abstractmethod
    def stored_entities(self, keys: Keys) -> pa.Table: ...

    @abstractmethod
    def stored_facts(self, subjects: Keys) -> pa.Table: ...

    @abstractmethod
    def stored_facts_to(self, objects: Keys, limit: int) -> pa.Table: ...

    @abstractmethod
    def named(self, name: str) -> Keys:
        """The entities that have this label or alias, in any letter case."""

    @abstractmethod
    def writing(self) -> AbstractContextManager[object]:
        """Refreshes, and keeps writers in other workspaces out."""

    @abstractmethod
    def write(self, changes: Iterable[Change]) -> Sequence[Change]:
        """Takes changes, which come in key order, for the next `publish`. Returns those that it holds until then."""

    @abstractmethod
    def publish(self, manifest: Manifest) -> None:
        """Makes what was written the current revision."""

    @abstractmethod
    def erase(self) -> None:
        """While `writing`: what is written next replaces the whole graph."""

    @abstractmethod
    def close(self) -> None: ...

    def entity_segment(self, start: int) -> pa.Table:
        return self.stored_entities(np.arange(start, min(start + SEGMENT, self.size())))

    def fact_segment(self, start: int) -> pa.Table:
        return self.stored_facts(np.arange(start, min(start + SEGMENT, self.size())))

    def segments(self) -> range:
        """The first key of each segment."""
        return range(0, self.size(), SEGMENT)

    def homes(self, keys: Keys) -> Keys:
        """Where each key's redirects end; GONE for a deleted entity and for -1."""
        rows = self.stored_entities(self._valid(keys))
        own, home = to_numpy(rows["key"]), to_numpy(rows["home"])
        if (moved := home != own).any():
            home = home.copy()
            home[moved] = self.homes(home[moved])
        result = np.full(len(keys), GONE)
        known = np.isin(keys, own)
        result[known] = home[np.searchsorted(own, keys[known])]
        return result

    def changed_since(self, revision: str) -> Keys | None:
        manifest = self.manifest
        revisions = [*(earlier for earlier, _ in manifest.history), manifest.revision]
        if revision not in revisions:
            return None
        later = manifest.history[revisions.index(revision) :]
        return np.unique(np.array([key for _, keys in later for key in keys], np.int64))

    def size(self) -> int:
        return self.manifest.size

    def language(self) -> str:
        return self.manifest.language

    def keys(self, ids: Sequence[str]) -> Keys:
        return self.homes(self.find(ids))

    def entities(self, keys: Sequence[int] | Keys) -> pa.Table:
        return self.stored_entities(self._valid(keys)).select(ENTITIES.names)

    def facts(self, subjects: Sequence[int] | Keys) -> pa.Table:
        return _shown(self.stored_facts(self._valid(subjects)), self.manifest)

    def facts_to(self, objects: Sequence[int] | Keys, limit: int) -> pa.Table:
        return _shown(self.stored_facts_to(self._valid(objects), limit), self.manifest)

    def scan_entities(self) -> Iterator[pa.RecordBatch]:
        for start in self.segments():
            yield from self.entity_segment(start).select(ENTITIES.names).to_batches(_SCAN_ROWS)

    def scan_facts(self, columns: Sequence[str] = FACTS.names) -> Iterator[pa.RecordBatch]:
        for start in self.segments():
            yield from scanned(self.fact_segment(start), self.manifest, columns)

    def _valid(self, keys: Sequence[int] | Keys) -> Keys:
        ordered = distinct(np.sort(np.asarray(keys, np.int64), axis=None))
        return ordered[(ordered >= 0) & (ordered < self.size())]
