import numpy as np
import pytest

from kgtoolkit.lm.calibration import THRESHOLD, Calibration


def test_the_stated_share_is_flagged_whatever_the_length():
    rng = np.random.default_rng(0)
    lengths = np.exp(rng.uniform(3, 9, 16000)).astype(int)
    raw = np.log(lengths) + rng.normal(size=len(lengths))
    calibration = Calibration.fit(raw[:8000], lengths[:8000], 0.05)
    flagged = np.array(
        [calibration.anomaly(*pair) > THRESHOLD for pair in zip(raw[8000:], lengths[8000:], strict=True)]
    )
    for band in (lengths[8000:] < 150, lengths[8000:] > 1000):
        assert flagged[band].mean() == pytest.approx(0.05, abs=0.02)
