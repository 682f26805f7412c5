"""Evidence that a name stands for something else than its bearer in the graph: a longer title, a namesake, a team."""

import numpy as np

from kgtoolkit.kg.arrays import find
from kgtoolkit.linking.arrays import Array, pair
from kgtoolkit.linking.features import Evidence, Features
from kgtoolkit.linking.indexing import Kind, Trait
from kgtoolkit.linking.language import Role
from kgtoolkit.linking.reading import after, before
from kgtoolkit.linking.words import APOSTROPHE, BRACKET, COMMA, HYPHEN, QUOTE, SPACE, short, within

_BRIEF = 20  # words


def of_phrase(evidence: Evidence) -> Features:
    """What stands beside the name, and whether it may be a piece of a longer one."""
    reading, options, first, last = evidence.reading, evidence.options, evidence.first, evidence.last
    gaps, single, demonym = reading.words.gaps, last - first == 1, evidence.kind == Kind.DEMONYM
    person, work = options.has(Trait.PERSON), options.has(Trait.WORK)
    ordinary = single & reading.common[first] & ~reading.acronym[first] & ~demonym
    capital = reading.capital & reading.telling
    # "Walk of Fame", "Jimmy's Head", "Three Men and a Baby".
    small = reading.stop & (reading.spaced | (reading.gaps == APOSTROPHE))
    led = before(small & (before(capital) | before(small & before(capital)))) & reading.spaced
    leads = after(small & after(capital & reading.spaced))
    tied = reading.gaps == HYPHEN
    hyphened = (tied & before(reading.capital))[first] | after(tied & (reading.capital | reading.number))[last - 1]
    article = (before(reading.has(Role.ARTICLE)) & reading.spaced)[first]
    quoted = ((gaps[first] | gaps[last]) & QUOTE > 0) & ~demonym
    dated = after(reading.number & (reading.sizes == 4) & (reading.gaps == SPACE | BRACKET))[last - 1]
    code = single & reading.acronym[first] & (evidence.kind != Kind.LABEL)
    located = (before(reading.has(Role.LOCATIVE)) & reading.spaced)[first]
    alias = single & (evidence.kind == Kind.ALIAS)
    unlike_label = alias & (options.entities["head"] != short(reading.words.hashes[first]))
    obscurity = (4 - evidence.fame).clip(0, 3) * evidence.openness
    return {
        "ordinary_piece": ordinary & (led[first] | leads[last - 1]),
        "ordinary_alias": ordinary & (evidence.kind != Kind.LABEL) & ~person,
        "ordinary_person": ordinary & person,
        "ordinary_attribute": ordinary & evidence.noun_follows[last - 1],
        "piece": single * (led[first] & ~reading.has(Role.LOCATIVE)[first - 1]) * obscurity,
        "hyphened": hyphened & ~demonym,
        "numbered": after(reading.number & reading.spaced & (reading.sizes < 4))[last - 1] & ~demonym,
        "the_person": article & person,
        "the_town": article & evidence.place & ~options.has(Trait.NATION) & ~evidence.noun_follows[last - 1],
        "quoted_person_or_place": quoted & (person | evidence.place),
        "dated_work": dated & work,
        "dated_person_or_place": dated & single & (person | evidence.place),
        "place_code": code & evidence.place & (options.entities["uses"] < 1000),
        "person_code": code & person,
        "single_undescribed": single & ~options.has(Trait.DESCRIBED) & ~demonym,
        "single_obscure": single * obscurity,
        "place": evidence.place,
        "located_place": located & evidence.place,
        "located_person": located & person,
        "party_in_politics": evidence.party
        * single
        * (reading.in_sentence(reading.has(Role.POLITICS)) > 0)[first]
        * reading.telling[first]
        * evidence.uses.clip(0, 5),
        "nickname": unlike_label & person,
        "odd_alias": unlike_label & ~person & ~code,
        "honour": single
        & (reading.has(Role.HONOUR | Role.SUFFIX) | reading.acronym & before(reading.has(Role.HONOUR)))[first]
        & (gaps[first] & COMMA > 0),
        "ordinary_work": work & ~dated & (within(~reading.common, first, last) == 0),
        "the_opening": reading.has(Role.ARTICLE)[first] & ~reading.capital[last - 1],
        "ends_small": reading.stop[last - 1] & ~reading.capital[last - 1],
        "elided_obscure": (evidence.kind == Kind.ELIDED) * obscurity,
    }


def of_text(evidence: Evidence) -> Features:
    """What the rest of the text says: how many of its names the graph lacks, and whether this is a part of one."""
    reading, spans, words = evidence.reading, evidence.spans, evidence.reading.words
    passages, texts = reading.passages[spans.first], words.owners[spans.first]
    long = (spans.last - spans.first > 1) & reading.capital[spans.first]
    strange = long & (np.bincount(evidence.of, minlength=len(long)) == 0)
    unknown = (np.bincount(passages, strange) + 0.5) / (np.bincount(passages, long) + 2)
    single = (evidence.last - evidence.first == 1) & (evidence.kind != Kind.DEMONYM)
    codes = pair(texts[evidence.of], short(words.hashes[evidence.first]))

    def among(places: Array) -> Array:
        return single & (find(np.sort(pair(texts, short(words.hashes[places]))[strange]), codes) >= 0)

    person, opens = evidence.options.has(Trait.PERSON), among(spans.first)
    # A sentence on its own has no room to introduce an obscure namesake.
    brief = (
        (np.diff(words.bounds) <= _BRIEF)[texts[evidence.of]]
        & single
        & (reading.telling | ~reading.common)[evidence.first]
    )
    return {
        "brief": brief,
        "brief_fame": brief * (evidence.fame - 2).clip(0, 4),
        "among_strangers": unknown[evidence.passages] * (6 - evidence.fame).clip(0, 4) * single * evidence.openness,
        "person_among_strangers": unknown[evidence.passages] * (single & person),
        "opens_stranger": opens & ~evidence.place,
        "place_opens_stranger": opens & evidence.place & ~evidence.options.has(Trait.NATION),
        "ends_stranger": among(spans.last - 1) & ~evidence.place,
    }


def of_sport(evidence: Evidence) -> Features:
    """In "Leeds beat Hull", neither is a city."""
    reading, first, last = evidence.reading, evidence.first, evidence.last
    sport = np.minimum(np.bincount(reading.passages, reading.has(Role.SPORT)) / 3, 1)[evidence.passages]
    score = reading.number & (reading.sizes < 3) & after(reading.number & (reading.gaps == HYPHEN))
    cued = (before(reading.has(Role.BEFORE_TEAM)) & reading.spaced)[first]
    cued |= after((reading.has(Role.AFTER_TEAM) | score) & reading.spaced)[last - 1]
    located = (before(reading.has(Role.LOCATIVE)) & reading.spaced)[first]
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
