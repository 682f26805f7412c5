"""The choice among a mention's candidates and "none of these": a softmax over the scores of a small network.

A first round guesses from each mention alone. Each later round also weighs what the others were guessed to mean.
"""

import threading
from collections.abc import Sequence
from functools import cache

import numpy as np
from msgspec import Struct
from threadpoolctl import ThreadpoolController

from kgtoolkit.linking.arrays import Array, largest
from kgtoolkit.linking.coherence import Coherence
from kgtoolkit.linking.doubts import of_qualifier, of_rivals, of_sport, of_text
from kgtoolkit.linking.enclosures import of_phrase, of_pieces, of_titles
from kgtoolkit.linking.features import Evidence, Features
from kgtoolkit.linking.language import RESOURCES
from kgtoolkit.linking.meaning import Meanings
from kgtoolkit.linking.references import References

WEIGHTS = RESOURCES / "ranker.npz"
_BLAS_LOCK, _thread_pools = threading.Lock(), cache(ThreadpoolController)


class Round(Struct, frozen=True):
    """In a large graph, a score is a weighted sum plus a hidden layer. A small graph has a weighted sum of its own."""

    names: Array  # (features,)
    weights: Array  # (2 + hidden, features)
    biases: Array  # (hidden,)
    outputs: Array  # (hidden,)

    def scores(self, features: Features, trust: Array) -> Array:
        inputs = np.array([features[name] for name in self.names.tolist()], np.float64)
        # BLAS's threads would spin on after each product, on the cores that the encoder needs.
        with _BLAS_LOCK, _thread_pools().limit(limits=1, user_api="blas"):
            sums = self.weights @ inputs
            large = sums[1] + self.outputs @ np.maximum(sums[2:] + self.biases[:, None], 0)
        return sums[0] + trust * (large - sums[0])


@cache
def default_rounds() -> list[Round]:
    fields = Round.__struct_fields__
    with np.load(WEIGHTS) as arrays:
        return [Round(*(arrays[f"{field}-{n}"] for field in fields)) for n in range(len(arrays) // len(fields))]


def softmax(spans: Array, scores: Array) -> Array:
    """Over each span's options and a score of 0."""
    peaks = np.maximum(largest(spans, scores), 0)
    odds = np.exp(scores - peaks)
    return odds / (np.bincount(spans, odds)[spans] + np.exp(-peaks))


class Ranking:
    def __init__(self, evidence: Evidence, references: References, subjects: Array, settled: Array) -> None:
        """`settled` options are given links."""
        meanings = Meanings(evidence)
        self.evidence, self._settled = evidence, settled
        self._coherence = Coherence(evidence, meanings, references, subjects)
        alone = evidence.of_name() | evidence.of_words() | meanings.features()
        for more in (of_phrase, of_text, of_sport, of_qualifier, of_rivals, of_pieces, of_titles):
            alone |= more(evidence)
        self.features = evidence.pooled(alone)
        # The hidden layer has seen no common nouns.
        self.trust = evidence.openness * ~(evidence.options.concept & ~evidence.reading.capital[evidence.first])

    def guess(self, weights: Round) -> Array:
        return np.where(self._settled, 1, softmax(self.evidence.of, weights.scores(self.features, self.trust)))

    def consider(self, chances: Array) -> None:
        self.features |= self._coherence.features(chances)

    def chances(self, rounds: Sequence[Round]) -> Array:
        for weights in rounds[:-1]:
            self.consider(self.guess(weights))
        return self.guess(rounds[-1])
