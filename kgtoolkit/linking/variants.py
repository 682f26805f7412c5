"""Candidates for spans that spell no name in the index, but may be a longer or a derived form of one."""

import numpy as np

from kgtoolkit.kg.arrays import expand
from kgtoolkit.linking.arrays import Array, pair
from kgtoolkit.linking.index import NameIndex
from kgtoolkit.linking.language import Role
from kgtoolkit.linking.matching import Options, places
from kgtoolkit.linking.reading import Reading
from kgtoolkit.linking.records import Kind, Trait, fame
from kgtoolkit.linking.words import UPPER, chain_hashes, name_hashes, short, within

_BIOGRAPHY = 20  # words; a shorter text has too little to tell relatives apart by


def _options(spans: Array, names: Array, entities: Array, kept: Array) -> Options:
    return Options(spans, names, entities, np.zeros(len(names), bool)).take(kept, spans[kept])


def padded(reading: Reading, index: NameIndex, spans: Array, first: Array, last: Array) -> Options:
    """Things whose names are these spans but for an "Inc", or for a "River" that their description has too."""
    long = last - first > 1
    spans, first, last = spans[long], first[long], last[long]
    trailing = reading.has(Role.LEGAL_FORM | Role.GENERIC)[last - 1]
    spare = np.where(trailing, last - 1, first)
    start = np.where(trailing, first, first + 1 + reading.has(Role.CONNECTOR)[first + 1])
    asked = np.flatnonzero(trailing | reading.has(Role.GENERIC)[first])
    found, names = index.bearers(reading.words.span_hashes(start[asked], (last - trailing)[asked]))
    spans, spare, entities = spans[asked][found], spare[asked][found], index.entities(names["key"])
    described = np.column_stack([entities["words"][:, :2], index.entities(entities["type"])["head"]])
    fits = (described == short(reading.words.hashes[spare])[:, None]).any(axis=1)
    fits |= (entities["traits"] & Trait.DESCRIBED.value == 0) & (names["kind"] == Kind.LABEL) & (entities["type"] < 0)
    fits |= reading.has(Role.LEGAL_FORM)[spare] & (entities["traits"] & Trait.NATION.value == 0)
    fits &= (entities["traits"] & (Trait.PERSON | Trait.COMMON) == 0) & (names["kind"] <= Kind.CLIPPED)
    names["kind"], names["tail"] = Kind.PADDED, 0
    return _options(spans, names, entities, np.flatnonzero(fits))


def plural(reading: Reading, index: NameIndex, spans: Array, first: Array, last: Array) -> Options:
    """Things whose names are these spans in the other number: "Grammys", "Academy Award"."""
    asked = np.flatnonzero((last - first > 1) | (reading.words.characters[reading.words.ends[first] - 1] == ord("s")))
    asked = asked[
        (last - first > 1)[asked]
        | (reading.forenames[first[asked]] + index.surnames[reading.words.hashes[first[asked]]] == 0)
    ]
    written = map(reading.words.spelling, first[asked].tolist(), last[asked].tolist())
    found, names = index.bearers(name_hashes([name[:-1] if name[-1] == "s" else f"{name}s" for name in written]))
    entities = index.entities(names["key"])
    fits = (entities["traits"] & (Trait.PERSON | Trait.COMMON | Trait.WORK) == 0) & (names["kind"] <= Kind.OPENING)
    fits &= ((last - first)[asked][found] > 1) | (entities["uses"] >= 5)
    names["kind"], names["tail"] = Kind.PADDED, 0
    return _options(
        spans[asked][found], names, entities, np.flatnonzero(fits & (entities["traits"] & Trait.WIKIDATA.value > 0))
    )


