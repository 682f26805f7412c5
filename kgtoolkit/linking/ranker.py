"""The choice among a mention's candidates and "none of these": a softmax over the scores of a small network.

A first round guesses from each mention alone. The second also reads the words around it, and weighs what the others
were guessed to mean.
"""

import threading
from collections.abc import Mapping
from functools import cache, cached_property
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from kgtoolkit.linking.arrays import Array, Table, largest
from kgtoolkit.linking.coherence import Coherence
from kgtoolkit.linking.context import WEIGHT_GRID, Arithmetic, Pairs, Text, Weights, suitability
from kgtoolkit.linking.doubts import of_era, of_qualifier, of_rivals, of_sport, of_text
from kgtoolkit.linking.enclosures import of_phrase, of_pieces, of_titles
from kgtoolkit.linking.features import Evidence
from kgtoolkit.linking.kinds import of_kind, of_label
from kgtoolkit.linking.language import RESOURCES
from kgtoolkit.linking.meaning import Meanings
from kgtoolkit.linking.references import References
from kgtoolkit.linking.usage import of_usage, usage_codes

WEIGHTS = RESOURCES / "ranker.npz"
_OPTIONS = 4096  # at a time, so that the networks stay in the processor's cache
_BLAS_LOCK, _thread_pools = threading.Lock(), cache(ThreadpoolController)


def unpacked(stored: Mapping[str, Array]) -> Weights:
    """A round has the `names` of its features, and weights that are stored as whole numbers."""
    return {name: array if name == "names" else array / np.float32(WEIGHT_GRID) for name, array in stored.items()}


@cache
def default_rounds() -> list[Weights]:
    with np.load(WEIGHTS) as arrays:
        return [unpacked({key[2:]: arrays[key] for key in arrays if key[0] == number}) for number in "01"]


@cache
def default_usage() -> Table:
    with np.load(WEIGHTS) as arrays:
        return Table.named(arrays, "usage")


def scores(weights: Weights, features: Any, trust: Any, heard: tuple[Any, Any, Any], arithmetic: Arithmetic) -> Any:
    """(options, members). A large graph has a weighted sum plus a hidden layer; a small one has a sum of its own.

    `heard` is from the context: a score, how far that is behind the span's best, and a term for each hidden unit.
    """
    fit, behind, hidden = heard
    sums = arithmetic.snap(features) @ weights["features"] + weights["features_bias"]
    units = arithmetic.positive(sums[:, 2:] + hidden) * weights["outputs"].ravel()
    large = units.reshape(len(sums), *weights["outputs"].shape).sum(2) + (sums[:, 1] + fit)[:, None]
    small = (sums[:, 0] - weights["behind"] * behind)[:, None]
    return small + trust[:, None] * (large - small)


def softmax(spans: Array, scores: Array) -> Array:
    """Over each span's options and a score of 0."""
    peaks = np.maximum(largest(spans, scores), 0)
    odds = np.exp(scores - peaks)
    return odds / (np.bincount(spans, odds)[spans] + np.exp(-peaks))


class Ranking:
    def __init__(self, evidence: Evidence, references: References, subjects: Array, settled: Array) -> None:
        """`settled` options are given links."""
        self.evidence, self._settled, self.meanings = evidence, settled, Meanings(evidence)
        self._coherence = Coherence(evidence, self.meanings, references, subjects)
        alone = evidence.of_name() | evidence.of_words() | self.meanings.features()
        alone |= of_usage(default_usage()[usage_codes(evidence)])
        for more in (
            of_phrase,
            of_text,
            of_era,
            of_sport,
            of_qualifier,
            of_rivals,
            of_pieces,
            of_titles,
            of_kind,
            of_label,
        ):
            alone |= more(evidence)
        self.features = evidence.pooled(alone)
        # The networks have seen no common nouns, and the context's has seen only one language, with its capitals.
        noun = evidence.options.concept & ~evidence.reading.capital[evidence.first]
        self.trust = (evidence.openness * ~noun).astype(np.float32)
        self.read = ~noun & ~evidence.reading.sloppy[evidence.first] & bool(len(evidence.index.language.vectors.codes))

    @cached_property
    def text(self) -> Text:
        return Text.of(self.evidence.reading, self.evidence.index)

    def _heard(self, weights: Weights, options: slice) -> tuple[Any, Any, Any]:
        evidence, meanings, read = self.evidence, self.meanings, self.read[options]
        if "own" not in weights or not read.any():
            return 0, 0, 0
        spans, mentions = np.unique(evidence.of[options][read], return_inverse=True)
        portraits, entities = np.unique(meanings.portrait_of[options][read], return_inverse=True)
        part, words = self.text.around(evidence.spans.first[spans], evidence.spans.last[spans])
        pairs = Pairs(part, words, meanings.topics[spans], meanings.portraits[portraits], mentions, entities)
        fit, hidden = suitability(weights, evidence.index.language.vectors, pairs, Arithmetic())
        fits, behind = np.zeros((2, len(read)), np.float32)
        terms = np.zeros((len(read), hidden.shape[1]), np.float32)
        fits[read], behind[read], terms[read] = fit, largest(mentions, fit) - fit, hidden
        return fits, behind, terms

    def guess(self, weights: Weights) -> Array:
        of, means = self.evidence.of, np.zeros(len(self.evidence.of))
        cuts = [*np.unique(of.searchsorted(of[::_OPTIONS])), len(of)]
        for options in map(slice, cuts, cuts[1:]):
            features = np.array([self.features[name][options] for name in weights["names"].tolist()], np.float32)
            # BLAS's threads would spin on after each product, on the cores that the encoder needs.
            with _BLAS_LOCK, _thread_pools().limit(limits=1, user_api="blas"):
                members = scores(weights, features.T, self.trust[options], self._heard(weights, options), Arithmetic())
            means[options] = members.mean(1, dtype=np.float64)
        return np.where(self._settled, 1, softmax(of, means))

    def consider(self, chances: Array) -> None:
        self.features |= self._coherence.features(chances)

    def chances(self) -> Array:
        first, second = default_rounds()
        self.consider(self.guess(first))
        return self.guess(second)
