import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from kgtoolkit import Finding, InputError, Result
from kgtoolkit.evaluation.figures import measure
from kgtoolkit.evaluation.labels import Labelled, Swap, read_labelled
from kgtoolkit.evaluation.ranking import Ranking, interval


@pytest.mark.parametrize("seed", range(5))
def test_ranking_figures_agree_with_scikit_learn_when_scores_tie(seed):
    rng = np.random.default_rng(seed)
    labels = rng.random(200) < 0.3
    scores = rng.integers(0, 3 + 10 * seed, 200) + 2 * labels
    ranking = Ranking(labels, scores)
    assert ranking.auroc() == pytest.approx(100 * roc_auc_score(labels, scores))
    assert ranking.average_precision() == pytest.approx(100 * average_precision_score(labels, scores))
    assert 100 * np.trapezoid(*ranking.curve()[::-1]) == pytest.approx(ranking.auroc())


def test_the_interval_of_a_useless_score_has_the_mann_whitney_width():
    low, high = interval(Ranking([True, False] * 200, np.random.default_rng(0).random(400)).resampled())
    assert high - low == pytest.approx(100 * 2 * 1.96 * (401 / (12 * 200 * 200)) ** 0.5, rel=0.1)


def result(anomaly, *mentions):
    return Result("", anomaly, None, None, False, mentions=mentions)


def mention(start, anomaly, *expected):
    return Finding(start, start + 5, "", None, anomaly, "contradicted" if expected else "unverified", expected=expected)


def test_swaps_are_located_caught_and_corrected():
    swapped, normal = Labelled("", "", True, (Swap(12, 20, "new", "old"),)), Labelled("", "", False)
    results = [
        result(0.9, mention(0, 0.1), mention(10, 0.9, "a", "b", "old")),  # located, caught and corrected
        result(0.8, mention(0, 0.9), mention(10, 0.8, "a", "b", "c", "old")),  # caught
        result(0.7, mention(7, 0.9, "old")),  # ends where the swap starts
        result(0.1),
        result(0.5, mention(0, 0.5, "a")),
        result(0.0),
    ]
    figures = measure("file", "model", [swapped] * 4 + [normal] * 2, results, seconds=2)
    assert (figures.located, figures.caught, figures.corrected, figures.false_alarms) == (25, 50, 50, 50)
    assert (figures.auroc, figures.documents_per_second) == (87.5, 3)


def test_false_claims_without_swaps_are_caught_by_any_contradiction_and_give_no_auroc_alone():
    figures = measure("file", "model", [Labelled("", "", True)] * 2, [result(1, mention(0, 1, "a")), result(0)], 1)
    assert (figures.caught, figures.auroc, figures.located, figures.false_alarms) == (50, None, None, None)


def test_labels_are_read_as_a_spreadsheet_saves_them(tmp_path):
    path = tmp_path / "set.csv"
    path.write_text('Text;Anomalous;Swaps\nOne text;TRUE;"[{""start"": 0, ""end"": 3}]"\nAnother;no;\n')
    assert [(label.anomalous, label.swaps) for _, label in read_labelled(path)] == [(True, (Swap(0, 3),)), (False, ())]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ("", '"anomalous" .* has none'),
        (', "anomalous": "maybe"', "has 'maybe'"),
        (', "anomalous": true, "swaps": 3', '"swaps" must be a list'),
        (', "anomalous": true, "swaps": [{"start": 0, "end": 99}]', "0-99 is not within"),
    ],
)
def test_a_bad_label_is_refused_with_its_place(tmp_path, fields, message):
    path = tmp_path / "set.jsonl"
    path.write_text(f'{{"text": "Fine.", "anomalous": 0}}\n{{"text": "Not so."{fields}}}\n')
    with pytest.raises(InputError, match=f"set.jsonl.*2: .*{message}"):
        read_labelled(path)
