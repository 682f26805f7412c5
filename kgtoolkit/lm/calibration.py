"""Turning a raw score into one that passes 0.5 for a stated share of normal documents, whatever their length."""

import math

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike

THRESHOLD = 0.5

_TAIL = 12  # a band of lengths holds enough documents for about this many to lie above its threshold
_BANDS = 6


def sigmoid(logit: float) -> float:
    return 1 / (1 + math.exp(-max(logit, -700.0)))


class Calibration(Struct, frozen=True):
    log_lengths: list[float]
    thresholds: list[float]
    scale: float

    @classmethod
    def fit(cls, raw: ArrayLike, lengths: ArrayLike | None, share: float, scale: float | None = None) -> "Calibration":
        """From held-out normal documents' raw scores (higher is odder) and their lengths in characters.

        `scale` is the raw difference that makes one logit; by default, half of the scores' standard deviation.
        Without lengths there is one threshold, which keeps the order of the raw scores.
        """
        scores = np.asarray(raw, float)
        sizes = np.zeros(len(scores)) if lengths is None else np.log1p(np.asarray(lengths, float))
        count = 1 if lengths is None else int(np.clip(len(scores) * share // _TAIL, 1, _BANDS))
        bands = np.array_split(np.argsort(sizes, kind="stable"), count)
        return cls(
            [float(np.median(sizes[band])) for band in bands],
            [float(np.quantile(scores[band], 1 - share, method="higher")) for band in bands],
            scale or float(scores.std() / 2) or 1.0,
        )

    def logit(self, raw: float, length: int) -> float:
        return float(raw - np.interp(math.log1p(length), self.log_lengths, self.thresholds)) / self.scale

    def anomaly(self, raw: float, length: int) -> float:
        """In [0, 1]. The document is flagged if this exceeds `THRESHOLD`."""
        return sigmoid(self.logit(raw, length))
