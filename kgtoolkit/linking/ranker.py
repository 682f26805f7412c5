"""A log-linear choice among a mention's candidates and "none of these"."""

from functools import cache

import msgspec
import numpy as np

from kgtoolkit.linking.arrays import Array, borders
from kgtoolkit.linking.features import Evidence, Features
from kgtoolkit.linking.language import RESOURCES

WEIGHTS = RESOURCES / "ranker.json"


@cache
def default_weights() -> dict[str, float]:
    return msgspec.json.decode(WEIGHTS.read_bytes(), type=dict[str, float])


def chances(spans: Array, scores: Array) -> Array:
    """The softmax over each span's options and a score of 0."""
    starts = borders(spans)
    groups = starts.cumsum() - 1
    peaks = np.maximum(np.maximum.reduceat(scores, np.flatnonzero(starts)), 0)
    odds = np.exp(scores - peaks[groups])
    return odds / (np.bincount(groups, odds) + np.exp(-peaks))[groups]


def rank(evidence: Evidence, anchors: tuple[Array, Array], open_options: Array) -> tuple[Array, Features]:
    """Each option's probability, and the features behind it. A first guess says what the other mentions mean."""
    weights = default_weights()

    def score(features: Features) -> Array:
        return sum((weights[name] * values for name, values in features.items()), np.zeros(len(evidence.of)))

    local = evidence.of_name() | evidence.of_words()
    scores = score(local)
    relational = evidence.of_graph(chances(evidence.of, scores) * open_options, anchors)
    return chances(evidence.of, scores + score(relational)), local | relational