def derived(reading: Reading, index: NameIndex, spans: Array, first: Array, last: Array) -> Options:
    """Well-known things that these spans are regular adjectives of: "Bavarian", "Bostonians", "Methodist"."""
    owners, sources = [], []
    asked = (last - first <= 2) & (reading.sizes[last - 1] >= 5)
    for span, start, end in zip(spans[asked].tolist(), first[asked].tolist(), last[asked].tolist(), strict=True):
        found = index.language.sources(reading.words.spelling(start, end))
        sources += found
        owners += [span] * len(found)
    rows, names = places(index, name_hashes(sources))
    spans, entities = np.array(owners, np.int64)[rows], index.entities(names["key"])
    kept = np.flatnonzero(entities["uses"] >= min(1, index.size // 5000))
    names["kind"] = Kind.DERIVED
    return _options(spans, names, entities, kept[np.lexsort((-fame(entities[kept]), spans[kept]))])


def elided(reading: Reading, index: NameIndex, spans: Array, first: Array, last: Array) -> Options:
    """People whose names are these spans with some words left out: "David Lawrence Geffen" is David Geffen."""
    last = last - reading.has(Role.SUFFIX)[last - 1]
    long = (last - first >= 3) & (last - first <= 8)
    spans, first, last = spans[long], first[long], last[long]
    hashes = reading.words.hashes
    owners, middles = expand(first + 1, last - 1)
    given, middle, family = hashes[first[owners]], hashes[middles], hashes[last[owners] - 1]
    shorter = [
        chain_hashes(given, family),
        chain_hashes(middle, family),
        chain_hashes(given, middle),
        chain_hashes(given, middle, family),
    ]
    found, names = index.bearers(np.concatenate(shorter))
    variants, rows = np.divmod(found, max(len(owners), 1))
    owners, entities = owners[rows], index.entities(names["key"])
    kept = (entities["traits"] & Trait.PERSON.value > 0) & (names["kind"] <= Kind.CLIPPED)
    # "John Smith Academy" is not John Smith, nor "Republican John Smith" a longer name of his.
    ordinary = reading.lower_counts > reading.capital_counts / 4
    kept &= ~((variants == 1) & (ordinary | reading.no_forename)[first[owners]]) & ~(
        (variants == 2) & ordinary[last[owners] - 1]
    )
    names["kind"] = Kind.ELIDED
    return _options(spans[owners], names, entities, np.flatnonzero(kept))


def formal(reading: Reading, index: NameIndex, spans: Array, first: Array, last: Array) -> Options:
    """People who go by the first word alone, or by the last with a pet name, of a long name that opens a text."""
    words = reading.words
    texts = words.owners[first]
    asked = (first - words.bounds[texts] <= 1) & (last - first >= 3) & (np.diff(words.bounds)[texts] > _BIOGRAPHY)
    spans, first, last = spans[asked], first[asked], last[asked]
    last = last - reading.has(Role.SUFFIX)[last - 1]
    found, names = index.bearers(np.append(words.hashes[first], words.hashes[last - 1]))
    entities = index.entities(names["key"])
    kept = (entities["traits"] & Trait.PERSON.value > 0) & (names["kind"] <= Kind.SURNAME)
    kept &= (found >= len(spans)) | (names["kind"] == Kind.LABEL)
    # A forename that comes from none of these is a relative's or a stranger's.
    rows, given = expand(np.tile(first, 2)[found], np.tile(last, 2)[found] - 1)
    alike = words.first_letters(given).astype(np.uint32) == entities["initial"][rows]
    alike |= np.isin(pair(short(words.hashes[given]), entities["label"][rows, 0]), index.language.pet_names)
    kept &= (names["kind"] != Kind.SURNAME) | (np.bincount(rows, alike, len(kept)) > 0)
    names["kind"], names["tail"] = Kind.FORMAL, 0
    return _options(np.tile(spans, 2)[found], names, entities, np.flatnonzero(kept))


def respelt(reading: Reading, index: NameIndex, spans: Array, first: Array, last: Array) -> Options:
    """Names that these spans spell another way: "U.N." for "UN", and "St. Thomas" for "Saint Thomas"."""
    words, long = reading.words, last - first > 1
    dotted = long & (within(reading.sizes > 1, first, last) == 0)
    others = index.language.respellings(list(map(words.spelling, first[long].tolist(), last[long].tolist())))
    initials = words.initials_hashes(first[dotted], last[dotted], reading.capital)
    found, names = index.bearers(np.append(initials, name_hashes([name for _, name in others])))
    names["tail"] = 0
    spans = np.append(spans[dotted], spans[long][[number for number, _ in others]])[found]
    return _options(spans, names, index.entities(names["key"]), np.flatnonzero(names["flags"] & UPPER > 0))


GUESSES = (elided, derived, padded, plural, formal, respelt)
