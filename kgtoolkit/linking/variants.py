"""Candidates for spans that spell no name in the index, but may be a longer or a derived form of one."""

import numpy as np

from kgtoolkit.linking.arrays import Array, borders, expand, pair
from kgtoolkit.linking.index import NameIndex
from kgtoolkit.linking.indexing import Kind, Trait, fame
from kgtoolkit.linking.language import Role
from kgtoolkit.linking.matching import Options, places
from kgtoolkit.linking.reading import Reading
from kgtoolkit.linking.words import chain_hashes, name_hashes, short


def _options(spans: Array, names: Array, entities: Array, kept: Array) -> Options:
    kept = kept[np.unique(pair(spans[kept], names["key"][kept]), return_index=True)[1]]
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
    fits = (entities["traits"] & (Trait.PERSON | Trait.COMMON | Trait.WORK) == 0) & (names["kind"] <= Kind.ALIAS)
    fits &= ((last - first)[asked][found] > 1) | (entities["uses"] >= 5)
    names["kind"], names["tail"] = Kind.PADDED, 0
    return _options(
        spans[asked][found], names, entities, np.flatnonzero(fits & (entities["traits"] & Trait.WIKIDATA.value > 0))
    )


def derived(reading: Reading, index: NameIndex, spans: Array, first: Array, last: Array) -> Options:
    """Well-known places that these spans are regular adjectives of: "Bavarian", "Bostonians"."""
    owners, sources = [], []
    for span, start, end in zip(spans.tolist(), first.tolist(), last.tolist(), strict=True):
        if (
            end - start <= 2
            and reading.sizes[end - 1] >= 5
            and (written := reading.words.spelling(start, end))[-1] in "nsei"
        ):
            for ending, replacements in index.language.endings.items():
                if written.endswith(ending):
                    sources += [written.removesuffix(ending) + replacement for replacement in replacements]
                    owners += [span] * len(replacements)
    found, names = places(index, name_hashes(sources))
    spans, entities = np.array(owners, np.int64)[found], index.entities(names["key"])
    kept = np.flatnonzero(entities["uses"] >= min(20, index.size // 5000))
    kept = kept[np.lexsort((-fame(entities[kept]), spans[kept]))]
    kept = kept[borders(spans[kept])]
    return _options(spans, names, entities, kept)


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
    kept = (entities["traits"] & Trait.PERSON.value > 0) & (names["kind"] <= Kind.TRIMMED)
    # "John Smith Academy" is not John Smith, nor "Former Bob Dylan" a longer name of his.
    ordinary = reading.lower_counts > reading.capital_counts / 4
    kept &= ~((variants == 1) & ordinary[first[owners]]) & ~((variants == 2) & ordinary[last[owners] - 1])
    names["kind"] = Kind.ELIDED
    return _options(spans[owners], names, entities, np.flatnonzero(kept))
