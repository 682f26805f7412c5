"""What a run found, gathered in memory that does not grow with its length."""

import heapq
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, get_args

from kgtoolkit.errors import InputError
from kgtoolkit.outputs.marks import label
from kgtoolkit.results import Result

Ranking = Literal["anomaly", "facts", "topic"]

BINS = 20
_DISPUTES_KEPT = 20_000
_EXAMPLES = 3


def score_by(result: Result, ranking: Ranking) -> float:
    score = {"anomaly": result.anomaly, "facts": result.fact_anomaly, "topic": result.topic_anomaly}[ranking]
    if score is None:
        raise InputError(f"this model gives no score for {ranking} alone; rank by anomaly")
    return score


@dataclass
class Dispute:
    """A subject and relation on which documents contradict the graph, by label."""

    subject: str
    relation: str
    expected: list[str]
    documents: int = 0
    claimed: Counter[str] = field(default_factory=Counter)
    examples: list[str] = field(default_factory=list)


class Summary:
    KEEP = 50

    def __init__(self, results: Iterable[Result] = (), *, keep: int = KEEP, rank_by: Ranking = "anomaly") -> None:
        if rank_by not in get_args(Ranking):
            raise InputError(f"rank_by takes {', '.join(get_args(Ranking))}, and got {rank_by!r}")
        self.keep, self.rank_by = keep, rank_by
        self.documents = self.flagged = self.unchecked = self.with_contradiction = 0
        self.supported = self.contradicted = self.unverified = 0
        self.histogram = [[0, 0] for _ in range(BINS)]
        """For each band of scores, the documents that were not flagged and those that were."""
        self._worst: list[tuple[float, int, Result]] = []
        self._disputes: dict[tuple[str, str], Dispute] = {}
        for result in results:
            self.add(result)

    def add(self, result: Result) -> None:
        score = score_by(result, self.rank_by)
        self.documents += 1
        self.flagged += result.flagged
        self.unchecked += not result.checked
        self.supported += result.counts.supported
        self.contradicted += result.counts.contradicted
        self.unverified += result.counts.unverified
        self.histogram[min(int(score * BINS), BINS - 1)][result.flagged] += 1
        push = heapq.heappush if len(self._worst) < self.keep else heapq.heappushpop
        push(self._worst, (score, -self.documents, result))
        if result.counts.contradicted:
            self.with_contradiction += 1
            self._add_disputes(result)

    def _add_disputes(self, result: Result) -> None:
        name = partial(label, result.labels)
        seen = set()
        for finding in result.mentions:
            if finding.verdict != "contradicted" or not (finding.subject and finding.relation):
                continue
            key = finding.subject, finding.relation
            if key not in self._disputes:
                # Against a denial, the graph holds the very value that is denied.
                held = finding.expected or filter(None, [finding.value])
                self._disputes[key] = Dispute(name(key[0]), name(key[1]), list(map(name, held)))
            dispute = self._disputes[key]
            claimed = ("not " if finding.negated else "") + (name(finding.entity) if finding.entity else finding.text)
            if claimed in dispute.claimed or len(dispute.claimed) < 10 * _EXAMPLES:
                dispute.claimed[claimed] += 1
            if key not in seen:
                seen.add(key)
                dispute.documents += 1
                dispute.examples = [*dispute.examples, result.id][:_EXAMPLES]
        if len(self._disputes) > 2 * _DISPUTES_KEPT:
            self._disputes = dict(heapq.nlargest(_DISPUTES_KEPT, self._disputes.items(), lambda kv: kv[1].documents))

    @property
    def worst(self) -> list[Result]:
        return [result for *_, result in sorted(self._worst, reverse=True)]

    def disputes(self, limit: int = 25) -> list[Dispute]:
        """The facts most often contradicted. Past 40,000 different ones, the rarest are forgotten along the way."""
        return heapq.nlargest(limit, self._disputes.values(), key=lambda dispute: dispute.documents)

    def __repr__(self) -> str:
        return (
            f"{self.documents:,} document{'s' * (self.documents != 1)}: {self.flagged:,} flagged, "
            f"{self.with_contradiction:,} with a contradiction, {self.unchecked:,} unchecked\n"
            f"Claims: {self.supported:,} supported, {self.contradicted:,} contradicted, {self.unverified:,} unverified"
        )
