"""How the fast models score a triple. It runs on NumPy arrays and on tensors alike, so that reading needs no torch.

A head and a relation make a query, which is compared with the tail. Row 2r of a relation table is relation r, and row
2r + 1 is its inverse, as in PyKEEN. A complex vector is stored as real and imaginary parts in turn.
"""

import sys
from dataclasses import dataclass
from typing import Any

import numpy as np

Array = Any  # float32, of NumPy or torch, with the last axis contiguous


def as_complex(x: Array) -> Array:
    return x.view(np.complex64 if isinstance(x, np.ndarray) else sys.modules["torch"].complex64)


@dataclass(frozen=True)
class Geometry:
    translates: bool = False
    """The query is h + r; otherwise it is h ∘ r."""
    complex: bool = False
    distance: bool = False
    """The score is minus the distance from query to tail; otherwise it is their dot product."""

    def query(self, heads: Array, relations: Array) -> Array:
        if self.translates:
            return heads + relations
        return (as_complex(heads) * as_complex(relations)).view(heads.dtype) if self.complex else heads * relations

    def pull_back(self, gradient: Array, other: Array) -> Array:
        """The gradient of one part of a query, from that of the query and the other part."""
        if self.translates:
            return gradient
        return (as_complex(gradient) * as_complex(other).conj()).view(other.dtype) if self.complex else gradient * other

    def score(self, queries: Array, tails: Array) -> Array:
        """Row by row."""
        return -(((queries - tails) ** 2).sum(-1) ** 0.5) if self.distance else (queries * tails).sum(-1)


TRANSE = Geometry(translates=True, distance=True)
DISTMULT = Geometry()
COMPLEX = Geometry(complex=True)
ROTATE = Geometry(complex=True, distance=True)
