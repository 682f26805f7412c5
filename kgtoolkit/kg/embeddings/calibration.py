"""From a triple's scores to the probability that it is true, where true and false triples are equally common."""

from collections.abc import Callable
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


def _scores(score: Score, rows: Rows) -> NDArray[np.float32]:
    return score(both_ways(rows)).reshape(2, -1).T


def _features(scores: NDArray[np.float32], degrees: NDArray[np.integer]) -> NDArray[np.floating]:
    return np.column_stack([scores, np.log1p(degrees)])


@dataclass(frozen=True)
class Calibration:
    weights: NDArray[np.float32]
    """Of the scores each way, and of the log degrees of head and tail."""
    offsets: NDArray[np.float32]
    """One for each relation."""

    def probability(
        self, scores: NDArray[np.float32], degrees: NDArray[np.integer], relations: NDArray[np.integer]
    ) -> NDArray[np.float32]:
        logits = _features(scores, degrees) @ self.weights + self.offsets[relations]
        return np.exp(-np.logaddexp(0, -logits)).astype(np.float32)

    def of(self, score: Score, rows: Rows, degrees: NDArray[np.integer]) -> NDArray[np.float32]:
        return self.probability(_scores(score, rows), degrees[rows[:, ::2]], rows[:, 1])


class _ByRelation:
    def __init__(self, triples: Triples, random: np.random.Generator) -> None:
        self.rows, self.random = triples.rows, random
        self.order = triples.rows[:, 1].argsort()
        self.counts = np.bincount(triples.rows[:, 1])
        self.starts = np.cumsum(self.counts) - self.counts

    def draw(self, relations: NDArray[np.integer]) -> Rows:
        """A random triple of each of these relations."""
        return self.rows[self.order[self.starts[relations] + self.random.integers(self.counts[relations])]]


def calibrate(score: Score, triples: Triples, true: Rows, false: Rows | None, seed: int) -> Calibration:
    """Unless they are given, the false triples have a tail that the relation takes for some other head."""
    from scipy.sparse import coo_array, hstack
    from sklearn.linear_model import LogisticRegression

    random, relations = np.random.default_rng(seed), len(triples.relations)
    by_relation = _ByRelation(triples, random)
    true = random.permutation(true)[:MAX_EXAMPLES]
    if false is None:
        false = true.repeat(FALSE_FOR_EACH, axis=0)
        false[:, 2] = by_relation.draw(false[:, 1])[:, 2]
        for _ in range(3):
            again = triples.locate(triples.keys_of(false)) >= 0
            false[again, 2] = by_relation.draw(false[again, 1])[:, 2]
        again = triples.locate(triples.keys_of(false)) >= 0
        false[again, 2] = random.integers(len(triples.entities), size=again.sum())
    usual = _scores(score, by_relation.draw(np.arange(relations).repeat(TYPICAL))).reshape(relations, -1, 2).mean(1)
    rows = np.concatenate([true, false])
    own = _features(_scores(score, rows), triples.degrees(triples.rows)[0][rows[:, ::2]])
    dense = np.column_stack([own, usual[rows[:, 1]]]).astype(np.float64)
    mean, spread = dense.mean(0), dense.std(0) + 1e-6
    which = coo_array((np.ones(len(rows)), (np.arange(len(rows)), rows[:, 1])), shape=(len(rows), relations))
    model = LogisticRegression(class_weight="balanced", max_iter=1000)
    model.fit(hstack([(dense - mean) / spread, which]), np.arange(len(rows)) < len(true))
    weights, offsets = np.split(model.coef_[0], [len(mean)])
    weights = weights / spread
    offsets = offsets + usual @ weights[own.shape[1] :] + model.intercept_[0] - mean @ weights
    return Calibration(weights[: own.shape[1]].astype(np.float32), offsets.astype(np.float32))
