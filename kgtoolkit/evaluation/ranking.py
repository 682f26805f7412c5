"""How well scores put anomalous documents above normal ones. Equal scores count as a tie, whatever their order."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

RESAMPLES = 1000

Tally = NDArray[np.int64]


class Ranking:
    """Needs at least one document of each kind. Figures are percentages."""

    def __init__(self, anomalous: ArrayLike, scores: ArrayLike) -> None:
        odd = np.asarray(anomalous, bool)
        distinct, ranks = np.unique(-np.asarray(scores, float), return_inverse=True)
        self._size, self._ranks = len(distinct), (ranks[odd], ranks[~odd])
        self._odd, self._normal = (np.bincount(each, minlength=self._size) for each in self._ranks)

    def auroc(self) -> float:
        return _auroc(self._odd, self._normal)

    def resampled(self, seed: int = 0) -> NDArray[np.float64]:
        """The AUROCs of bootstrap resamples, each with as many documents of either kind as there are.

        One seed draws the same documents for any scores, so the difference of two rankings' AUROCs is paired.
        """
        rng = np.random.default_rng(seed % 2**32)
        draws = ([rng.choice(each, len(each)) for each in self._ranks] for _ in range(RESAMPLES))
        return np.array([_auroc(*(np.bincount(each, minlength=self._size) for each in draw)) for draw in draws])

    def average_precision(self) -> float:
        precision = self._odd.cumsum() / (self._odd + self._normal).cumsum()
        return float(100 * precision @ self._odd / self._odd.sum())

    def curve(self) -> tuple[list[float], list[float]]:
        """The ROC curve from (0, 0): the shares of normal, and of anomalous, documents above each threshold."""
        false, true = ([0.0, *(each.cumsum() / each.sum()).tolist()] for each in (self._normal, self._odd))
        return false, true


def _auroc(odd: Tally, normal: Tally) -> float:
    """From how many documents of each kind have each score, highest first."""
    return float(100 * normal @ (odd.cumsum() - odd / 2) / (odd.sum() * normal.sum()))


def interval(resampled: ArrayLike) -> tuple[float, float]:
    """The central 95%."""
    low, high = np.percentile(np.asarray(resampled), [2.5, 97.5])
    return float(low), float(high)
