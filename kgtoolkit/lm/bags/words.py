"""Documents as TF-IDF vectors of unit length."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from kgtoolkit.errors import InputError

_WORD = re.compile(r"[^\W\d_]{2,}")


class Bag(Struct, frozen=True):
    """A vector's entries for known words. Unknown words count in its length, so these may fall short of 1."""

    columns: NDArray[np.int64]
    weights: NDArray[np.float64]


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


class Lexicon(Struct, dict=True):
    words: list[str]
    idf: list[float]
    unknown_idf: float

    @cached_property
    def columns(self) -> dict[str, int]:
        return {word: column for column, word in enumerate(self.words)}

    @classmethod
    def fit(cls, texts: Sequence[str], size: int) -> "Lexicon":
        """The `size` words that most documents hold."""
        common = Counter(word for text in texts for word in dict.fromkeys(words_of(text))).most_common(size)
        if not common:
            raise InputError("the corpus holds no words")
        idf = [1 + math.log((1 + len(texts)) / (1 + count)) for _, count in common]
        return cls([word for word, _ in common], idf, max(idf))

    def bag(self, text: str) -> Bag:
        counts = Counter(words_of(text))
        columns = np.array([self.columns.get(word, -1) for word in counts], np.int64)
        idf = [self.idf[column] if column >= 0 else self.unknown_idf for column in columns.tolist()]
        weights = (1 + np.log(list(counts.values()))) * idf
        return Bag(columns[columns >= 0], weights[columns >= 0] / (np.linalg.norm(weights) or 1.0))
