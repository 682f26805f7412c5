"""Link prediction: filtered, on both sides, with the mean rank for a tie, in bounded memory."""

import numpy as np
import torch
from numpy.typing import NDArray

from kgtoolkit.kg.arrays import expand, find
from kgtoolkit.kg.embeddings.learner import Learner
from kgtoolkit.kg.embeddings.report import Ranks
from kgtoolkit.kg.embeddings.triples import Rows, both_ways
from kgtoolkit.progress import track

SCORES_AT_ONCE = 1 << 22
MIN_QUERIES = 16  # fewer would make the product wait for memory
MANY = 1.5
"""From this many values for each entity, a side of a relation counts as N (Bordes et al., 2013)."""


def _codes(heads: NDArray, relations: NDArray) -> NDArray[np.int64]:
    return heads.astype(np.int64) << 32 | relations


class Ranking:
    """Ranks the tail and the head of each triple among all entities, or among about `sample` of them."""

    def __init__(self, rows: Rows, known: list[Rows], entities: int, sample: int | None = None) -> None:
        self.queries = both_ways(rows)
        self.width, self.candidates = entities, None
        asked = np.zeros(entities, bool)
        asked[self.queries[:, 0]] = True
        answers = both_ways(np.concatenate([part[asked[part[:, 0]] | asked[part[:, 2]]] for part in (rows, *known)]))
        codes = _codes(self.queries[:, 0], self.queries[:, 1])
        answers = answers[find(np.sort(codes), _codes(answers[:, 0], answers[:, 1])) >= 0]
        self.targets = self.queries[:, 2]
        if sample is not None and sample < entities:
            self.candidates = np.union1d(np.random.default_rng(0).choice(entities, sample, replace=False), self.targets)
            self.width, self.targets = len(self.candidates), find(self.candidates, self.targets)
            answers[:, 2] = find(self.candidates, answers[:, 2])
            answers = answers[answers[:, 2] >= 0]
        answer_codes = _codes(answers[:, 0], answers[:, 1])
        order = answer_codes.argsort()
        self.answers = answers[order, 2]
        self.starts = answer_codes.searchsorted(codes, "left", order)
        self.ends = answer_codes.searchsorted(codes, "right", order)

    def ranks(self, learner: Learner) -> NDArray[np.float64]:
        """(2, triples): of the tails, then of the heads."""

        def tensor(array: NDArray) -> torch.Tensor:
            return torch.from_numpy(array).to(learner.device)

        ranker = learner.ranker(None if self.candidates is None else tensor(self.candidates))
        size = max(SCORES_AT_ONCE // (self.width * learner.slowness), MIN_QUERIES // learner.slowness, 1)
        starts = range(0, len(self.queries), size)
        ranks = np.empty(len(self.queries))
        for start in track(starts, "Ranking", len(starts)):
            part = slice(start, start + size)
            scores = ranker(tensor(self.queries[part, 0]), tensor(self.queries[part, 1]))
            true = scores.gather(1, tensor(self.targets[part, None]))
            owners, places = expand(self.starts[part], self.ends[part])
            scores[tensor(owners), tensor(self.answers[places])] = -torch.inf
            # A candidate above the true one counts 1, a tie counts a half, and one below counts nothing.
            above = (scores.sub_(true).nan_to_num_(1).sign_().sum(1).double() + self.width) / 2
            ranks[part] = 1 + above.cpu().numpy()
        return ranks.reshape(2, -1)

    def mrr(self, learner: Learner) -> float:
        return float(np.mean(1 / self.ranks(learner)))


def relation_kinds(rows: Rows, relations: int) -> NDArray[np.str_]:
    """1-1, 1-N, N-1 or N-N for each relation."""
    facts = np.bincount(rows[:, 1], minlength=relations)

    def side(other: int) -> NDArray[np.str_]:
        distinct = np.bincount(np.unique(_codes(rows[:, 1], rows[:, other]), sorted=True) >> 32, minlength=relations)
        return np.where(facts >= MANY * distinct, "N", "1")

    return side(2) + "-" + side(0)


def summarise(ranks: NDArray[np.float64], kinds: NDArray[np.str_], skipped: int) -> Ranks:
    """`kinds` has one for each triple."""

    def of(part: NDArray[np.float64], skipped: int = 0, kinds: dict[str, Ranks] | None = None) -> Ranks:
        tails, heads = np.mean(1 / part, axis=1).tolist()
        hits = [float(np.mean(part <= k)) for k in (1, 3, 10)]
        return Ranks((tails + heads) / 2, hits[0], hits[1], hits[2], tails, heads, part.shape[1], skipped, kinds)

    return of(ranks, skipped, {str(kind): of(ranks[:, kinds == kind]) for kind in np.unique(kinds)})
