"""Short forms of a name that stands in full elsewhere in the same text: surnames, first or last words, acronyms."""

from collections.abc import Iterator
from enum import IntEnum

import numpy as np
from msgspec import Struct

from kgtoolkit.kg.arrays import expand
from kgtoolkit.linking.arrays import Array, find_all, pair
from kgtoolkit.linking.language import Role
from kgtoolkit.linking.matching import Options
from kgtoolkit.linking.reading import Reading
from kgtoolkit.linking.records import Kind, is_fragment
from kgtoolkit.linking.spans import Spans
from kgtoolkit.linking.words import chain_hashes

_LONGEST = 8  # words


class Way(IntEnum):
    ENDING = 0  # "Dylan" after "Bob Dylan"
    BEGINNING = 1  # "Hestry" after "Hestry Audio"
    MIDDLE = 2
    ACRONYM = 3
    REPEAT = 4  # the very words of a given link


class References(Struct, frozen=True):
    """For each way, a span refers to the latest full name before it, and to the first in its text."""

    spans: Array
    sources: Array
    ways: Array
    latest: Array


def _short_forms(reading: Reading, spans: Spans, given: Array) -> Iterator[tuple[Way, Array, Array]]:
    """(way, spans, the hash of a short form of each)."""
    words, sizes = reading.words, spans.last - spans.first
    yield Way.REPEAT, given, words.span_hashes(spans.first[given], spans.last[given])
    # A name in pieces is stood for by its first piece, or by its last for its ending.
    runs = np.flatnonzero((spans.first == spans.start) & (spans.last < spans.end))
    long = np.flatnonzero((sizes > 1) & (sizes <= _LONGEST) & reading.capital[spans.first])
    first, last = np.append(spans.first[long], spans.start[runs]), np.append(spans.last[long], spans.end[runs])
    closers = np.append(long, spans.first.searchsorted(spans.end[runs]) - 1)
    long = np.append(long, runs)
    for counted in (reading.capital & ~reading.has(Role.ARTICLE), ~reading.number):
        yield Way.ACRONYM, long, words.initials_hashes(first, last, counted)
    last = last - (reading.has(Role.SUFFIX)[last - 1] & (last - first > 2))
    owners, cuts = expand(first + 1, last)
    yield Way.ENDING, closers[owners], words.span_hashes(cuts, last[owners])
    yield Way.BEGINNING, long[owners], words.span_hashes(first[owners], cuts)
    owners, middles = expand(first + 1, last - 1)
    yield Way.MIDDLE, long[owners], words.hashes[middles]
    longer = last - first > 2
    yield Way.ENDING, closers[longer], chain_hashes(words.hashes[first[longer]], words.hashes[last[longer] - 1])


def find_references(reading: Reading, spans: Spans, given: Array) -> References:
    """`given` are the numbers of the spans whose entity is settled."""
    forms = list(_short_forms(reading, spans, given))
    ways = np.concatenate([np.full(len(sources), way) for way, sources, _ in forms])
    sources, hashes = (np.concatenate([form[column] for form in forms]) for column in (1, 2))
    texts = reading.words.owners[spans.first].astype(np.uint64)
    own = reading.words.span_hashes(spans.first, spans.last) ^ texts
    spellings = np.unique(np.append(own, hashes ^ texts[sources]), return_inverse=True)[1]
    offers = np.sort(pair(spellings[len(own) :] * len(Way) + ways, sources))

    askers, ways = np.divmod(np.arange(len(own) * len(Way)), len(Way))
    start = spans.first[askers]
    asked = np.where(ways == Way.ACRONYM, reading.acronym[start], reading.capital[start] | reading.sloppy[start])
    asked = (asked | (ways == Way.REPEAT)) & (spans.end - spans.start == spans.last - spans.first)[askers]
    groups = spellings[askers] * len(Way) + ways
    low, here, high = (offers.searchsorted(code) for code in (groups << 32, pair(groups, askers), (groups + 1) << 32))
    before = np.flatnonzero(asked & (here > low))
    earliest = np.flatnonzero(asked & (high > low) & (here != low + 1))
    rows, places = np.append(before, earliest), np.append(here[before] - 1, low[earliest])
    return References(askers[rows], offers[places] & 0xFFFFFFFF, ways[rows], np.arange(len(rows)) < len(before))


def echoes(spans: Spans, references: References) -> Options:
    """The options of each full name, as options of its short forms."""
    options, sources = spans.options, references.sources
    rows, places = find_all(options.spans, sources)
    kinds = options.names["kind"][places]
    whole = ~options.concept[places] & (kinds != Kind.DEMONYM) & ~is_fragment(kinds)
    whole &= (spans.last - spans.first > 1)[sources[rows]] | (references.ways[rows] == Way.REPEAT)
    found = options.take(places[whole], references.spans[rows[whole]])
    found.names["kind"] = Kind.ECHO
    found.names["tail"] *= references.ways[rows[whole]] == Way.REPEAT
    return found
