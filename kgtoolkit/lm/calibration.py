"""Turning a raw score into one that passes 0.5 for a stated share of normal documents, whatever their length."""

import math

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike

THRESHOLD = 0.5

_TAIL = 25  # a band of lengths holds enough documents for about this many to lie above its threshold
_BANDS = 6
_STEP = 0.4  # the typical score is followed in steps of this much log length
_STEP_DOCUMENTS = 15


def sigmoid(logit: float) -> float:
    return 1 / (1 + math.exp(-max(logit, -700.0)))


class Calibration(Struct, frozen=True):
    log_lengths: list[float]
    thresholds: list[float]
    scale: float

    @classmethod
    def fit(
        cls, raw: ArrayLike, lengths: ArrayLike | None, share: float, scale: float | None = None, slope: float = 2.0
    ) -> "Calibration":
        """From held-out normal documents' raw scores (higher is odder) and their lengths in characters.

        `scale` is the raw difference that makes one logit; without it, a standard deviation makes `slope`.
        Without lengths there is one threshold, which keeps the order of the raw scores.
        """
        scores = np.asarray(raw, float)
        sizes = np.zeros(len(scores)) if lengths is None else np.log1p(np.asarray(lengths, float))
        steps = [np.flatnonzero(sizes // _STEP == step) for step in np.unique(sizes // _STEP)]
        steps = [step for step in steps if len(step) >= _STEP_DOCUMENTS] or [np.arange(len(scores))]
        knots = [float(np.median(sizes[step])) for step in steps]
        typical = np.array([scores[step].mean() for step in steps])
        excess = scores - np.interp(sizes, knots, typical)
        # A tail takes many more documents to measure than a mean, so its bands are wider.
        count = 1 if lengths is None else int(np.clip(len(scores) * share // _TAIL, 1, _BANDS))
        bands = np.array_split(np.argsort(sizes, kind="stable"), count)
        margins = [np.quantile(excess[band], 1 - share, method="higher") for band in bands]
        thresholds = typical + np.interp(knots, [np.median(sizes[band]) for band in bands], margins)
        return cls(knots, thresholds.tolist(), scale or float(excess.std() / slope) or 1.0)

    def logit(self, raw: float, length: int) -> float:
        return float(raw - np.interp(math.log1p(length), self.log_lengths, self.thresholds)) / self.scale

    def anomaly(self, raw: float, length: int) -> float:
        """In [0, 1]. The document is flagged if this exceeds `THRESHOLD`."""
        return sigmoid(self.logit(raw, length))
