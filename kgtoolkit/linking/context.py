"""How well a kind of entity suits the words around a mention: "born in X", "X said", "X beat Y 2-1".

Words of the context and words that describe an entity have small vectors, fitted on public text. They name no
entity, so they serve any graph in their language.
"""

import numpy as np

from kgtoolkit.linking.arrays import Array, Table, borders, pair
from kgtoolkit.linking.language import Language
from kgtoolkit.linking.reading import Reading
from kgtoolkit.linking.records import Trait
from kgtoolkit.linking.words import HYPHEN, SPACE, short

SCALE = 48  # vectors are stored as bytes, in these units
DEMONYM = 1  # the one descriptor of a nationality adjective
_NAMED, _NUMBER, _NOTHING = 2, 3, 4


def cues(reading: Reading, first: Array, last: Array) -> Array:
    """(spans, 10): codes of the words and punctuation beside each span, each marked with its place."""
    words = reading.words
    codes = np.where(reading.number, _NUMBER, np.where(reading.named & ~reading.common, _NAMED, short(words.hashes)))
    places = np.stack([first - 1, first - 2, first - 3, last, last + 1, last + 2, last + 3], axis=1)
    inside = places.clip(0, len(words) - 1)
    present = (inside == places) & (reading.sentences[inside] == reading.sentences[first, None])
    beside = np.where(present, codes[inside], _NOTHING).astype(np.int64)
    left, right = words.gaps[first], np.where(present[:, 3], words.gaps[last], 0)
    left = np.where(present[:, 0], left, 0)
    # A word across punctuation says something else than a word across a space.
    beside[:, 0] ^= np.where(left & ~SPACE, 0x55555555, 0)
    beside[:, 3] ^= np.where(right & ~(SPACE | HYPHEN), 0x55555555, 0)
    both = (beside[:, 0] * 31 + beside[:, 1]) & 0xFFFFFFFF
    return pair(np.arange(10), np.column_stack([beside, left, right, both]))


def descriptors(entities: Array, demonyms: Array, owners: Array, neighbours: Array) -> tuple[Array, Array]:
    """(entity's number, code) of the words that say what each is: its description's, and its common-noun values'."""
    described, places = np.nonzero(entities["words"])
    nouns = neighbours["traits"] & (Trait.COMMON | Trait.CLASS) > 0
    owners = np.append(described, owners[nouns])
    codes = np.append(entities["words"][described, places], neighbours["head"][nouns])
    both = np.sort(pair(owners, np.where(demonyms[owners], DEMONYM, codes)))
    both = both[borders(both)]
    return both >> 32, both & 0xFFFFFFFF


def mean_vectors(table: Table, owners: Array, codes: Array, count: int) -> Array:
    """(count, dimensions): the sum of each owner's vectors over the root of their number. `owners` is sorted."""
    vectors = table[codes]
    known = vectors.any(axis=1)
    sums = Table.of_sums(owners[known], vectors[known])[np.arange(count)]
    return sums / np.sqrt(np.maximum(np.bincount(owners[known], minlength=count), 1))[:, None]


def topic_words(reading: Reading) -> tuple[Array, Array]:
    """(passage, code) of the ordinary words of each passage, once each."""
    kept = reading.common & ~reading.stop & ~reading.named
    codes = np.sort(pair(reading.passages[kept], short(reading.words.hashes[kept])))
    codes = codes[borders(codes)]
    return codes >> 32, codes & 0xFFFFFFFF


def fits(
    language: Language, reading: Reading, first: Array, last: Array, spans: Array, described: tuple[Array, Array]
) -> tuple[Array, Array]:
    """For each option, log-odds from the words beside its span, and from its passage's topic."""
    tables = [language.table(name) for name in ("cues", "topics", "descriptors")]
    cue_table, topic_table, descriptor_table = tables
    if cue_table is None or topic_table is None or descriptor_table is None:
        return np.zeros(len(spans)), np.zeros(len(spans))
    near, far = np.split(mean_vectors(descriptor_table, *described, len(spans)), [cue_table.rows.shape[1]], axis=1)
    beside = cue_table[cues(reading, first, last)].sum(axis=1)
    topics = mean_vectors(topic_table, *topic_words(reading), reading.passages[-1] + 1)
    products = near * beside[spans], far * topics[reading.passages[first]][spans]
    return products[0].sum(axis=1) / SCALE**2, products[1].sum(axis=1) / SCALE**2
