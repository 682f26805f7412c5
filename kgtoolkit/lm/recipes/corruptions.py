"""The corruptions that the heads learn to undo or to detect."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from kgtoolkit.linking.alignment import Positions
from kgtoolkit.lm.recipes.passages import HIDDEN, Passage

Flags = NDArray[np.bool_]

_RANK_OFFSET = 100.0
_UNSEEN = 0.2  # added to each token's count


def mask_patterns(count: int, length: int, share: float, rng: Generator) -> Flags:
    """DATE's fixed patterns, (count, length). Each marks the same number of positions."""
    return rng.permuted(np.tile(np.arange(length) < round(share * length), (count, 1)), axis=1)


def zipf_chances(words: int, exponent: float) -> NDArray[np.float64]:
    """The random generator's chance of drawing each token. Vocabularies list their commoner tokens first."""
    weights = (np.arange(words) + _RANK_OFFSET) ** -exponent
    return weights / weights.sum()


def replacement_odds(counts: Positions, chances: NDArray[np.float64]) -> NDArray[np.float64]:
    """For each token, the log of how much likelier it is to come from the generator than from the corpus."""
    return np.log(chances * (counts + _UNSEEN).sum() / (counts + _UNSEEN))


def content_of(passage: Passage) -> Flags:
    flags = np.zeros(len(passage.window.ids), bool)
    flags[passage.window.content] = True
    return flags


def covered(spans: Positions, length: int) -> Flags:
    """Which of a window's tokens lie in one of the spans."""
    places = np.arange(length)[:, None]
    return np.count_nonzero((spans[:, 0] <= places) & (places < spans[:, 1]), axis=1) > 0


def apart(count: int, share: float, rng: Generator) -> list[int]:
    """WKLM's choice of mentions to replace: each with chance `share`, but never two neighbours."""
    chosen: set[int] = set()
    for position in rng.permutation(count).tolist():
        if rng.random() < share and not {position - 1, position + 1} & chosen:
            chosen.add(position)
    return sorted(chosen)


def noisy_alignments(
    keys: Positions, pool: Positions, hide_share: float, random_share: float, rng: Generator
) -> tuple[Positions, Flags]:
    """ERNIE's noise: the entities to show, some drawn from the pool at random, and which alignments are hidden."""
    draws = rng.random(len(keys))
    return np.where(draws > 1 - random_share, rng.choice(pool, len(keys)), keys), draws < hide_share


def hiding(ids: Positions, spans: Positions, chosen: Flags, hide: str) -> tuple[Positions, Flags]:
    """Hides the chosen mentions' `alignment`, `name` or `both`: the tokens to show, and the alignments to hide."""
    shown = ids if hide == "alignment" else np.where(covered(spans[chosen], len(ids)), HIDDEN, ids)
    return shown, chosen & (hide != "name")
