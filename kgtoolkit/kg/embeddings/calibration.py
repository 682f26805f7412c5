"""From a triple's scores to the probability that it is true, where true and false triples are equally common."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kgtoolkit.kg.embeddings.triples import Rows, Triples, both_ways

Score = Callable[[Rows], NDArray[np.float32]]
"""Of triples with directed relations."""

MAX_EXAMPLES = 10_000
FALSE_FOR_EACH = 4
TYPICAL = 200
"""Triples from which a relation's usual score is taken."""
OWN = 0.3
"""The scale of a relation's own weights, which add to those that all relations share."""


def _scores(score: Score, rows: Rows) -> NDArray[np.float32]:
    return score(both_ways(rows)).reshape(2, -1).T


def _features(scores: NDArray[np.float32], degrees: NDArray[np.integer]) -> NDArray[np.floating]:
    return np.column_stack([scores, np.log1p(degrees), np.ones(len(scores))])


@dataclass(frozen=True)
class Calibration:
    weights: NDArray[np.float32]
    """(relations, 5): of the scores each way, the log degrees of head and tail, and a constant."""

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[np.float32]]) -> "Calibration":
        return cls(np.column_stack([arrays["calibration.weights"], arrays["calibration.offsets"]]))

    def arrays(self) -> dict[str, NDArray[np.float32]]:
        return {"calibration.weights": self.weights[:, :-1].copy(), "calibration.offsets": self.weights[:, -1].copy()}

    def probability(
        self, scores: NDArray[np.float32], degrees: NDArray[np.integer], relations: NDArray[np.integer]
    ) -> NDArray[np.float32]:
        logits = (_features(scores, degrees) * self.weights[relations]).sum(1)
        return np.exp(-np.logaddexp(0, -logits)).astype(np.float32)

    def of(self, score: Score, rows: Rows, degrees: NDArray[np.integer]) -> NDArray[np.float32]:
        return self.probability(_scores(score, rows), degrees[rows[:, ::2]], rows[:, 1])


class _ByRelation:
    def __init__(self, triples: Triples, random: np.random.Generator) -> None:
        self.triples, self.random = triples, random
        self.order = triples.rows[:, 1].argsort()
        self.counts = np.bincount(triples.rows[:, 1])
        self.starts = np.cumsum(self.counts) - self.counts

    def draw(self, relations: NDArray[np.integer]) -> Rows:
        """A random triple of each of these relations."""
        return self.triples.rows[self.order[self.starts[relations] + self.random.integers(self.counts[relations])]]

    def corrupt(self, rows: Rows) -> Rows:
        """Gives each triple another tail of its relation, or any entity if a few tries give only true ones."""
        true, before = np.ones(len(rows), bool), rows[:, 2].copy()
        for _ in range(4):
            rows[true, 2] = self.draw(rows[true, 1])[:, 2]
            true &= (rows[:, 2] == before) | (self.triples.locate(self.triples.keys_of(rows)) >= 0)
        rows[true, 2] = self.random.integers(len(self.triples.entities), size=true.sum())
        return rows


def calibrate(score: Score, triples: Triples, true: Rows, false: Rows | None, seed: int) -> Calibration:
    """Unless they are given, the false triples have a tail that the relation takes for some other head."""
    from scipy.sparse import coo_array, hstack
    from sklearn.linear_model import LogisticRegression

    random, relations = np.random.default_rng(seed), len(triples.relations)
    by_relation = _ByRelation(triples, random)
    true = random.permutation(true)[:MAX_EXAMPLES]
    rows = np.concatenate([true, by_relation.corrupt(true.repeat(FALSE_FOR_EACH, axis=0)) if false is None else false])
    usual = _scores(score, by_relation.draw(np.arange(relations).repeat(TYPICAL))).reshape(relations, -1, 2).mean(1)
    features = _features(_scores(score, rows), triples.degrees(triples.rows)[0][rows[:, ::2]])
    shared = np.column_stack([features, usual[rows[:, 1]]])
    width = features.shape[1]
    mean, spread = shared.mean(0), shared.std(0) + 1e-6
    mean[width - 1], spread[width - 1] = 0, 0.5  # the constant
    shared = (shared - mean) / spread
    places = np.arange(len(rows)).repeat(width), (rows[:, 1:2] * width + np.arange(width)).ravel()
    own = coo_array((OWN * shared[:, :width].ravel(), places), shape=(len(rows), relations * width))
    model = LogisticRegression(class_weight="balanced", fit_intercept=False, max_iter=2000)
    model.fit(hstack([shared, own]), np.arange(len(rows)) < len(true))

    weights = np.tile(model.coef_[0, : len(mean)], (relations, 1))
    weights[:, :width] += OWN * model.coef_[0, len(mean) :].reshape(relations, width)
    weights /= spread
    weights[:, width - 1] += (weights[:, width:] * usual).sum(1) - weights @ mean
    return Calibration(weights[:, :width].astype(np.float32))
