"""A first load while its store is still writing it, so that its names can be indexed meanwhile."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kgtoolkit.kg.arrays import from_strings
from kgtoolkit.kg.store import ENTITIES, FACTS, Keys
from kgtoolkit.kg.stores.manifest import Manifest
from kgtoolkit.kg.stores.stored import Change, scanned


@dataclass(frozen=True)
class Draft:
    """A `Scannable` graph of one change for each segment."""

    manifest: Manifest
    changes: Sequence[Change]

    def size(self) -> int:
        return self.manifest.size

    def keys(self, ids: Sequence[str]) -> Keys:
        homes: dict[str, int] = {}
        for change in self.changes:
            rows = change.entities.select(["id", "home"])
            rows = rows.filter(pc.is_in(rows["id"], from_strings(list(ids))))
            homes.update(zip(rows["id"].to_pylist(), rows["home"].to_pylist(), strict=True))
        return np.array([homes.get(id, -1) for id in ids], np.int64)

    def scan_entities(self) -> Iterator[pa.RecordBatch]:
        for change in self.changes:
            yield from change.entities.select(ENTITIES.names).to_batches()

    def scan_facts(self, columns: Sequence[str] = FACTS.names) -> Iterator[pa.RecordBatch]:
        for change in self.changes:
            yield from scanned(change.facts, self.manifest, columns)
