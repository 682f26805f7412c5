"""What the network is shown of an entity: its frozen vector, or the vectors of its 2-hop sub-graph."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, zip_longest

import numpy as np
from numpy.typing import NDArray

from kgtoolkit.kg.store import Keys, Store
from kgtoolkit.lm.detector import Knowledge
from kgtoolkit.lm.recipes.passages import Arrays
from kgtoolkit.lm.recipes.recipe import Recipe

_CACHED = 500_000


class Neighbourhoods:
    """For each entity, itself and up to `width` neighbours, as rows of (entity, relation, sign).

    The sign is -1 for a fact (entity, relation, neighbour) and +1 for (neighbour, relation, entity), so that under
    TransE, neighbour + sign·relation ≈ entity. Unused rows are (-1, -1, 0).
    """

    def __init__(self, store: Store, width: int) -> None:
        self._store, self._width = store, width
        self._revision = ""
        self._rows: dict[int, Keys] = {}

    def refresh(self) -> None:
        revision = self._store.refresh()
        if revision != self._revision or len(self._rows) > _CACHED:
            self._revision, self._rows = revision, {}

    def __call__(self, keys: Keys) -> Keys:
        """(*keys.shape, width + 1, 3)"""
        distinct, places = np.unique(keys, return_inverse=True)
        rows = self._rows  # another thread's refresh may replace it
        if missing := [key for key in distinct.tolist() if key not in rows]:
            rows.update(self._fetch(missing))
        return np.stack([rows[key] for key in distinct.tolist()])[places.reshape(keys.shape)]

    def _fetch(self, keys: list[int]) -> Iterator[tuple[int, Keys]]:
        edges: dict[int, dict[tuple[int, int], list[tuple[int, int, int]]]] = {key: defaultdict(list) for key in keys}
        if real := [key for key in keys if key >= 0]:
            outward, inward = self._store.facts(real), self._store.facts_to(real, self._width)
            for facts, here, there, sign in ((outward, "subject", "object", -1), (inward, "object", "subject", 1)):
                columns = (facts[name].to_pylist() for name in (here, there, "relation"))
                for key, other, relation in zip(*columns, strict=True):
                    if other >= 0:
                        edges[key][relation, sign].append((other, relation, sign))
        for key, by_relation in edges.items():
            # One neighbour for each relation before a second for any, or a hub's longest list would fill the rows.
            varied = [edge for edge in chain.from_iterable(zip_longest(*by_relation.values())) if edge]
            yield key, np.array([(key, -1, 0), *varied, *[(-1, -1, 0)] * self._width][: self._width + 1])


class EntityInputs:
    def __init__(self, knowledge: Knowledge, recipe: Recipe) -> None:
        assert knowledge.vectors is not None
        self._vectors = knowledge.vectors
        self._near = Neighbourhoods(knowledge.store, recipe.neighbours) if recipe.fusion == "subgraph" else None

    def refresh(self) -> None:
        if self._near:
            self._near.refresh()

    def load(self, keys: Keys) -> None:
        """Asks the store for these entities' sub-graphs all at once."""
        if self._near and len(keys):
            self._near(np.unique(self._near(np.unique(keys))[..., 0]))

    def vectors(self, keys: Keys) -> NDArray[np.float32]:
        """Zeros for -1 and for an entity that is newer than the vectors."""
        return self._vectors.of(np.where(self.known(keys), keys, -1))

    def known(self, keys: Keys) -> NDArray[np.bool_]:
        return self._vectors.has(keys)

    def __call__(self, keys: Keys) -> Arrays:
        """The network's entity inputs for (passages, mentions) keys."""
        arrays: Arrays = {"entities": self.vectors(keys), "aligned": self.known(keys)}
        if self._near:
            near = self._near(keys)
            for hop, rows in (("near", near), ("far", self._near(near[..., 0]))):
                arrays[hop] = self.vectors(rows[..., 0])
                arrays[f"{hop}_real"] = self.known(rows[..., 0])
                arrays[f"{hop}_relations"] = self._vectors.relations(rows[..., 1]) * rows[..., 2:].astype(np.float32)
        return arrays
