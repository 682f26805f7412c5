"""Every span of a batch that spells a name in the index, with the entities that it could mean."""

import numpy as np
from msgspec import Struct

from kgtoolkit.kg.arrays import borders, expand, find
from kgtoolkit.linking.arrays import Array, pair
from kgtoolkit.linking.index import NameIndex
from kgtoolkit.linking.language import Role
from kgtoolkit.linking.lessons import Lessons
from kgtoolkit.linking.reading import Reading
from kgtoolkit.linking.records import LONGEST_NAME, NAME, Kind, Trait, fame, is_fragment
from kgtoolkit.linking.words import (
    BRACKET,
    BREAK,
    COMMA,
    DIGIT,
    HYPHEN,
    LOWER,
    OTHER,
    PERIOD,
    QUOTE,
    SPACE,
    UPPER,
    within,
)

SIGNS = (ord("+"), ord("#"))  # at the end of a name, they are part of it
_OFTEN = 3  # uses as a value that make an entity more than a stray record
_EVERYDAY = 150  # occurrences in lower case that make a word no name, even in a user's own graph


class Options(Struct, frozen=True):
    """Candidate entities, ordered by the span that they are candidates for."""

    spans: Array
    names: Array  # `NAME` rows
    entities: Array  # `ENTITY` rows
    concept: Array  # as a common noun

    def take(self, positions: Array, spans: Array) -> "Options":
        return Options(spans, self.names.take(positions), self.entities.take(positions), self.concept[positions])

    def has(self, trait: int) -> Array:
        return self.entities["traits"] & int(trait) > 0

    def __add__(self, other: "Options") -> "Options":
        """Where both have an entity for a span, the first option stays."""
        spans = np.append(self.spans, other.spans)
        both = Options(spans, *(np.append(getattr(self, f), getattr(other, f)) for f in self.__struct_fields__[1:]))
        order = np.sort(np.unique(pair(spans, both.names["key"]), return_index=True)[1])
        order = order[spans[order].argsort(kind="stable")]
        return both.take(order, spans[order])


