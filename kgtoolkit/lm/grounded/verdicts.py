"""From claims to verdicts. A false accusation costs more than a miss, so any fair doubt leaves a claim unverified."""

from collections.abc import Iterator

from msgspec.structs import replace

from kgtoolkit.kg.checking.claims import Claim, Fit
from kgtoolkit.kg.checking.compare import Comparer
from kgtoolkit.lm.grounded.claims import SHORT, Reading
from kgtoolkit.lm.grounded.sections import CONCEPT, DEMONYM, NAMES, YEAR, Section

STATED = 0.4
"""A reading this clear is reported."""
CLEAR = 0.65
"""One this clear counts towards its relation's habits, and is contradicted if it is a denial."""
FIGURE = 0.8
"""A date or number this clear is contradicted."""
PLAIN = 0.95
"""One this clear is contradicted whatever else is known, and however else the words might be read."""
ARGUABLE = 0.3
"""One this clear is contradicted if `review` agrees."""
DOUBT, ARGUED, BYGONE = 5.0, 4.0, 3.5
"""The logits that `review` asks for each unit of missing clarity, where the words have a rival reading or little
context, and where only their tense excuses them."""
SURE_LINK = 0.5
NAMESAKE = 0.02

UNCLEAR, PARTIAL = "unclear wording", "list may be partial"
DOUBTFUL, NAMESAKES = "doubtful link", "possible namesake"
_ARGUED, _BYGONE = "left to review for its wording", "left to review for its tense"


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
        if fit is Fit.OTHER_TIME and exclusive and _is_vaguely_past(section, reading):
            if doubt_about(section, reading, readings, comparer) in (None, _ARGUED):
                reading.reason = _BYGONE
        elif fit is Fit.HOLDS or (fit is Fit.DIFFERS and exclusive):
            if (fit is Fit.HOLDS) != reading.denied:
                reading.verdict = "supported"
            elif doubt := doubt_about(section, reading, readings, comparer):
                reading.reason = doubt
            else:
                reading.verdict = "contradicted"


def doubt_about(section: Section, reading: Reading, readings: list[Reading], comparer: Comparer) -> str | None:
    """Why a reading that conflicts with the graph should not be an accusation, if there is a reason."""
    claim, ends = reading.claim, (reading.subject, reading.value)
    if (
        reading.clarity < (ARGUABLE if _is_judged(reading) else CLEAR if reading.denied else FIGURE)
        or 0.25 < reading.negated < 0.75
    ):
        return UNCLEAR
    if any(section.mentions[position].confidence < SURE_LINK for position in ends):
        return DOUBTFUL
    nearby = [other for other in readings if other is not reading and other.sentence == reading.sentence]
    if reading.denied:
        return UNCLEAR if any(_is_fair_denial(other, reading) for other in nearby) else None
    alike = [o for o in nearby if o.claim.subject == claim.subject and o.claim.relation is claim.relation]
    if section.kinds[reading.value] == YEAR and any(other.probability > reading.probability for other in alike):
        return UNCLEAR  # "41 million in 1871"
    if any(comparer.compare(other).fit is Fit.HOLDS for other in namesakes(section, reading)):
        return NAMESAKES
    if claim.relation.values != "one":
        if any(
            o.comparison.fit is Fit.HOLDS and o.clarity >= CLEAR and abs(o.value - reading.value) == 1 for o in alike
        ):
            return PARTIAL  # "Polish-French", of whom the graph knows one half
        if comparer.is_associated(claim):
            return PARTIAL
    if reading.clarity < PLAIN:
        if section.kinds[reading.value] == DEMONYM and section.sentence_of[reading.subject] != reading.sentence:
            return UNCLEAR  # "the Spanish invasion": away from a name, a demonym mostly describes something else
        brief = len(section.text) <= SHORT and reading.clarity < CLEAR  # with few names, any may seem out of place
        if brief or any(_is_rival(other, reading) for other in nearby):
            return _ARGUED
    return None


