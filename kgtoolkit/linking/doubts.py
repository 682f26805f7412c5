"""Evidence that a name stands for something else than its bearer in the graph: a namesake, a team, another town."""

import numpy as np

from kgtoolkit.kg.arrays import find
from kgtoolkit.linking.arrays import Array, largest, pair
from kgtoolkit.linking.features import Evidence, Features
from kgtoolkit.linking.language import Role
from kgtoolkit.linking.reading import after, before
from kgtoolkit.linking.records import Kind, Trait
from kgtoolkit.linking.words import APOSTROPHE, COMMA, HYPHEN, NEWLINE, SPACE, short


def of_text(evidence: Evidence) -> Features:
    """What the rest of the text says: how many of its names the graph lacks, and whether this is a part of one."""
    reading, spans, words = evidence.reading, evidence.spans, evidence.reading.words
    passages, texts = reading.passages[spans.first], words.owners[spans.first]
    long = (spans.last - spans.first > 1) & reading.capital[spans.first]
    strange = long & (np.bincount(evidence.of, minlength=len(long)) == 0)
    unknown = (np.bincount(passages, strange) + 0.5) / (np.bincount(passages, long) + 2)
    single = (evidence.last - evidence.first == 1) & ~evidence.demonym
    codes = pair(texts[evidence.of], short(words.hashes[evidence.first]))

    def among(places: Array) -> Array:
        return single & (find(np.sort(pair(texts, short(words.hashes[places]))[strange]), codes) >= 0)

    person, opens = evidence.person, among(spans.first)
    # A sentence on its own has no room to introduce an obscure namesake.
    brief = evidence.brief & single & (reading.telling | ~reading.common)[evidence.first]
    lower = np.sort(pair(words.owners, short(words.hashes))[~reading.capital])
    return {
        "also_lower": single & reading.capital[evidence.first] & (find(lower, codes) >= 0),
        "brief": brief,
        "brief_fame": brief * (evidence.fame - 2).clip(0, 4),
        "among_strangers": unknown[evidence.passages] * (6 - evidence.fame).clip(0, 4) * single * evidence.openness,
        "person_among_strangers": unknown[evidence.passages] * (single & person),
        "opens_stranger": opens & ~evidence.place,
        "place_opens_stranger": opens & evidence.place & ~evidence.options.has(Trait.NATION),
        "ends_stranger": among(spans.last - 1) & ~evidence.place,
    }


def of_era(evidence: Evidence) -> Features:
    """In a passage on the past, a name seldom means today's country, team or film."""
    reading, words = evidence.reading, evidence.reading.words
    digits = words.characters[words.starts[reading.year, None] + np.arange(4)].astype(np.int64) - ord("0")
    years = digits @ [1000, 100, 10, 1]
    sums, counts = (
        np.bincount(reading.passages[reading.year], each * (years < 2100), reading.passages[-1] + 1)
        for each in (1950 - years, 1)
    )
    age = (sums / counts.clip(1) / 150).clip(0, 2)[evidence.passages]
    return {
        "age": age,
        "nation_in_past": age * evidence.options.has(Trait.NATION),
        "modern_in_past": age * (evidence.team | evidence.options.has(Trait.WORK)),
    }


def of_sport(evidence: Evidence) -> Features:
    """In "Leeds beat Hull", neither is a city."""
    reading, first, last = evidence.reading, evidence.first, evidence.last
    sport = np.minimum(np.bincount(reading.passages, reading.has(Role.SPORT)) / 3, 1)[evidence.passages]
    score = reading.number & (reading.sizes < 3) & after(reading.number & (reading.gaps == HYPHEN))
    cued = reading.follows(Role.BEFORE_TEAM)[first]
    cued |= after((reading.has(Role.AFTER_TEAM) | score) & reading.spaced)[last - 1]
    located = reading.follows(Role.LOCATIVE)[first]
    listed = (reading.words.gaps[first] == COMMA | SPACE) & before(reading.named)[first]
    nation, town = (
        evidence.place & evidence.options.has(Trait.NATION),
        evidence.place & ~evidence.options.has(Trait.NATION),
    )
    return {
        "town_in_sport": sport * (town & ~located & ~listed),
        "town_as_team": sport * (town & cued),
        "nation_as_team": sport * (nation & cued),
        "team_in_sport": sport * evidence.team,
        "team_out_of_sport": (1 - sport) * (evidence.team & (evidence.kind != Kind.LABEL)),
        "team_cued": evidence.team & cued,
        "team_as_place": evidence.team & located,
    }