def match(reading: Reading, index: NameIndex, lessons: Lessons) -> tuple[Array, Array, Options]:
    """The first and last words of spans, and their options. A span may have none."""
    words = reading.words
    reach = np.where(lessons.openers[words.hashes] > 0, LONGEST_NAME // 2, 2 * reading.capital)  # two for a demonym
    reach = np.maximum(reach, index.reach(words.hashes))
    numbers = np.arange(len(words))
    first, last = expand(numbers + 1, np.minimum(numbers + reach, words.bounds[words.owners + 1]) + 1)
    empty = (reading.stop & ~reading.stressed) | reading.month | reading.number
    empty |= reading.has(Role.CALENDAR) & ~reading.joined
    kept = within(~empty, first, last) > 0
    signed = np.isin(words.characters[words.ends], SIGNS)
    kept &= ~(reading.stop & ~reading.capital)[first] & ((last - first > 1) | ((reading.sizes > 1) | signed)[first])
    first, last = first[kept], last[kept]
    hashes = words.span_hashes(first, last)
    spans, names = index.bearers(hashes)
    # Only the end of a run of capitalised words may be a fragment of a name.
    kept = ~is_fragment(names["kind"]) | ~np.append(reading.joined, False)[last[spans]]
    spans, names = spans[kept], names[kept]
    spans, names = _merged(
        (spans, names), _demonyms(index, hashes, spans, names), _taught(lessons, hashes, spans, names)
    )
    used, spans = np.unique(spans, return_inverse=True)
    first, last = first[used], last[used]
    options = Options(spans, names, index.entities(names["key"]), np.zeros(len(spans), bool))
    return first, last, _plausible(reading, first, last, options)


def _merged(*parts: tuple[Array, Array]) -> tuple[Array, Array]:
    spans, names = (np.concatenate(column) for column in zip(*parts, strict=True))
    order = spans.argsort(kind="stable")
    return spans[order], names.take(order)


def places(index: NameIndex, hashes: Array) -> tuple[Array, Array]:
    """The best-known bearer of each name, unless it is a person, as the source of a demonym."""
    owners, names = index.bearers(hashes)
    entities = index.entities(names["key"])
    kept = np.flatnonzero((names["kind"] <= Kind.ALIAS) & (entities["traits"] & (Trait.PERSON | Trait.COMMON) == 0))
    kept = kept[np.lexsort((-fame(entities[kept]), owners[kept]))]
    kept = kept[borders(owners[kept])]
    names["kind"], names["tail"], names["flags"] = Kind.DEMONYM, 0, UPPER | LOWER | SPACE
    names["capitals"] = 1
    return owners[kept], names[kept]


def _demonyms(index: NameIndex, hashes: Array, spans: Array, names: Array) -> tuple[Array, Array]:
    """The language's own demonyms, where the graph states none."""
    rows = find(index.language.demonyms.codes, hashes)
    rows[spans[names["kind"] == Kind.DEMONYM]] = -1
    owners, sources = places(index, index.language.demonyms.rows[rows[rows >= 0]])
    return np.flatnonzero(rows >= 0)[owners], sources


def _taught(lessons: Lessons, hashes: Array, spans: Array, names: Array) -> tuple[Array, Array]:
    """The entities that links with these texts have led to, and that have no such name in the graph."""
    if not len(lessons.hashes):
        return spans[:0], names[:0]
    owners, anchors = lessons.targets(hashes)
    new = (anchors["key"] >= 0) & (find(np.sort(pair(spans, names["key"])), pair(owners, anchors["key"])) < 0)
    taught = np.zeros(new.sum(), NAME)
    taught["kind"] = Kind.TAUGHT
    for field in ("key", "flags", "capitals"):
        taught[field] = anchors[field][new]
    return owners[new], taught


def _plausible(reading: Reading, first: Array, last: Array, options: Options) -> Options:
    """The options whose punctuation and letter case the text can be a way of writing, once for each entity."""
    spans, names, uses = options.spans, options.names, options.entities["uses"]

    def count(values: Array) -> Array:
        return within(values, first, last)[spans]

    flags, size, kind = reading.words.span_flags(first, last)[spans], (last - first)[spans], names["kind"]
    start, end = first[spans], last[spans] - 1
    capitals, rare = count(reading.capital), count(~reading.common & ~reading.number)
    full_stop = count(reading.opening & (reading.gaps & PERIOD > 0) & (reading.gaps & SPACE > 0))
    full_stop -= reading.opening[start] & (reading.gaps[start] & PERIOD > 0) & (reading.gaps[start] & SPACE > 0)
    extra = flags & ~names["flags"].astype(np.int32)
    fits = (extra & (COMMA | BREAK | BRACKET | OTHER) == 0) & ((full_stop == 0) | (extra & PERIOD == 0))
    fits &= (extra & QUOTE == 0) | options.has(Trait.PERSON)
    dashed = (reading.gaps & HYPHEN > 0) & (reading.gaps & SPACE > 0)
    fits &= (extra & HYPHEN == 0) | (count(dashed) == dashed[start])
    fits &= (names["flags"] & BRACKET == 0) | ((flags & BRACKET > 0) & (kind == Kind.LABEL))
    fits &= (extra & HYPHEN == 0) | reading.capital[end] | ~reading.capital[start] | ~reading.common[end]
    fits &= (kind != Kind.TAUGHT) | (options.entities["head"] > 0)  # else it has left the graph since

    wikidata, lower_name = options.has(Trait.WIKIDATA), names["flags"] & (UPPER | LOWER) == LOWER
    everyday = count(reading.lower_counts < _EVERYDAY) == 0
    noun = np.where(wikidata, (rare == 0) | (uses >= 20) | (kind != Kind.LABEL), everyday & (size == 1))
    concept = options.has(Trait.COMMON) & (noun | options.has(Trait.CLASS)) & (kind != Kind.DEMONYM)
    concept &= lower_name | (names["flags"] & LOWER > 0) & (size > 1)
    term = (size > 1) & reading.stressed[start] & reading.capital[end]  # "Public Health"
    fits &= ~concept | ~wikidata | (uses >= np.where(kind == Kind.LABEL, ~term, 5 * _OFTEN))
    # A lower-case alias of something with a proper name is a code or a slip: "ga" for Gabon.
    fits &= ~lower_name | options.has(Trait.COMMON) | ~wikidata | (kind == Kind.TAUGHT) | ((rare > 0) & (size > 1))

    letters = reading.words.ends[end] - reading.words.starts[start]
    acronym = (names["flags"] & (UPPER | LOWER | DIGIT) == UPPER) & (flags & LOWER > 0)
    fits &= ~acronym | ((rare > 0) & (letters >= np.where(reading.sloppy[start], 2, 4)))
    # In another letter case, a name must have a word that is no ordinary word, or be known to all.
    adjectives = np.zeros(len(reading.words), bool)
    adjectives[start[(kind == Kind.DEMONYM) & (size == 1)]] = True
    distinctive = count(~reading.common & ~reading.number & ~(adjectives & reading.capital)) > 0
    plain_text = reading.sloppy[start] | ~wikidata
    known = (size > 1) & (kind <= Kind.ALIAS) & np.where(wikidata, plain_text & (uses >= 20), ~everyday | plain_text)
    recased = (capitals < names["capitals"]) & ~concept
    fragment = (kind >= Kind.OPENING) & (kind <= Kind.INITIALS)
    allowed = (distinctive | known) & ~reading.stop[end] & (letters >= 2)
    allowed &= (kind != Kind.FORENAME) & (kind != Kind.CLIPPED) & ~fragment
    fits &= ~fragment | (reading.named[start] & ~adjectives[start])
    fits &= (kind != Kind.INITIALS) | reading.acronym[start]
    allowed &= plain_text | (size > 1) | ((kind <= Kind.ALIAS) & (letters > 3) & (uses >= _OFTEN))
    fits &= ~recased | allowed
    # "The" is part of a name only where the label has it.
    fits &= ~(reading.has(Role.ARTICLE)[start] & ~reading.telling[start] & (kind != Kind.LABEL))
    # "French people" and "Italian town" start with a nationality, whatever else they are an alias of.
    language = reading.has(Role.AFTER_LANGUAGE)[end] & reading.spaced[end]
    fits &= ~(adjectives[start] & (size > 1) & ~reading.capital[end] & (kind != Kind.LABEL) & ~concept & ~language)
    # "A city in Japan" names Japan. Of such phrases, only the likes of "the province of Savona" are one name.
    worded = reading.common[start] & ~reading.stressed[start] & (count(reading.stop) > 0)
    place = recased & (kind == Kind.LABEL) & (uses >= _OFTEN) & ~reading.has(Role.TITLE)[start]
    opens_name = reading.capital[start] | (reading.sloppy[start] & recased)
    fits &= ~worded | lower_name | ((place | opens_name) & ~options.has(Trait.CLASS))

    # "Central London" is a name, but "central London" only holds one.
    led = reading.common[start] & ~reading.capital[start] & reading.capital[end] & ~reading.has(Role.PARTICLE)[start]
    fits &= ~(led & recased & wikidata & ~worded & ~reading.number[start])

    kept = np.flatnonzero(fits)
    codes = pair(spans[kept], names["key"][kept])
    order = np.lexsort(((flags ^ names["flags"])[kept] != 0, kind[kept], codes))
    kept = np.sort(kept[order[np.diff(codes[order], prepend=-1) != 0]])
    return Options(spans, names, options.entities, concept).take(kept, spans[kept])
