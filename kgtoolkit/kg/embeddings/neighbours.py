"""A vector for an entity that has none, from those of its neighbours."""

import numpy as np
from numpy.typing import NDArray

from kgtoolkit.kg.embeddings.geometry import Geometry
from kgtoolkit.kg.embeddings.triples import Rows

Matrix = NDArray[np.float32]
_AT_ONCE = 1 << 14


def from_neighbours(geometry: Geometry | None, entities: Matrix, relations: Matrix, edges: Rows, count: int) -> Matrix:
    """(count, dim): the mean of where the neighbours say each should be; zeros for one without any.

    An edge is the neighbour's row, the directed relation from it (negative if that has no vector), and the owner.
    """
    sums = np.zeros((count, entities.shape[1]), np.float32)
    for start in range(0, len(edges), _AT_ONCE):
        neighbours, kinds, owners = edges[start : start + _AT_ONCE].T
        guesses = entities[neighbours]
        if geometry is not None:
            known = kinds >= 0
            queries = geometry.query(guesses[known], relations[kinds[known]])
            if not geometry.distance:  # such a query gives a direction alone
                queries *= _lengths(guesses[known]) / _lengths(queries)
            guesses[known] = queries
        np.add.at(sums, owners, guesses)
    sums /= np.bincount(edges[:, 2], minlength=count).clip(min=1)[:, None]
    return sums


def _lengths(vectors: Matrix) -> Matrix:
    return np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)