def of_qualifier(evidence: Evidence) -> Features:
    """Whether the entity lies in the place that follows it, as in "Paris, Texas"."""
    spans, words = evidence.spans, evidence.reading.words
    following = after(spans.first)
    qualified = (following == spans.last) & (words.gaps[spans.last] == COMMA | SPACE) & (spans.whole == spans.last)
    asked = qualified[evidence.of]
    places = np.sort(pair(evidence.of, evidence.keys))
    rows = np.flatnonzero(asked[evidence.owners])
    small = (evidence.neighbours["uses"][rows] < 200) & (evidence.options.entities["facts"][evidence.owners[rows]] < 20)
    steps, further = evidence.index.neighbours(np.where(small, evidence.values[rows], -1))
    owners, values = (
        np.append(evidence.owners[rows], evidence.owners[rows][steps]),
        np.append(evidence.values[rows], further),
    )
    inside = np.bincount(owners, find(places, pair(evidence.of[owners] + 1, values)) >= 0, len(evidence.of)) > 0
    last_words = short(words.hashes[after(spans.last) - 1])[evidence.of]
    inside |= asked & (evidence.options.entities["words"] == last_words[:, None]).any(axis=1)

    nations = np.bincount(evidence.of, evidence.options.has(Trait.NATION) & ~evidence.demonym, len(spans.first))
    regions = evidence.index.qualifiers[evidence.hashes]
    joining = np.append(evidence.reading.stop & (words.gaps[1:] & NEWLINE == 0), False)
    in_list = joining[after(spans.last)] & (after(following) == after(spans.last) + 1)
    as_region = before(qualified & ~in_list) & (regions >= 5) & (regions > 4 * before(regions))
    in_list |= before(qualified)
    region = (after(regions) >= 5) & (after(regions) > 4 * regions) & (nations == 0) & ~in_list
    outside = asked & ~inside & region[evidence.of] & ~evidence.person & ~evidence.demonym
    country = (after(nations) > 0)[evidence.of]
    placed = evidence.options.has(Trait.DESCRIBED) | evidence.options.entities["words"].any(axis=1)
    return {
        "as_region": as_region[evidence.of] & (evidence.kind == Kind.LABEL) & ~evidence.person,
        "inside": inside,
        "unplaced": outside & ~placed,
        "outside": outside & placed & ~country,
        "outside_fame": (outside & placed & ~country) * evidence.fame,
        "outside_country": outside & placed & country,
    }


def of_rivals(evidence: Evidence) -> Features:
    """How the entity stands among the other bearers of the name, and what sort of name that is."""
    reading, first, last, of = evidence.reading, evidence.first, evidence.last, evidence.of
    whole = ~evidence.fragment & (evidence.kind != Kind.ECHO)
    renown = np.exp(evidence.fame)
    article = reading.follows(Role.ARTICLE)
    titled = before(reading.has(Role.TITLE) & reading.capital) & ~reading.opening
    possessive = after((reading.gaps == APOSTROPHE) & (reading.sizes == 1))
    single, entities = last - first == 1, evidence.options.entities
    return {
        "behind": largest(of, evidence.fame) - evidence.fame,
        "behind_whole": (largest(of, evidence.fame * whole) - evidence.fame * whole) * (largest(of, whole) > 0),
        "behind_label": largest(of, evidence.fame * (evidence.kind == Kind.LABEL)) * (evidence.kind != Kind.LABEL),
        "junior": (largest(of, evidence.seniority - 9 * ~whole) - evidence.seniority).clip(0) * whole,
        "share_of_fame": renown / np.bincount(of, renown)[of],
        "bearers": np.log(np.bincount(of)[of]),
        "fragment_fame": evidence.fragment * evidence.fame,
        "echo_fame": (evidence.kind == Kind.ECHO) * evidence.fame,
        "forenames": np.log1p(reading.forenames[first]),
        "surnames": np.log1p(evidence.index.surnames[reading.words.hashes[last - 1]]),
        "seen_lower": np.log1p(reading.lower_counts[last - 1]) / 2,
        "seen_capital": np.log1p(reading.capital_counts[last - 1]) / 2,
        "silent_case": ~reading.telling[first],
        "letters": np.log(reading.words.ends[last - 1] - reading.words.starts[first]),
        "after_the": article[first],
        "the_fragment": article[first] & evidence.fragment & ~evidence.person,
        "after_title": titled[first],
        "titled_person": titled[first] & evidence.person,
        "possessive": possessive[last - 1],
        "before_noun": evidence.noun_follows[last - 1],
        "after_locative": reading.follows(Role.LOCATIVE)[first],
        "is_person": evidence.person,
        "is_team": evidence.team,
        "is_party": evidence.party,
        "is_class": evidence.options.has(Trait.CLASS),
        "is_common": evidence.options.has(Trait.COMMON),
        "typed": entities["type"] >= 0,
        "repeated": np.log(np.bincount(evidence.senses)[evidence.senses]),
        "text_length": np.log(np.diff(reading.words.bounds)[evidence.texts].clip(5, 400) / 80),
        "single_team": single & evidence.team,
    }
