"""How near an entity's words are in meaning to a text's: "Confederate" is near "army", and far from "Europe"."""

import numpy as np

from kgtoolkit.kg.arrays import distinct, expand, find
from kgtoolkit.linking.arrays import Array, pair
from kgtoolkit.linking.features import Evidence, Features
from kgtoolkit.linking.index import NameIndex
from kgtoolkit.linking.vectors import MEANING, WIDTH, unit
from kgtoolkit.linking.words import short

_WINDOW = 8  # words
_NEIGHBOURS = 12  # whose labels describe an entity


def _distinct(owners: Array, codes: Array) -> Array:
    return distinct(np.sort(pair(owners, codes)[codes != 0]))


def _nearness(units: Array, others: Array) -> Array:
    return 4 * np.einsum("ij,ij->i", units, others)


def cosines(units: Array, vectors: Array) -> Array:
    return _nearness(units, unit(vectors))


def _portrayed(index: NameIndex, keys: Array, entities: Array) -> dict[str, Array]:
    """What the graph says of each entity, as sums of words. Many have no description, and some no facts."""
    vectors, count = index.language.vectors, len(keys)
    owners, values = index.neighbours(keys, _NEIGHBOURS)
    holders = index.entities(entities["holders"].ravel())

    def labels(keys: Array, words: int) -> Array:
        return vectors.row_sums(index.entities(keys.ravel())["label"][:, :words].reshape(count, -1))

    return {
        "label": vectors.row_sums(entities["label"], WIDTH),
        "description": vectors.row_sums(entities["words"]),
        "type": labels(entities["type"], 4),
        "values": vectors.sums(np.repeat(owners, 2), index.entities(values)["label"][:, :2].ravel(), count),
        "relations": labels(entities["relations"], 2),
        "roles": labels(entities["roles"], 2),
        "holders": vectors.row_sums(np.hstack([holders["label"][:, :2], holders["words"][:, :3]]).reshape(count, -1)),
    }


class Meanings:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence, reading, spans = evidence, evidence.reading, evidence.spans
        self._codes = codes = short(reading.words.hashes)
        owners, places = expand(spans.first, spans.whole)
        self._own = _distinct(owners, codes[places])
        self._names = self._sums(self._own, len(spans.first))
        passages = self._sums(_distinct(reading.passages, codes), reading.passages[-1] + 1)
        self.topics = unit(passages[reading.passages[spans.first]] - self._names)
        """For each span, the rest of its passage."""

        keys, rows, self.portrait_of = np.unique(evidence.keys, return_index=True, return_inverse=True)
        sums = _portrayed(evidence.index, keys, evidence.options.entities[rows])
        self._parts = {name: unit(values) for name, values in sums.items()}
        self.portraits = np.hstack(list(self._parts.values()))
        """One for each distinct entity; `portrait_of` has each option's."""
        # What an entity shares with the name itself says nothing of the context.
        label = evidence.options.entities["label"]
        self._unsaid = (label != 0) & (find(self._own, pair(evidence.of[:, None], label)) < 0)
        unsaid = evidence.index.language.vectors.row_sums(label * self._unsaid)
        self.entities = unit((sums["description"] + sums["values"])[self.portrait_of] + unsaid)

    def _sums(self, pairs: Array, count: int) -> Array:
        return self.evidence.index.language.vectors.sums(pairs >> 32, pairs & 0xFFFFFFFF, count)

    def features(self) -> Features:
        evidence, reading, spans, codes = self.evidence, self.evidence.reading, self.evidence.spans, self._codes
        texts = reading.words.owners[spans.first]
        low, high = reading.words.bounds[texts], reading.words.bounds[texts + 1]
        owners, places = expand(np.maximum(spans.first - _WINDOW, low), np.minimum(spans.whole + _WINDOW, high))
        near = self._sums(_distinct(owners, codes[places]), len(texts)) - self._names

        label, unsaid, topics = evidence.options.entities["label"], self._unsaid, self.topics[evidence.of]
        present = find(_distinct(reading.words.owners, codes), pair(evidence.texts[:, None], label)) >= 0
        missing = unsaid.sum(axis=1)
        return {
            **{
                f"{name}_in_topic": _nearness(part[:, :MEANING][self.portrait_of], topics)
                for name, part in self._parts.items()
            },
            "meaning_of_passage": _nearness(self.entities, topics),
            "meaning_nearby": _nearness(self.entities, unit(near)[evidence.of]),
            "meaning_of_name": _nearness(self.entities, unit(self._names)[evidence.of]),
            "meaningless": np.count_nonzero(self.entities, axis=1) == 0,
            "meaningless_name": np.count_nonzero(self._names, axis=1)[evidence.of] == 0,
            "unsaid": missing,
            "unlike_label": missing == (label != 0).sum(axis=1),
            "said_elsewhere": (unsaid & present).sum(axis=1) / np.maximum(missing, 1),
            "unsaid_anywhere": (unsaid & ~present).sum(axis=1),
        }
