import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgtoolkit.lm.recipes.corruptions import (
    apart,
    hiding,
    mask_patterns,
    noisy_alignments,
    replacement_odds,
    zipf_chances,
)
from kgtoolkit.lm.recipes.passages import HIDDEN


def test_mask_patterns_differ_and_each_marks_the_same_share():
    patterns = mask_patterns(50, 128, 0.5, np.random.default_rng(0))
    assert patterns.sum(axis=1).tolist() == [64] * 50
    assert len(np.unique(patterns, axis=0)) == 50


@settings(derandomize=True, max_examples=50)
@given(st.integers(0, 30), st.floats(0, 1), st.integers(0, 99))
def test_two_neighbouring_mentions_are_never_both_replaced(count, share, seed):
    chosen = apart(count, share, np.random.default_rng(seed))
    assert set(chosen) <= set(range(count))
    assert all(np.diff(chosen) > 1)
    assert share < 1 or len(chosen) >= count / 3


def test_alignments_are_hidden_or_randomised_at_ernies_rates_and_never_both():
    shown, hidden = noisy_alignments(np.zeros(20_000, int), np.array([7]), 0.15, 0.05, np.random.default_rng(0))
    assert (hidden.mean(), (shown == 7).mean()) == pytest.approx((0.15, 0.05), abs=0.01)
    assert not shown[hidden].any()


@pytest.mark.parametrize(
    ("hide", "tokens", "alignments"),
    [
        ("alignment", [0, 1, 2, 3, 4], [True, False]),
        ("name", [0, HIDDEN, HIDDEN, 3, 4], [False, False]),
        ("both", [0, HIDDEN, HIDDEN, 3, 4], [True, False]),
    ],
)
def test_hiding_a_mention_leaves_the_others_in_view(hide, tokens, alignments):
    ids, hidden = hiding(np.arange(5), np.array([[1, 3], [3, 4]]), np.array([True, False]), hide)
    assert (ids.tolist(), hidden.tolist()) == (tokens, alignments)


def test_a_words_bias_is_the_log_odds_of_generator_against_corpus():
    assert zipf_chances(2, 0).tolist() == [0.5, 0.5]
    assert zipf_chances(2, 1) == pytest.approx([101 / 201, 100 / 201])
    odds = replacement_odds(np.array([9000, 1000]), np.array([0.5, 0.5]))
    assert np.exp(odds) == pytest.approx([5 / 9, 5], rel=1e-3)
