"""Documents as passages, each one window of tokens with its mentions, and passages as the network's input arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from kgtoolkit.documents import Document, Mention
from kgtoolkit.linking.alignment import Aligner, Positions, Window, locate
from kgtoolkit.lm.detector import Knowledge
from kgtoolkit.lm.swaps import Swapper

HIDDEN = -1
"""In place of a token's id. The network has its own vector for it, so the tokenizer needs no mask token."""

Arrays = dict[str, NDArray[Any]]


class Passage(Struct, frozen=True):
    window: Window
    text: str
    """The whole document's text, which the offsets of the window and the mentions index."""
    mentions: list[Mention]
    spans: Positions  # (mentions, 2): their tokens

    @property
    def keys(self) -> Positions:
        return np.array([mention.key for mention in self.mentions], np.int64)

    def excerpt(self) -> tuple[str, list[Mention]]:
        """The text under the window alone, with the mentions moved to match."""
        offsets = self.window.offsets[self.window.content]
        start = min([int(offsets[0, 0]), *(mention.start for mention in self.mentions)])
        end = max([int(offsets[-1, 1]), *(mention.end for mention in self.mentions)])
        return self.text[start:end], [replace(m, start=m.start - start, end=m.end - start) for m in self.mentions]


def mentions_of(documents: Sequence[Document], knowledge: Knowledge | None) -> list[list[Mention]]:
    """The mentions that the entity heads judge: names of the graph's entities, as hyperlinks would mark them."""
    if knowledge is None:
        return [[] for _ in documents]
    linked = knowledge.linker.link(documents)
    return [[m for m in mentions if Swapper.swappable(m) and m.form != "concept"] for mentions in linked]


def cut(aligner: Aligner, texts: Sequence[str], mentions: Sequence[Sequence[Mention]]) -> list[list[Passage]]:
    """The passages of each text; none if it has no tokens. A mention goes to the window that owns its first token."""
    documents = []
    for text, windows, found in zip(texts, aligner.windows(texts), mentions, strict=True):
        located = locate(windows, [(mention.start, mention.end) for mention in found])
        rows: list[list[int]] = [[] for _ in windows]
        for row, (owner, first, last) in enumerate(located.tolist()):
            if first < last:
                rows[owner].append(row)
        documents.append(
            [
                Passage(window, text, [found[row] for row in own], located[own, 1:])
                for window, own in zip(windows, rows, strict=True)
                if window.content.stop > window.content.start
            ]
        )
    return documents


def padded(rows: Sequence[NDArray[Any]], fill: int = 0) -> NDArray[Any]:
    """Rows stacked along a new first axis, at least one place long."""
    stacked = np.full((len(rows), max(1, *map(len, rows)), *rows[0].shape[1:]), fill, rows[0].dtype)
    for target, row in zip(stacked, rows, strict=True):
        target[: len(row)] = row
    return stacked
