"""Which entities the corpus names, and which it names together."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kgtoolkit.kg.arrays import find
from kgtoolkit.lm.grounded.sections import Section


class Company(NamedTuple):
    codes: NDArray[np.int64]
    """Sorted pairs of keys, 32 bits each. A key paired with itself counts the sections that name it."""
    counts: NDArray[np.int32]

    @classmethod
    def of(cls, sections: Iterable[Section]) -> "Company":
        found = [np.empty(0, np.int64)]
        for section in sections:
            keys = np.array(sorted({mention.key for mention in section.mentions if mention.key >= 0}), np.int64)
            found.append(_codes(keys)[np.triu_indices(len(keys))])
        codes, counts = np.unique(np.concatenate(found), return_counts=True)
        return cls(codes, counts.astype(np.int32))

    def together(self, keys: NDArray[np.int64]) -> NDArray[np.int32]:
        """(keys, keys): how many sections name both."""
        codes, back = np.unique(_codes(keys), return_inverse=True)  # half as many searches, and in order
        places = find(self.codes, codes)
        counts = np.zeros(len(codes), np.int32)
        counts[places >= 0] = self.counts[places[places >= 0]]
        return counts[back].reshape(len(keys), len(keys))


def _codes(keys: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.minimum.outer(keys, keys) << 32 | np.maximum.outer(keys, keys)
