"""How near an entity's words are in meaning to a text's: "Confederate" is near "army", and far from "Europe"."""

import numpy as np

from kgtoolkit.kg.arrays import distinct, find
from kgtoolkit.linking.arrays import Array, Table, borders, expand, pair
from kgtoolkit.linking.features import Evidence, Features
from kgtoolkit.linking.words import short

_WINDOW = 8  # words
_NEIGHBOURS = 12  # whose labels describe an entity


def _distinct(owners: Array, codes: Array) -> Array:
    return distinct(np.sort(pair(owners, codes)[codes != 0]))


def unit(vectors: Array) -> Array:
    return vectors / (np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None] + 1)


def cosines(units: Array, vectors: Array) -> Array:
    return 4 * np.einsum("ij,ij->i", units, unit(vectors))


class Meanings:
    """Sums of word vectors. They hold whole numbers, so they are exact whatever the order."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence, reading, spans = evidence, evidence.reading, evidence.spans
        self._table = evidence.index.language.table("meanings") or Table(np.zeros(0, np.int64), np.zeros((0, 1)))
        self._codes = codes = short(reading.words.hashes)
        owners, places = expand(spans.first, spans.whole)
        self._own = _distinct(owners, codes[places])
        self.names = self._sums(self._own, len(spans.first))

        _, rows, entities = np.unique(evidence.keys, return_index=True, return_inverse=True)
        own = evidence.options.entities[rows]
        owners, values = evidence.index.neighbours(evidence.keys[rows], _NEIGHBOURS)
        columns = np.column_stack([own["label"], own["words"]]), evidence.index.entities(values)["label"][:, :2]
        numbers = np.repeat(np.arange(len(rows)), columns[0].shape[1]), np.repeat(owners, 2)
        words = _distinct(np.append(*numbers), np.append(*columns))
        # What an entity shares with the name itself says nothing of the context.
        options, places = expand(evidence.first, spans.whole[evidence.of])
        shared = find(words, pair(entities[options], codes[places])) >= 0
        shared = self._sums(_distinct(options[shared], codes[places[shared]]), len(entities))
        self.entities = unit(self._sums(words, len(rows))[entities] - shared)

    def _sums(self, pairs: Array, count: int) -> Array:
        rows = find(self._table.codes, pairs & 0xFFFFFFFF)
        owners, sums = pairs[rows >= 0] >> 32, np.zeros((count, self._table.rows.shape[1]), np.float32)
        starts = np.flatnonzero(borders(owners))
        sums[owners[starts]] = np.add.reduceat(self._table.rows[rows[rows >= 0]], starts, dtype=np.float32)
        return sums

    def features(self) -> Features:
        evidence, reading, spans, codes = self.evidence, self.evidence.reading, self.evidence.spans, self._codes
        passages = self._sums(_distinct(reading.passages, codes), reading.passages[-1] + 1)
        texts = reading.words.owners[spans.first]
        low, high = reading.words.bounds[texts], reading.words.bounds[texts + 1]
        owners, places = expand(np.maximum(spans.first - _WINDOW, low), np.minimum(spans.whole + _WINDOW, high))
        near = self._sums(_distinct(owners, codes[places]), len(texts)) - self.names

        label = evidence.options.entities["label"]
        unsaid = (label != 0) & (find(self._own, pair(evidence.of[:, None], label)) < 0)
        present = find(_distinct(reading.words.owners, codes), pair(evidence.texts[:, None], label)) >= 0
        missing = unsaid.sum(axis=1)
        return {
            "meaning_of_passage": cosines(
                self.entities, (passages[reading.passages[spans.first]] - self.names)[evidence.of]
            ),
            "meaning_nearby": cosines(self.entities, near[evidence.of]),
            "meaning_of_name": cosines(self.entities, self.names[evidence.of]),
            "meaningless": np.count_nonzero(self.entities, axis=1) == 0,
            "meaningless_name": np.count_nonzero(self.names, axis=1)[evidence.of] == 0,
            "unsaid": missing,
            "unlike_label": missing == (label != 0).sum(axis=1),
            "said_elsewhere": (unsaid & present).sum(axis=1) / np.maximum(missing, 1),
            "unsaid_anywhere": (unsaid & ~present).sum(axis=1),
        }
