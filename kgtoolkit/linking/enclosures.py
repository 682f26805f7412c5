"""Evidence that a name is only a part of a longer name or title, which the graph lacks."""

import numpy as np

from kgtoolkit.linking.arrays import Array
from kgtoolkit.linking.features import Evidence, Features
from kgtoolkit.linking.language import Role
from kgtoolkit.linking.reading import after, before
from kgtoolkit.linking.records import Kind, Trait
from kgtoolkit.linking.words import APOSTROPHE, BRACKET, COMMA, HYPHEN, NEWLINE, QUOTE, SPACE, short, within


def of_phrase(evidence: Evidence) -> Features:
    """What stands beside the name, and whether it may be a piece of a longer one."""
    reading, options, first, last = evidence.reading, evidence.options, evidence.first, evidence.last
    gaps, single, demonym = reading.words.gaps, last - first == 1, evidence.demonym
    person, work = evidence.person, options.has(Trait.WORK)
    ordinary = single & reading.common[first] & ~reading.acronym[first] & ~demonym
    capital = reading.stressed
    # "Walk of Fame", "Jimmy's Head", "Three Men and a Baby".
    small = reading.stop & (reading.spaced | (reading.gaps == APOSTROPHE))
    led = before(small & (before(capital) | before(small & before(capital)))) & reading.spaced
    leads = after(small & after(capital & reading.spaced))
    tied = reading.gaps == HYPHEN
    hyphened = (tied & before(reading.capital))[first] | after(tied & (reading.capital | reading.number))[last - 1]
    article = reading.follows(Role.ARTICLE)[first]
    quoted = ((gaps[first] | gaps[last]) & QUOTE > 0) & ~demonym
    dated = after(reading.year & (reading.gaps == SPACE | BRACKET))[last - 1]
    code = single & reading.acronym[first] & (evidence.kind != Kind.LABEL)
    located = reading.follows(Role.LOCATIVE)[first]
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


def of_pieces(evidence: Evidence) -> Features:
    """Whether a name stands for itself in a run of capitals: in "Republican Abraham Lincoln", not "Bank of Texas"."""
    reading, spans, first, last = evidence.reading, evidence.spans, evidence.first, evidence.last
    start, end, piece = spans.start[evidence.of], spans.end[evidence.of], evidence.piece
    led, leads = start < first, last < end
    following, words = np.minimum(last, end - 1), reading.words
    lowness = np.log((reading.lower_counts + 0.5) / (reading.capital_counts + 0.5)).clip(-4, 4) / 2
    spellings = words.span_hashes(spans.start, spans.end) ^ words.owners[spans.start].astype(np.uint64)
    runs = np.unique(spellings, return_inverse=True)[1]
    people = np.bincount(evidence.of, evidence.person, len(runs)) > 0
    connector = reading.has(Role.CONNECTOR | Role.ARTICLE)
    personal = leads * np.log1p(reading.forenames[following]) * (end - last > 1)
    return {
        "in_run": piece,
        "opens_run": piece & ~led,
        "closes_run": piece & ~leads,
        "rest_of_run": np.log1p(end - start - last + first),
        "long_piece": piece & (last - first > 1),
        "demonym_piece": leads & evidence.demonym,
        "party_piece": leads & evidence.party,
        "person_piece": piece & evidence.person,
        "nation_piece": piece & evidence.options.has(Trait.NATION) & ~evidence.demonym,
        "piece_after_of": led & connector[first - 1],
        "piece_before_of": leads & connector[following],
        "piece_after_plain_word": led * lowness[np.maximum(first - 1 - connector[first - 1], start)],
        "piece_before_plain_word": leads * lowness[following],
        "run_opens_plainly": led * lowness[start],
        "run_closes_plainly": leads * lowness[end - 1],
        "piece_after_forename": led * np.log1p(reading.forenames[start]) / 2,
        "piece_before_forename": personal / 2,
        "piece_before_person": leads & after(people)[evidence.of],
        "piece_before_title": leads & (within(reading.has(Role.TITLE), following, end) > 0),
        "piece_after_title": led & reading.has(Role.TITLE)[first - 1],
        "piece_before_generic": leads & reading.has(Role.GENERIC | Role.LEGAL_FORM)[end - 1],
        "piece_before_number": leads & reading.number[following],
        "piece_by_mark": (led & ~reading.spaced[first]) | (leads & ~reading.spaced[following]),
        "piece_after_acronym": led & reading.acronym[first - 1],
        "the_run": piece & reading.follows(Role.ARTICLE)[start],
        "a_run": piece & reading.follows(Role.INDEFINITE)[start],
        "run_opens_text": piece & (start - words.bounds[evidence.texts] <= 1),
        "run_repeats": piece & (np.bincount(runs, spans.first == spans.start)[runs] > 1)[evidence.of],
        "run_in_headline": piece & reading.headline[first],
    }


def of_titles(evidence: Evidence) -> Features:
    """Whether the name is inside a title that has small words too: "Night Train to Paris", "1983 Leeds by-election"."""
    reading, spans, words = evidence.reading, evidence.spans, evidence.reading.words
    first, last, texts = spans.start, spans.end, words.owners[spans.start]
    low, high = words.bounds[texts], words.bounds[texts + 1]

    def recurs(start: Array, end: Array) -> Array:
        """Whether a name's every mention, and it has several, has these words with it."""
        hashes = words.span_hashes(np.maximum(start, low), np.minimum(end, high)), words.span_hashes(first, last)
        wide, bare = (np.unique(each ^ texts.astype(np.uint64), return_inverse=True)[1] for each in hashes)
        return (np.bincount(wide)[wide] - 1) / np.bincount(bare)[bare] * (start >= low) * (end <= high)

    def stretches(cuts: int) -> tuple[Array, Array]:
        """Between the nearest such marks on each side of each name."""
        marks = np.flatnonzero(words.gaps & cuts)
        return marks[marks.searchsorted(first, side="right") - 1], marks[marks.searchsorted(last)]

    start, end = stretches(QUOTE | NEWLINE)
    quoted = (words.gaps[start] & words.gaps[end] & QUOTE > 0) & (end - start > last - first)
    lower = ~reading.capital & ~reading.stop & ~reading.number
    line, line_end = stretches(NEWLINE)
    heading = (line == low) & (line_end < high) & (line_end - line <= 12)
    year = reading.year
    goes_on = words.gaps[:-1] & NEWLINE == 0
    conjunction = reading.has(Role.CONJUNCTION) & goes_on & after(goes_on)
    features = {
        "in_quoted_title": quoted & (within(lower, start, end) == 0),
        "in_heading": heading & (line_end - line > last - first),
        "is_heading": heading & (line_end - line == last - first),
        "recurs_with_left": recurs(first - 2, last),
        "recurs_with_right": recurs(first, last + 2),
        "after_year": (before(year | before(year) & reading.number & goes_on) & reading.spaced)[first],
        "before_and": after(conjunction & after(reading.named))[last - 1],
        "after_and": before(conjunction & before(reading.named))[first],
    }
    return {name: values[evidence.of] for name, values in features.items()}
