"""A small network that reads the words around a name, and says how well each candidate suits them.

It names no entity: it sees a candidate only through the words that the graph has for it, so it serves any graph in its
language. Fitting runs this same code, with torch's `Arithmetic`.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from kgtoolkit.kg.arrays import borders, expand
from kgtoolkit.linking.arrays import Array
from kgtoolkit.linking.index import NameIndex
from kgtoolkit.linking.language import Role
from kgtoolkit.linking.reading import Reading
from kgtoolkit.linking.vectors import SPREAD, Vectors
from kgtoolkit.linking.words import ACCENT, UNSPACED, UPPER, short

STEPS = (1, 1, 2, 1, 4)  # how far each layer looks to either side
FREQUENT, ENDINGS = 2000, (1021, 3067)  # words, and hashes of two and of three last letters, with vectors of their own
MATCHED = 64  # dimensions in which a mention and an entity are multiplied
GRID, WEIGHT_GRID = 64, 1024
_USUAL_GRAPH = 200_000  # entities

Weights = Mapping[str, Any]


class Arithmetic:
    """Numbers lie on a grid, so sums of products are exact, and no text's result depends on the rest of its batch."""

    def lift(self, values: Array) -> Any:
        return values.astype(np.float32, copy=False)

    def take(self, values: Any, rows: Array) -> Any:
        return values.take(rows, axis=0)

    def join(self, columns: Sequence[Any]) -> Any:
        return np.hstack(columns)

    def snap(self, values: Any) -> Any:
        values = values * GRID
        return np.multiply(np.rint(values, out=values), 1 / GRID, out=values)

    def positive(self, values: Any) -> Any:
        return np.maximum(values, 0, out=values)

    def blur(self, values: Any) -> Any:
        """Dropout, while fitting."""
        return values


class Text(NamedTuple):
    """Each field has one item for each word."""

    vectors: Array  # places in `Vectors`
    endings: Array
    shapes: Array
    before: Array  # how many words of its text stand before it
    after: Array

    @classmethod
    def of(cls, reading: Reading, index: NameIndex) -> "Text":
        words = reading.words
        letters = words.characters[np.maximum(words.ends - np.arange(1, 4)[:, None], words.starts - 1)] | 32
        letters = np.where(reading.number, ord("0"), letters).astype(np.int64)
        two = letters[0] * 31 + letters[1]
        endings = np.column_stack([two % ENDINGS[0], ENDINGS[0] + (two * 37 + letters[2]) % ENDINGS[1]])
        marks = ACCENT.bit_length() - 1
        flags = words.gaps[:-1] | (words.flags & (UNSPACED - 1)) | (words.gaps[1:] << UNSPACED.bit_length() - 1)
        bearers = reading.forenames, index.surnames[words.hashes], index.qualifiers[words.hashes]
        counts = [reading.lower_counts, reading.capital_counts]
        counts += [count * min(1, _USUAL_GRAPH / max(index.size, 1)) for count in bearers]
        shapes = [
            *(flags >> bit & 1 for bit in range(marks + UNSPACED.bit_length() - 1)),
            *map(reading.has, Role),
            *(words.initials & UPPER > 0, reading.named, reading.joined, reading.telling, reading.common),
            *(reading.acronym, reading.headline, reading.opening, reading.sizes == 1, np.log(reading.sizes) / 2),
            *(reading.year, reading.number & (reading.sizes < 3)),
            *(np.log1p(count.clip(0, 20_000)) / 4 for count in counts),
        ]
        places = np.arange(len(words))
        before, after = places - words.bounds[words.owners], words.bounds[words.owners + 1] - 1 - places
        vectors = index.language.vectors.places(short(words.hashes))
        return cls(vectors, endings, np.array(shapes, np.float32).T, before, after)

    def part(self, places: Array) -> "Text":
        """These words, with each unbroken run of them as a text of its own."""
        numbers = np.arange(len(places))
        starts = np.flatnonzero(borders(places - numbers, places - self.before[places]))
        sizes = np.diff(starts, append=len(places))
        before = numbers - np.repeat(starts, sizes)
        after = np.repeat(sizes, sizes) - 1 - before
        return Text(self.vectors[places], self.endings[places], self.shapes[places], before, after)

    def around(self, first: Array, last: Array) -> tuple["Text", Array]:
        """The part that bears on these spans, and there each span's words: the one before, first, last, the next."""
        low, high = first - self.before[first], first + self.after[first]
        reach = sum(STEPS) + 1
        places = np.unique(expand(np.maximum(first - reach, low), np.minimum(last + reach, high + 1))[1])
        ends = np.column_stack([np.maximum(first - 1, low), first, last - 1, np.minimum(last, high)])
        return self.part(places), places.searchsorted(ends)


def _layer(weights: Weights, name: str, inputs: Any, arithmetic: Arithmetic) -> Any:
    return arithmetic.snap(inputs) @ weights[name] + weights[f"{name}_bias"]


def states(weights: Weights, vectors: Vectors, text: Text, wanted: Array, arithmetic: Arithmetic) -> Any:
    """(wanted words, dimensions): what each word is in its place."""
    inputs = np.hstack([vectors.rows[text.vectors] / np.float32(SPREAD), text.shapes])
    state = _layer(weights, "words", arithmetic.lift(inputs), arithmetic)  # (words, dimensions)
    for rows in (vectors.frequent[text.vectors], *(FREQUENT + 1 + text.endings.T)):
        state = state + arithmetic.take(weights["own"], rows)
    places = np.arange(len(state))
    for number, step in enumerate(STEPS):
        beside = np.column_stack([places - text.before.clip(0, step), places, places + text.after.clip(0, step)])
        seen = arithmetic.take(arithmetic.snap(state), beside).reshape(len(places), -1)
        state = state + arithmetic.positive(seen @ weights[f"step{number}"] + weights[f"step{number}_bias"])
    state = arithmetic.positive(_layer(weights, "top", arithmetic.take(state, wanted), arithmetic))
    return _layer(weights, "state", state, arithmetic)


class Pairs(NamedTuple):
    """Options, as the mentions and the entities that they join."""

    text: Text
    words: Array  # (mentions, 4), as `Text.around` gives them
    topics: Array  # (mentions, dimensions)
    portraits: Array  # (entities, dimensions)
    mentions: Array  # (options,)
    entities: Array  # (options,)


def suitability(weights: Weights, vectors: Vectors, pairs: Pairs, arithmetic: Arithmetic) -> tuple[Any, Any]:
    """For each option, a score and a term for each of the ranker's hidden units."""
    wanted, words = np.unique(pairs.words, return_inverse=True)
    read = states(weights, vectors, pairs.text, wanted, arithmetic)
    before, first, last, after = (arithmetic.take(read, column) for column in words.reshape(-1, 4).T)
    mentions = arithmetic.join([(first + last) / 2, before / 2, after / 2, arithmetic.lift(4 * pairs.topics)])
    entities = arithmetic.snap(arithmetic.lift(8 * pairs.portraits)) @ weights["axes"]
    mentions = arithmetic.take(_layer(weights, "mention", arithmetic.blur(mentions), arithmetic), pairs.mentions)
    entities = arithmetic.take(_layer(weights, "entity", arithmetic.blur(entities), arithmetic), pairs.entities)
    matches = mentions[:, :MATCHED] * entities[:, :MATCHED]
    hidden = arithmetic.snap(matches) @ weights["matches"] + (mentions[:, MATCHED:] + entities[:, MATCHED:])
    return matches.sum(1) / 4, hidden
