"""Which entities the corpus names, and which it names together."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kgtoolkit.lm.grounded.sections import Section


class Company(NamedTuple):
    codes: NDArray[np.int64]
    """Sorted pairs of keys, 32 bits each. A key paired with itself counts the sections that name it."""
    counts: NDArray[np.int32]

    @classmethod
    def of(cls, sections: Iterable[Section]) -> "Company":
        found = [np.array([np.iinfo(np.int64).max])]
        for section in sections:
            keys = np.array(sorted({mention.key for mention in section.mentions if mention.key >= 0}), np.int64)
            found.append(_codes(keys)[np.triu_indices(len(keys))])
        codes, counts = np.unique(np.concatenate(found), return_counts=True)
        return cls(codes, counts.astype(np.int32))

    def together(self, keys: NDArray[np.int64]) -> NDArray[np.int32]:
        """(keys, keys): how many sections name both."""
        codes = _codes(keys)
        places = self.codes.searchsorted(codes)
        return self.counts[places] * (self.codes[places] == codes)


def _codes(keys: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.minimum.outer(keys, keys) << 32 | np.maximum.outer(keys, keys)
