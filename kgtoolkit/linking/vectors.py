"""A language's word vectors. They hold whole numbers, so their sums are exact whatever the order."""

from collections.abc import Mapping

import numpy as np
from msgspec import Struct

from kgtoolkit.kg.arrays import borders, find
from kgtoolkit.linking.arrays import Array

MEANING, WIDTH = 64, 128  # a vector says first what a word means, and then what sort of name it makes
SPREAD, HEAVIEST = 32, 16  # of a vector's numbers; the weight of a rare word


class Vectors(Struct, frozen=True):
    """Row 0 is for every word that has no vector."""

    codes: Array  # (words,), sorted
    rows: Array  # (1 + words, WIDTH)
    weights: Array  # (1 + words,); the more frequent a word, the less it weighs in a sum
    frequent: Array  # (1 + words,): from 1 for the most frequent words, else 0

    @classmethod
    def of(cls, arrays: Mapping[str, Array]) -> "Vectors":
        if "vectors-codes" in arrays:
            return cls(*(arrays[f"vectors-{field}"] for field in cls.__struct_fields__))
        return cls(np.zeros(0, np.uint32), np.zeros((1, WIDTH), np.int8), np.zeros(1, np.int8), np.zeros(1, np.int16))

    def places(self, codes: Array) -> Array:
        return find(self.codes, codes.astype(np.uint32)) + 1

    def sums(self, owners: Array, codes: Array, count: int) -> Array:
        """(count, MEANING): the weighted sum of each owner's words. `owners` is sorted."""
        places = self.places(codes)
        counted = self.weights[places] > 0
        owners, places = owners[counted], places[counted]
        sums, starts = np.zeros((count, MEANING), np.float32), np.flatnonzero(borders(owners))
        weighted = self.rows[places, :MEANING] * self.weights[places, None].astype(np.float32)
        sums[owners[starts]] = np.add.reduceat(weighted, starts)
        return sums

    def row_sums(self, codes: Array, width: int = MEANING) -> Array:
        """The same for each row of codes, in which 0 is no word."""
        places = np.zeros(codes.shape, np.int64)
        places[codes != 0] = self.places(codes[codes != 0])
        return (self.weights[places[:, None]].astype(np.float32) @ self.rows[places, :width].astype(np.float32))[:, 0]


def unit(sums: Array) -> Array:
    """Nearly of length 1, unless they are sums of nothing, or of little."""
    return sums / (np.sqrt(np.einsum("ij,ij->i", sums, sums))[:, None] + SPREAD * HEAVIEST)
