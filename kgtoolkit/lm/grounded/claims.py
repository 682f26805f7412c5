"""From the reader's probabilities to claims."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from kgtoolkit.kg.checking.claims import Claim, Comparison, Fit
from kgtoolkit.kg.checking.relations import Relation
from kgtoolkit.kg.values import Kind
from kgtoolkit.lm.grounded.pairs import is_topical
from kgtoolkit.lm.grounded.sections import DATE, KINDS, NAMES, NUMBER, YEAR, Section
from kgtoolkit.results import Verdict

HINTED = 0.1
"""A reading this likely is compared with the graph, and may move the score."""
FAINT = 0.3
"""The same for a remote reading, whose subject is neither near its value nor what the text is about."""
READINGS_A_MENTION = 5
SIMPLE, SHORT = 0.82, 250
"""In a short text, a sentence with only two names has little to confuse, and a reading this likely counts as plain."""
REMOTE = 4
"""The power to which a remote reading's probability is raised to give its clarity."""


class Reading(Struct, gc=False):
    """A claim that the text may make, between two positions among a section's mentions."""

    subject: int
    value: int
    claim: Claim
    probability: float
    """That the graph holds it, going by the words alone."""
    clarity: float
    """That the words state it. Any town and country in one text may well belong together, but the text says so only
    if they stand side by side, or if it is about the town."""
    negated: float
    sentence: int
    place: int
    """The mention to report it at: its value, unless that stands in an earlier sentence."""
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
    mention, later = section.mentions[value], max(subject, value)
    years = [
        (abs(position - value), year)
        for position, year in section.years[section.sentence_of[later]]
        if position != value
    ]
    claimed, year = section.stated.get(value) or mention.key, min(years)[1] if years else None
    return Claim(section.mentions[subject].key, relation, claimed, mention.text, section.past[later], year)


def read_claims(
    section: Section,
    pairs: NDArray[np.int64],
    logits: NDArray[np.float32],
    negated: NDArray[np.float32],
    relations: Sequence[Relation],
    allowed: NDArray[np.bool_],
) -> list[Reading]:
    """The likeliest first. `allowed` is `admissible(relations)`."""
    rows, columns = np.divmod(np.flatnonzero(logits[: len(pairs)] > math.log(HINTED / (1 - HINTED))), len(relations))
    chances, denials = (1 / (1 + np.exp(-np.stack([logits[rows, columns], negated[rows]])))).tolist()
    kinds, sentence_of = section.kinds, section.sentence_of
    readings: list[Reading] = []
    names = Counter(sentence for sentence, kind in zip(sentence_of, kinds, strict=True) if kind in NAMES)
    before = [0, *accumulate(kind in NAMES for kind in kinds)]
    counts = [0] * len(kinds)
    within: dict[tuple[int, int], float] = {}
    subjects: dict[tuple[int, int], int] = {}
    found = sorted(zip(chances, denials, pairs[rows].tolist(), columns.tolist(), strict=True), reverse=True)
    for probability, denial, (subject, value, _, _, standing), column in found:
        earlier, later = (subject, value) if subject < value else (value, subject)
        if not allowed[kinds[value], column] or counts[later] == READINGS_A_MENTION:
            continue
        relation, clarity, together = relations[column], probability, sentence_of[earlier] == sentence_of[later]
        if relation.contains and probability >= 0.3:
            # Text says "in" alike of a district, a country and a continent, so the clearest of these speaks for all.
            clarity = within.setdefault((subject, value), probability)
        adjacent = together and before[later] - before[earlier + 1] <= 1
        outbid = not together and subjects.setdefault((value, column), subject) != subject  # a pronoun has one meaning
        if outbid or not (adjacent or (is_topical(standing) and (together or subject == earlier))):
            if probability < FAINT:
                continue
            clarity **= REMOTE
        elif clarity >= SIMPLE and names[sentence_of[later]] <= 2 and len(section.text) <= SHORT:
            clarity **= 1 / 4
        counts[later] += 1
        claim, place = claim_of(section, subject, relation, value), value if together else later
        readings.append(Reading(subject, value, claim, probability, clarity, denial, sentence_of[later], place))
    return readings
