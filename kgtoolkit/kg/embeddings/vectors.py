"""Reading trained vectors by the store's keys, with NumPy alone."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from kgtoolkit.kg.arrays import find, to_numpy
from kgtoolkit.kg.embeddings.calibration import Calibration
from kgtoolkit.kg.embeddings.neighbours import Matrix, from_neighbours
from kgtoolkit.kg.embeddings.recipes import RECIPES
from kgtoolkit.kg.embeddings.spaces import Saved
from kgtoolkit.kg.embeddings.triples import Mask, Triples
from kgtoolkit.kg.store import Keys, Store

INCOMING = 50
"""Facts that point at an entity without a vector, at most, from which it gets one."""


class Vectors:
    """One version of one space, memory-mapped. Keys may come in an array of any shape, and -1 stands for none."""

    def __init__(self, saved: Saved, store: Store) -> None:
        self.summary, self.store, self.arrays = saved.space, store, saved.arrays()
        self.space = saved.space.id
        self.geometry = RECIPES[saved.space.model].geometry if saved.space.model in RECIPES else None
        self.triples = Triples(self.arrays["keys.entities"], self.arrays["keys.relations"], self.arrays["triples"])
        self.matrix: Matrix = self.arrays["entity_vectors"]
        """A row for each of `triples.entities`."""
        self.directed: Matrix = self.arrays["relation_vectors"]
        self.degrees = self.arrays["degrees"]
        self.calibration = Calibration.from_arrays(self.arrays)
        self.dim = self.matrix.shape[1]

    def has(self, keys: Sequence[int] | Keys) -> Mask:
        """Whether each entity has a trained vector."""
        return find(self.triples.entities, np.asarray(keys, np.int64)) >= 0

    def of(self, keys: Sequence[int] | Keys) -> Matrix:
        """(…, dim). An entity with no vector yet gets one from its neighbours in the store, or else zeros."""
        keys = np.asarray(keys, np.int64)
        rows = find(self.triples.entities, keys)
        vectors = self.matrix[rows]
        vectors[rows < 0] = 0
        if (new := (rows < 0) & (keys >= 0)).any():
            distinct, places = np.unique(keys[new], return_inverse=True)
            vectors[new] = self._from_neighbours(distinct)[places]
        return vectors

    def _from_neighbours(self, keys: Keys) -> Matrix:
        edges = []
        for facts, columns, inverse in (
            (self.store.facts_to(keys, INCOMING), ("subject", "relation", "object"), 0),
            (self.store.facts(keys), ("object", "relation", "subject"), 1),
        ):
            neighbours, relations, owners = (to_numpy(facts[name]) for name in columns)
            directed = 2 * find(self.triples.relations, relations) + inverse
            edges.append(np.stack([find(self.triples.entities, neighbours), directed, find(keys, owners)], 1))
        found = np.concatenate(edges)
        return from_neighbours(self.geometry, self.matrix, self.directed, found[found[:, 0] >= 0], len(keys))

    def relations(self, keys: Sequence[int] | Keys, inverse: bool = False) -> Matrix:
        """(…, width). Zeros for a relation with no vector."""
        rows = find(self.triples.relations, np.asarray(keys, np.int64))
        vectors = self.directed[2 * rows + inverse]
        vectors[rows < 0] = 0
        return vectors

    def plausibility(
        self, subjects: Sequence[int] | Keys, relations: Sequence[int] | Keys, objects: Sequence[int] | Keys
    ) -> NDArray[np.float32]:
        """The probability that each triple is true, if it is as likely to be true as to hold a wrong value.

        NaN where a part has no vector, and for every triple if only PyKEEN can score this model.
        """
        keys = np.stack(np.broadcast_arrays(subjects, relations, objects), -1).astype(np.int64)
        shape, keys = keys.shape[:-1], keys.reshape(-1, 3)
        if self.geometry is None:
            return np.full(shape, np.nan, np.float32)
        rows = self.triples.rows_of(keys)
        heads, tails = self.of(keys[:, ::2].T)
        forward = self.geometry.score(self.geometry.query(heads, self.relations(keys[:, 1])), tails)
        backward = self.geometry.score(self.geometry.query(tails, self.relations(keys[:, 1], inverse=True)), heads)
        degrees = np.where(rows[:, ::2] >= 0, self.degrees[rows[:, ::2]], 1)
        probabilities = self.calibration.probability(np.stack([forward, backward], 1), degrees, rows[:, 1])
        probabilities[(rows[:, 1] < 0) | ~heads.any(1) | ~tails.any(1)] = np.nan
        return probabilities.reshape(shape)
