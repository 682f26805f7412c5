"""From the reader's probabilities to claims, and from claims to verdicts."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from kgtoolkit.kg.checking.claims import Claim, Comparison, Fit
from kgtoolkit.kg.checking.compare import Comparer
from kgtoolkit.kg.checking.relations import Relation
from kgtoolkit.kg.values import Kind
from kgtoolkit.lm.grounded.sections import DATE, KINDS, NUMBER, YEAR, Section
from kgtoolkit.results import Verdict

HINTED = 0.08
"""A reading this likely is compared with the graph, and may move the score."""
STATED = 0.4
"""One this likely is reported."""
CLEAR = 0.65
"""One this likely may be contradicted."""
SURE_LINK = 0.5
NAMESAKE = 0.02
READINGS_A_MENTION = 6

_TENSE = re.compile(r"\b(?:(is|are|has|have|lies|remains)|was|were|had|former(?:ly)?|once|became|served|used to)\b")


class Reading(Struct, gc=False):
    """A claim that the text may make, between two positions among a section's mentions."""

    subject: int
    value: int
    claim: Claim
    probability: float
    negated: float
    comparison: Comparison = Comparison(Fit.SILENT)
    verdict: Verdict = "unverified"
    reason: str = ""

    @property
    def denied(self) -> bool:
        return self.negated > 0.5


def admissible(relations: Sequence[Relation]) -> NDArray[np.bool_]:
    """(mention kinds, relations): whether such a mention can be the relation's value."""
    kinds = np.array([relation.kind for relation in relations])
    table = np.tile(kinds == Kind.ENTITY, (KINDS, 1))
    table[DATE], table[NUMBER], table[YEAR] = kinds == Kind.TIME, kinds == Kind.QUANTITY, kinds != Kind.ENTITY
    return table


def claim_of(section: Section, subject: int, relation: Relation, value: int) -> Claim:
    mentions, later = section.mentions, max(subject, value)
    sentence = bisect_right(section.sentences, mentions[later].start)
    start, stop = (*section.sentences, len(section.text))[sentence - 1 : sentence + 1]
    tenses = _TENSE.findall(section.text, start, mentions[later].end) or _TENSE.findall(section.text, start, stop)[:1]
    past = not tenses[-1] if tenses else "ed " in section.text[start:stop]
    years = [
        (abs(position - value), stated.times[0].year)
        for position, stated in section.stated.items()
        if stated.times and position != value and start <= mentions[position].start < stop
    ]
    claimed = section.stated.get(value) or mentions[value].key
    return Claim(mentions[subject].key, relation, claimed, mentions[value].text, past, min(years)[1] if years else None)


def read_claims(
    section: Section,
    pairs: NDArray[np.int64],
    logits: NDArray[np.float32],
    negated: NDArray[np.float32],
    relations: Sequence[Relation],
    allowed: NDArray[np.bool_],
) -> list[Reading]:
    """The likeliest first. `allowed` is `admissible(relations)`."""
    rows, columns = np.divmod(np.flatnonzero(logits[: len(pairs)] > np.log(HINTED / (1 - HINTED))), len(relations))
    kinds, chances = section.kinds(), (1 / (1 + np.exp(-np.stack([logits[rows, columns], negated[rows]])))).tolist()
    found = sorted(zip(*chances, pairs[rows, :2].tolist(), columns.tolist(), strict=True), reverse=True)
    readings, counts = [], [0] * len(kinds)
    for probability, denial, (subject, value), column in found:
        if allowed[kinds[value], column] and counts[later := max(subject, value)] < READINGS_A_MENTION:
            counts[later] += 1
            readings.append(
                Reading(subject, value, claim_of(section, subject, relations[column], value), probability, denial)
            )
    return readings


def namesakes(section: Section, reading: Reading) -> Iterator[Claim]:
    """The same claim, of the other entities that its names may mean."""
    if reading.probability >= CLEAR:
        for other in section.mentions[reading.subject].runners_up:
            if other.confidence >= NAMESAKE:
                yield replace(reading.claim, subject=other.key)
        for other in section.mentions[reading.value].runners_up:
            if other.confidence >= NAMESAKE:
                yield replace(reading.claim, value=other.key)


def decide(section: Section, readings: list[Reading], comparer: Comparer) -> None:
    """Gives each reading its comparison, verdict and reason."""
    for reading in readings:
        reading.comparison = comparer.compare(reading.claim)
    for reading in readings:
        fit, exclusive = reading.comparison.fit, reading.claim.relation.exclusive
        reading.reason = "list may be partial" if fit is Fit.DIFFERS and not exclusive else fit.value
        if fit is Fit.HOLDS or (fit is Fit.DIFFERS and exclusive):
            if (fit is Fit.HOLDS) != reading.denied:
                reading.verdict = "supported"
            elif doubt := doubt_about(section, reading, readings, comparer):
                reading.reason = doubt
            else:
                reading.verdict = "contradicted"


def doubt_about(section: Section, reading: Reading, readings: list[Reading], comparer: Comparer) -> str | None:
    """Why a reading that conflicts with the graph should not be an accusation, if there is a reason."""
    claim, ends = reading.claim, (reading.subject, reading.value)
    if reading.probability < CLEAR or 0.25 < reading.negated < 0.75:
        return "unclear wording"
    if any(section.mentions[position].confidence < SURE_LINK for position in ends):
        return "doubtful link"
    sentence_of = section.sentence_of()
    nearby = [
        other
        for other in readings
        if other is not reading and sentence_of[max(other.subject, other.value)] == sentence_of[max(ends)]
    ]
    if reading.denied:
        # "Not a Canadian singer" is true of an American one.
        denials = [o for o in nearby if o.denied and o.probability >= CLEAR and o.subject == reading.subject]
        false = any(
            o.value != reading.value and o.comparison.fit is Fit.DIFFERS and o.claim.relation.exclusive for o in denials
        )
        return "unclear wording" if false else None
    if any(comparer.compare(other).fit is Fit.HOLDS for other in namesakes(section, reading)):
        return "possible namesake"
    several = claim.relation.values != "one"
    for other in nearby:
        if other.comparison.fit is Fit.HOLDS and not other.denied:
            if {other.subject, other.value} == set(ends) and other.probability > 0.6 * reading.probability:
                return "unclear wording"
            if (
                several
                and other.claim.subject == claim.subject
                and other.claim.relation is claim.relation
                and other.probability >= STATED
            ):
                return "list may be partial"
    if (
        several
        and isinstance(claim.value, int)
        and comparer.tie(comparer.view[claim.subject], comparer.view[claim.value])
    ):
        return "list may be partial"
    return None


def placed(section: Section, readings: list[Reading]) -> dict[int, Reading]:
    """The reading to report at each mention: at its value, unless that stands in an earlier sentence."""
    sentence_of, best = section.sentence_of(), {}
    for reading in readings:
        if reading.probability >= STATED:
            earlier = sentence_of[reading.value] < sentence_of[reading.subject]
            position = reading.subject if earlier else reading.value
            rank = ("unverified", "supported", "contradicted").index(reading.verdict)
            if position not in best or rank > best[position][0]:
                best[position] = rank, reading
    return {position: reading for position, (_, reading) in best.items()}
