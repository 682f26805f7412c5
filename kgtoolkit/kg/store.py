"""The interface of a graph store, as its readers see it. Every call takes a batch."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Keys = NDArray[np.int64]

NORMAL, PREFERRED = 1, 2

ENTITIES = pa.schema(
    [
        ("key", pa.int64()),  # dense from 0 and append-only; relations and bare targets of facts have one too
        ("id", pa.string()),
        ("label", pa.string()),  # null if the graph gives none
        ("description", pa.string()),
        ("aliases", pa.list_(pa.string())),  # never null
        ("title", pa.string()),  # of its Wikipedia article, in the graph's language
        ("sitelinks", pa.int32()),
        ("is_relation", pa.bool_()),
    ]
)

FACTS = pa.schema(
    [
        ("subject", pa.int64()),
        ("relation", pa.int64()),
        ("kind", pa.int8()),  # a values.Kind
        ("object", pa.int64()),  # -1 unless the value is an entity
        ("literal", pa.string()),  # the canonical string; null if the value is an entity
        ("rank", pa.int8()),  # deprecated statements are false, and are never returned
        ("start", pa.string()),  # start, end and at are canonical times, or null
        ("end", pa.string()),
        ("at", pa.string()),
        ("source", pa.string()),
    ]
)


class Scannable(Protocol):
    """What it takes to read a graph from end to end."""

    def size(self) -> int:
        """One more than the highest key."""

    def keys(self, ids: Sequence[str]) -> Keys:
        """The key of each id, through redirects; -1 for one that the graph lacks."""

    def scan_entities(self) -> Iterator[pa.RecordBatch]:
        """Every entity, in bounded memory."""

    def scan_facts(self, columns: Sequence[str] = FACTS.names) -> Iterator[pa.RecordBatch]:
        """These columns of every fact, in bounded memory."""


class Store(Scannable, Protocol):
    """Facts come ordered by subject, relation, rank (best first) and value, and entities by key, from every store."""

    def refresh(self) -> str:
        """Moves to the latest published graph and returns its revision. Cheap: call it once a batch."""

    def changed_since(self, revision: str) -> Keys | None:
        """The entities whose names or facts differ from that revision's, or None if they are too many to list."""

    def language(self) -> str:
        """The language of the labels."""

    def entities(self, keys: Sequence[int] | Keys) -> pa.Table:
        """`ENTITIES` rows, one for each distinct key that exists."""

    def facts(self, subjects: Sequence[int] | Keys) -> pa.Table:
        """`FACTS` rows with these subjects."""

    def facts_to(self, objects: Sequence[int] | Keys, limit: int) -> pa.Table:
        """`FACTS` rows with these objects, the first `limit` for each."""

    def close(self) -> None: ...
