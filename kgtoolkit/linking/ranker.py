"""The choice among a mention's candidates and "none of these": a softmax over the scores of a very small network."""

from functools import cache

import msgspec
import numpy as np

from kgtoolkit.linking.arrays import Array, borders
from kgtoolkit.linking.doubts import of_phrase, of_sport, of_text
from kgtoolkit.linking.features import Evidence
from kgtoolkit.linking.language import RESOURCES

WEIGHTS = RESOURCES / "ranker.json"


class Weights(msgspec.Struct, frozen=True):
    """A score is a weighted sum of the features plus a correction from one hidden layer."""

    features: dict[str, list[float]]  # each one's own weight, then its weight in each hidden unit
    biases: list[float]
    outputs: list[float]


def chances(spans: Array, scores: Array) -> Array:
    """The softmax over each span's options and a score of 0."""
    starts = borders(spans)
    groups = starts.cumsum() - 1
    peaks = np.maximum(np.maximum.reduceat(scores, np.flatnonzero(starts)), 0)
    odds = np.exp(scores - peaks[groups])
    return odds / (np.bincount(groups, odds) + np.exp(-peaks))[groups]


class Ranker:
    def __init__(self, weights: Weights) -> None:
        self.rows = {name: row for row, name in enumerate(weights.features)}
        self.matrix = np.array(list(weights.features.values())).T  # (1 + hidden, features)
        self.biases, self.outputs = np.array(weights.biases)[:, None], np.array(weights.outputs)

    def rank(self, evidence: Evidence, anchors: tuple[Array, Array], open_options: Array) -> tuple[Array, Array]:
        """Each option's probability, and the (features, options) behind it.

        A first guess, from each mention alone, says what the other mentions mean.
        """
        features = np.zeros((len(self.rows), len(evidence.of)))

        def guess(more: dict[str, Array]) -> Array:
            for name, values in evidence.pooled(more).items():
                features[self.rows[name]] = values
            sums = self.matrix @ features
            trust = (1 + evidence.openness) / 2  # the hidden layer was fitted on a large graph only
            return chances(evidence.of, sums[0] + trust * (self.outputs @ np.tanh(sums[1:] + self.biases)))

        alone = guess(
            evidence.of_name() | evidence.of_words() | of_phrase(evidence) | of_text(evidence) | of_sport(evidence)
        )
        return guess(evidence.of_graph(alone * open_options, anchors)), features


@cache
def default_ranker() -> Ranker:
    return Ranker(msgspec.json.decode(WEIGHTS.read_bytes(), type=Weights))
