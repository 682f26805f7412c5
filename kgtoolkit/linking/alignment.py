"""Texts as overlapping windows of an encoder's tokens, and character spans as token spans."""

import re
from collections.abc import Sequence
from itertools import chain

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike, NDArray
from tokenizers import Tokenizer

Positions = NDArray[np.int64]

_SURROGATE = re.compile("[\ud800-\udfff]")


class Window(Struct, frozen=True):
    """One input for the encoder. Slices and token spans index `ids`."""

    ids: Positions  # (tokens,), special tokens included
    offsets: Positions  # (tokens, 2): the characters of each token; (0, 0) for a special token
    content: slice  # the text's own tokens
    owned: slice  # those that this window answers for; the owned parts of a text's windows tile it

    def token_spans(self, spans: ArrayLike) -> Positions:
        """(spans, 2) character spans as the half-open runs of tokens that they touch; empty where there are none."""
        starts, ends = np.asarray(spans, np.int64).reshape(-1, 2).T
        offsets = self.offsets[self.content]
        first = np.searchsorted(offsets[:, 1], starts, side="right")
        last = np.searchsorted(offsets[:, 0], ends, side="left")
        return np.stack([first, np.where(starts < ends, np.maximum(first, last), first)], axis=1) + self.content.start


def locate(windows: Sequence[Window], spans: ArrayLike) -> Positions:
    """(spans, 3): for each character span of a text, the window that owns its first token and its token span there.

    A span that runs past the end of that window is cut short, which takes more tokens than half the overlap.
    """
    spans = np.asarray(spans, np.int64).reshape(-1, 2)
    borders = [window.offsets[window.owned.stop - 1, 1] for window in windows[:-1]]
    located = np.empty((len(spans), 3), np.int64)
    located[:, 0] = owners = np.searchsorted(borders, spans[:, 0], side="right")
    for owner in set(owners.tolist()):
        located[owners == owner, 1:] = windows[owner].token_spans(spans[owners == owner])
    return located


class Aligner:
    """Cuts texts into windows of at most `size` tokens, special ones included, that share `overlap` tokens."""

    def __init__(self, tokenizer: Tokenizer, size: int = 256, overlap: int = 32, *, copy: bool = True) -> None:
        """With `copy=False` the tokenizer's own settings are changed, which saves parsing it again."""
        self.tokenizer = Tokenizer.from_str(tokenizer.to_str()) if copy else tokenizer
        self.tokenizer.no_truncation()
        self.tokenizer.no_padding()
        self.tokenizer.encode_special_tokens = True  # "[SEP]" in a user's text is text
        probe = self.tokenizer.encode("a")
        content = [position for position, sequence in enumerate(probe.sequence_ids) if sequence is not None]
        self._prefix, self._suffix = probe.ids[: content[0]], probe.ids[content[-1] + 1 :]
        self._room = size - len(self._prefix) - len(self._suffix)
        self._overlap = overlap
        if not 0 <= overlap < self._room:
            raise ValueError(f"a window of {size} tokens has no room for an overlap of {overlap}")

    def windows(self, texts: Sequence[str]) -> list[list[Window]]:
        """The windows of each text: at least one, even for an empty text."""
        encodable = [text if text.isascii() else _SURROGATE.sub("\ufffd", text) for text in texts]
        encodings = self.tokenizer.encode_batch(encodable, add_special_tokens=False)
        return [self._cut(encoding.ids, encoding.offsets) for encoding in encodings]

    def _cut(self, ids: list[int], pairs: list[tuple[int, int]]) -> list[Window]:
        offsets = np.fromiter(chain.from_iterable(pairs), np.int64, 2 * len(ids)).reshape(-1, 2)
        lead, step, margin = len(self._prefix), self._room - self._overlap, self._overlap // 2
        windows = []
        for start in range(0, max(len(ids) - self._overlap, 1), step):
            stop = min(start + self._room, len(ids))
            framed = np.array(self._prefix + ids[start:stop] + self._suffix, np.int64)
            content = slice(lead, lead + stop - start)
            placed = np.zeros((len(framed), 2), np.int64)
            placed[content] = offsets[start:stop]
            owned = slice(lead + (margin if start else 0), content.stop if stop == len(ids) else lead + step + margin)
            windows.append(Window(framed, placed, content, owned))
        return windows
