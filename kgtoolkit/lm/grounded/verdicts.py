"""From claims to verdicts. A false accusation costs more than a miss, so any fair doubt leaves a claim unverified."""

from collections.abc import Iterator

from msgspec.structs import replace

from kgtoolkit.kg.checking.claims import Claim, Fit
from kgtoolkit.kg.checking.compare import Comparer
from kgtoolkit.lm.grounded.claims import Reading
from kgtoolkit.lm.grounded.sections import Section

STATED = 0.4
"""A reading this clear is reported."""
CLEAR = 0.65
"""One this clear is contradicted, subject to `review`."""
PLAIN = 0.95
"""One this clear is contradicted whatever else is known, and however else the words might be read."""
ARGUABLE = 0.3
DOUBT, ARGUED = 9.0, 4.0
"""The logits that `review` asks for each unit of missing clarity, and where the words have a rival reading."""
SURE_LINK = 0.5
NAMESAKE = 0.02

UNCLEAR, PARTIAL = "unclear wording", "list may be partial"
DOUBTFUL, NAMESAKES = "doubtful link", "possible namesake"
_ARGUED = "left to review"


def namesakes(section: Section, reading: Reading) -> Iterator[Claim]:
    """The same claim, of the other entities that its names may mean."""
    if reading.clarity >= ARGUABLE:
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
        reading.reason = PARTIAL if fit is Fit.DIFFERS and not exclusive else fit.value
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
    if reading.clarity < ARGUABLE or 0.25 < reading.negated < 0.75:
        return UNCLEAR
    if any(section.mentions[position].confidence < SURE_LINK for position in ends):
        return DOUBTFUL
    nearby = [other for other in readings if other is not reading and other.sentence == reading.sentence]
    if reading.denied:
        return UNCLEAR if reading.clarity < CLEAR or any(_is_fair_denial(other, reading) for other in nearby) else None
    if any(comparer.compare(other).fit is Fit.HOLDS for other in namesakes(section, reading)):
        return NAMESAKES
    if claim.relation.values != "one":
        listed = (o for o in nearby if o.claim.subject == claim.subject and o.claim.relation is claim.relation)
        if any(
            o.comparison.fit is Fit.HOLDS and o.clarity >= CLEAR and abs(o.value - reading.value) == 1 for o in listed
        ):
            return PARTIAL  # "Polish-French", of whom the graph knows one half
        if comparer.is_associated(claim):
            return PARTIAL
    if reading.clarity < CLEAR or (reading.clarity < PLAIN and any(_is_rival(other, reading) for other in nearby)):
        return _ARGUED
    return None


def review(readings: list[Reading], wrong: list[float]) -> None:
    """Settles the conflicts whose wording is short of plain, by the judge's logit that each mention is wrong.

    The less clear the wording, the more out of place the name must be. The facts rule the claim out either way.
    """
    for reading in readings:
        argued, named = reading.reason == _ARGUED, isinstance(reading.claim.value, int) and not reading.denied
        if argued or (reading.verdict == "contradicted" and named and reading.clarity < PLAIN):
            upheld = named and wrong[reading.place] > max(DOUBT * (PLAIN - reading.clarity) - 1, ARGUED * argued - 1)
            reading.verdict, reading.reason = ("contradicted", Fit.DIFFERS.value) if upheld else ("unverified", UNCLEAR)


def _is_fair_denial(other: Reading, reading: Reading) -> bool:
    """ "Not a Canadian singer" is true of an American one, so it does not deny that he sings."""
    together = other.denied and other.clarity >= CLEAR and other.subject == reading.subject
    false = other.comparison.fit is Fit.DIFFERS and other.claim.relation.exclusive
    narrowed = other.value == reading.value + 1 and reading.claim.relation.values == "partial"  # "a town in Peru"
    return together and other.value != reading.value and (false or narrowed)


def _is_rival(other: Reading, reading: Reading) -> bool:
    """Another way to read the same words: one that holds, or one that fits them better."""
    later = max(reading.subject, reading.value)
    if other.denied or max(other.subject, other.value) != later:
        return False
    if other.comparison.fit is Fit.HOLDS:
        return other.clarity > 0.8 * reading.clarity
    better = other.claim.relation is reading.claim.relation and other.clarity > reading.clarity + 0.1
    return better and other.comparison.fit is not Fit.DIFFERS


def placed(readings: list[Reading]) -> dict[int, Reading]:
    """The reading to report at each mention: a verdict before none, and then the clearest."""
    order = {"contradicted": 3, "supported": 2}
    stated = [reading for reading in readings if reading.clarity >= STATED or reading.verdict == "contradicted"]
    stated.sort(key=lambda reading: (order.get(reading.verdict, reading.claim.subject >= 0), reading.clarity))
    return {reading.place: reading for reading in stated}
