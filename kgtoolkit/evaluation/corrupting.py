"""A labelled test set from normal text: each document that allows a swap is corrupted or kept, at random."""

import random
from collections.abc import Iterator, Sequence

from kgtoolkit.documents import Document, Mention
from kgtoolkit.evaluation.labels import Labelled, Swap
from kgtoolkit.lm.swaps import SwapKind, Swapper


def corrupted(
    documents: Sequence[Document],
    mentions: Sequence[Sequence[Mention]],
    swapper: Swapper,
    kind: SwapKind,
    share: float,
    rng: random.Random,
) -> Iterator[Labelled]:
    """Documents that allow no swap are left out: as normal ones, they would differ by more than the swap."""
    for document, found in zip(documents, mentions, strict=True):
        if not (swapped := swapper.corrupt(document.text, found, kind, rng)):
            continue
        if rng.random() >= share:
            yield Labelled(document.id, document.text, False)
            continue
        changes = [(swapped.mentions[position], old) for position, old in sorted(swapped.originals.items())]
        swaps = tuple(Swap(new.start, new.end, new.entity, old.entity) for new, old in changes)
        yield Labelled(document.id, swapped.text, True, swaps)
