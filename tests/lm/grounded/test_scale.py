import numpy as np
import pytest

from kgtoolkit.lm.grounded.scale import Raw, Scale
from kgtoolkit.results import Counts


def fitted(proven, topical=False, share=0.05):
    scores = np.random.default_rng(0).normal(size=(2000, 2))
    normal = [Raw(fact, topic, 20 + position) for position, (fact, topic) in enumerate(scores)]
    return normal, Scale.fit(normal, share, True, topical, proven)


@pytest.mark.parametrize("topical", [False, True])
def test_a_proven_scale_flags_the_stated_share(topical):
    normal, scale = fitted(proven=True, topical=topical)
    assert np.mean([scale.anomalies(raw, Counts()).overall > 0.5 for raw in normal]) == pytest.approx(0.05, abs=0.01)


@pytest.mark.parametrize("topical", [False, True])
def test_without_real_text_odd_names_rank_a_document_and_only_a_contradiction_flags_it(topical):
    _, scale = fitted(proven=False, topical=topical)
    usual, odd = (scale.anomalies(Raw(fact, 0, 60), Counts(supported=1)).overall for fact in (0, 20))
    assert usual < odd < 0.5 < scale.anomalies(Raw(4, 0, 60), Counts(contradicted=1)).overall


def test_without_real_text_an_off_topic_document_is_still_flagged():
    assert fitted(proven=False, topical=True)[1].anomalies(Raw(0, 5, 60), Counts()).overall > 0.5


@pytest.mark.parametrize("verdicts", [1, 4, 30, 1000, 100_000])
def test_chance_accusations_flag_at_most_the_stated_share_at_any_length(verdicts):
    _, scale = fitted(proven=False)
    drawn = np.random.default_rng(0).binomial(verdicts, 0.01, 2000).tolist()
    flagged = {n: scale.anomalies(Raw(20, 0, 60), Counts(verdicts - n, n)).overall > 0.5 for n in {*drawn, verdicts}}
    assert np.mean([flagged[n] for n in drawn]) < 0.06
    assert flagged[verdicts]
