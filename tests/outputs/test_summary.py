import copy

import pytest
from msgspec.structs import replace

from kgtoolkit import InputError, Result, Results


def test_the_summary_counts_verdicts_and_unchecked_documents(wrong):
    summary = Results([wrong("a"), Result("b", 1.0, 1.0, 0.0, False), wrong("c")]).summary()
    assert repr(summary).splitlines() == [
        "3 documents: 2 flagged, 2 with a contradiction, 1 unchecked",
        "Claims: 0 supported, 2 contradicted, 0 unverified",
    ]
    assert summary.histogram[-1] == [1, 2]
    [dispute] = summary.disputes()
    assert (dispute.subject, dispute.expected, dispute.claimed) == ("Bob Dylan", ["Duluth"], {"Chicago": 2})
    assert dispute.examples == ["a", "c"]


def test_against_a_denial_the_graph_holds_what_is_denied(wrong):
    denial = replace(wrong().mentions[1], negated=True, expected=())
    [dispute] = Results([replace(wrong(), mentions=(denial,))]).summary().disputes()
    assert (dispute.expected, dispute.claimed) == (["Chicago"], {"not Chicago": 1})


def test_a_slice_or_a_copy_is_still_results_with_their_texts(wrong):
    part = copy.deepcopy(Results([wrong("a"), wrong("b")]))[1:]
    assert [(result.id, result.text) for result in part.worst()] == [("b", wrong().text)]


def test_the_worst_come_first_and_ties_keep_their_order(wrong):
    results = Results(wrong(id, anomaly=anomaly) for id, anomaly in zip("abcd", (0.2, 0.9, 0.5, 0.9), strict=True))
    assert [result.id for result in results.worst(3)] == ["b", "d", "c"]
    assert [result.id for result in results.worst(1, "facts")] == ["a"]
    with pytest.raises(InputError, match="no score for topic"):
        results.worst(1, "topic")