def review(readings: list[Reading], wrong: list[float]) -> None:
    """Settles the conflicts whose wording is short of plain, by the judge's logit that each mention is wrong.

    The less clear the wording, the more out of place the name must be. The facts rule the claim out either way.
    A claim that is read both ways round is reported at the name that is more out of place.
    """
    for reading in readings:
        asked = {_ARGUED: ARGUED, _BYGONE: BYGONE}.get(reading.reason, 0.0)
        if asked or (reading.verdict == "contradicted" and _is_judged(reading) and reading.clarity < PLAIN):
            if _is_judged(reading) and wrong[reading.place] > max(DOUBT * (PLAIN - reading.clarity), asked) - 1:
                reading.verdict, reading.reason = "contradicted", Fit.DIFFERS.value
            else:
                doubt = Fit.OTHER_TIME.value if reading.reason == _BYGONE else UNCLEAR
                reading.verdict, reading.reason = "unverified", doubt
    for reading in [reading for reading in readings if reading.verdict == "contradicted" and _is_judged(reading)]:
        mirror = next((other for other in readings if _is_mirror(other, reading)), None)
        if mirror and wrong[mirror.place] > max(wrong[reading.place], 0):
            evidence = mirror.comparison.evidence + reading.comparison.evidence
            mirror.comparison = replace(mirror.comparison, evidence=evidence)
            mirror.verdict, mirror.reason = reading.verdict, reading.reason
            readings.remove(reading)


def review_warily(section: Section, readings: list[Reading], wrong: list[float]) -> None:
    """`review` for a model that learnt mostly from written sentences, which are short and plain.

    In a longer text its judge may veto an accusation but not argue for one. In a crowded sentence its reader gives a
    value to the nearest name ("a town in Peru with a population of …"), so only the leading name can be accused.
    """
    review(readings, wrong if len(section.text) <= SHORT else [min(logit, 0.0) for logit in wrong])
    for reading in (reading for reading in readings if reading.verdict == "contradicted"):
        names = [position for position, kind in enumerate(section.kinds) if kind in NAMES]
        near = [
            p for p, kind in enumerate(section.kinds) if section.sentence_of[p] == reading.sentence and kind != CONCEPT
        ]
        leading = [*names[:1], *[position for position in names if position in near][:1]]
        plain = len(near) <= 2 and (reading.subject in near or len(section.text) <= SHORT)
        if not plain and reading.claim.subject not in [section.mentions[position].key for position in leading]:
            reading.verdict, reading.reason = "unverified", UNCLEAR


def _is_mirror(other: Reading, reading: Reading) -> bool:
    """The same claim the other way round, which its own list would not rule out: a town may be the seat of several
    counties, but a county has one seat."""
    turned = (other.value, other.subject) == (reading.subject, reading.value) and not other.denied
    return turned and other.reason == PARTIAL and reading.claim.relation.key in other.claim.relation.reverses


def _is_judged(reading: Reading) -> bool:
    """The judge knows a name that is out of place, but not a wrong date, number or denial."""
    return isinstance(reading.claim.value, int) and not reading.denied


def _is_vaguely_past(section: Section, reading: Reading) -> bool:
    """Whether a place is put in another at a time of which the graph has no word. Most such sentences are past for
    the sake of some event ("was the fastest-growing town in Peru"), and not because a border has moved."""
    claim = reading.claim
    named = section.kinds[reading.value] != DEMONYM and _is_judged(reading)
    return named and claim.relation.contains and claim.value not in reading.comparison.held


def _is_fair_denial(other: Reading, reading: Reading) -> bool:
    """ "Not a Canadian singer" is true of an American one, so it does not deny that he sings. Nor does "not the
    capital of Peru" deny that a town is in Peru."""
    if not other.denied or other.clarity < CLEAR:
        return False
    if {other.subject, other.value} == {reading.subject, reading.value}:
        narrower = reading.claim.relation.contains and not other.claim.relation.contains
        return narrower and other.comparison.fit is not Fit.HOLDS and other.probability > 0.9 * reading.probability
    false = other.comparison.fit is Fit.DIFFERS and other.claim.relation.exclusive
    narrowed = other.value == reading.value + 1 and reading.claim.relation.values == "partial"  # "a town in Peru"
    return other.subject == reading.subject and (false or narrowed)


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
    stated.sort(key=lambda r: (order.get(r.verdict, r.claim.subject >= 0), r.clarity, r.probability))
    return {reading.place: reading for reading in stated}
