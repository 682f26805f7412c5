"""From a document's raw scores to its anomalies, which pass 0.5 for a stated share of normal documents."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from kgtoolkit.lm.calibration import Calibration, sigmoid
from kgtoolkit.results import Counts

TOPIC_PART = 0.5
"""How much of the flagged share the topic score may take. Off-topic text is easy to tell, and a false fact is not."""
TOPIC_SLOPE = 3.5
"""Logits for each standard deviation of the topic distance. Off-topic text lies about three away."""
MISJUDGED = 0.01
"""About this share of the verdicts on correct text are accusations."""


class Raw(NamedTuple):
    fact: float
    topic: float
    length: int


class Anomalies(NamedTuple):
    overall: float
    topic: float | None
    fact: float | None


class Scale(Struct, frozen=True):
    share: float
    fact: Calibration | None = None
    topic: Calibration | None = None
    both: Calibration | None = None
    proven: bool = True
    """Whether enough real text set the fact score's threshold. Real text is full of names that look out of place to a
    judge that has seen written sentences only. So an unproven score ranks documents, but only verdicts flag them."""

    @classmethod
    def fit(cls, normal: Sequence[Raw], share: float, factual: bool, topical: bool, proven: bool) -> "Scale":
        facts, topics, lengths = zip(*normal, strict=True)
        fact = Calibration.fit(facts, lengths, share, 1.0) if factual else None
        part = TOPIC_PART if factual else 1
        topic = Calibration.fit(topics, lengths, share * part, slope=TOPIC_SLOPE) if topical else None
        if not (fact and topic):
            return cls(share, fact, topic, None, proven)
        either = [np.logaddexp(fact.logit(f, length), topic.logit(t, length)) for f, t, length in normal]
        return cls(share, fact, topic, Calibration.fit(either, lengths, share, 1.0), proven)

    def anomalies(self, raw: Raw, counts: Counts) -> Anomalies:
        fact = self.fact.logit(raw.fact, raw.length) if self.fact else None
        topic = self.topic.logit(raw.topic, raw.length) if self.topic else None
        overall = float(np.logaddexp.reduce([logit for logit in (fact, topic) if logit is not None]))
        overall = self.both.logit(overall, raw.length) if self.both else overall
        off_topic = None if topic is None else sigmoid(topic)
        if fact is None or self.proven:
            return Anomalies(sigmoid(overall), off_topic, None if fact is None else sigmoid(fact))
        share = self.share * (1 if topic is None else 1 - TOPIC_PART)
        accused = share / (share + _chance(counts)) if counts.contradicted else 0.0
        return Anomalies(max(accused, off_topic or 0.0, _hint(overall)), off_topic, max(accused, _hint(fact)))


def _chance(counts: Counts) -> float:
    """That a correct text with this many verdicts draws at least this many accusations (a Poisson tail)."""
    mean, least = MISJUDGED * (counts.supported + counts.contradicted), counts.contradicted
    if least <= mean:
        return 1.0
    terms = range(least, least + 20 + int(5 * mean**0.5))
    return sum(math.exp(count * math.log(mean) - mean - math.lgamma(count + 1)) for count in terms)


def _hint(logit: float) -> float:
    """Keeps the logits' order, and stays under the threshold."""
    return 0.5 * sigmoid(logit / 3)
