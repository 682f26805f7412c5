"""A section as the arrays that the network takes."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kgtoolkit.kg.checking.view import GraphView
from kgtoolkit.linking.alignment import Window
from kgtoolkit.lm.grounded.sections import Section

CLASSES_A_MENTION = 4

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]


class Inputs(NamedTuple):
    ids: Integers  # (1, tokens)
    spans: Integers  # (mentions, 3): first token, last token + 1, first token of its sentence
    kinds: Integers  # (mentions, 1 + CLASSES_A_MENTION): its kind, then its classes' rows; 0 pads
    pairs: Integers  # (pairs, 5)

    def filled(self) -> "Inputs":
        """With a dummy row in place of none, since quantised layers cannot take an empty array."""
        return Inputs(*(array if len(array) else np.zeros((1, array.shape[1]), np.int64) for array in self))


def inputs_of(
    section: Section, window: Window, pairs: Integers, view: GraphView | None, class_rows: Mapping[int, int]
) -> Inputs:
    count = len(section.mentions)
    characters = [(mention.start, mention.end) for mention in section.mentions]
    characters += [(section.sentences[sentence],) * 2 for sentence in section.sentence_of]
    tokens = np.minimum(window.token_spans(characters), len(window.ids) - 1)
    spans = np.concatenate([tokens[:count], tokens[count:, :1]], axis=1)
    kinds = np.zeros((count, 1 + CLASSES_A_MENTION), np.int64)
    kinds[:, 0] = section.kinds
    for position, mention in enumerate(section.mentions):
        if view and mention.key >= 0:
            rows = sorted(class_rows[class_] for class_ in view[mention.key].classes if class_ in class_rows)
            kinds[position, 1 : 1 + len(rows[:CLASSES_A_MENTION])] = rows[:CLASSES_A_MENTION]
    return Inputs(window.ids[None], spans, kinds, pairs)
