from types import SimpleNamespace

import numpy as np
import pytest
import torch

from kgtoolkit.kg.embeddings import ranking
from kgtoolkit.kg.embeddings.ranking import Ranking, relation_kinds
from kgtoolkit.kg.embeddings.triples import Triples, both_ways


def scoring(table):
    """A model whose scores are looked up by head, directed relation and tail."""

    def ranker(candidates):
        return lambda heads, relations: torch.tensor(table)[heads, relations][
            :, ... if candidates is None else candidates
        ]

    return SimpleNamespace(device="cpu", slowness=1, ranker=ranker)


@pytest.mark.parametrize("sample", [None, 5])
@pytest.mark.parametrize("seed", range(5))
def test_ranks_are_filtered_two_sided_and_fair_to_ties(seed, sample, monkeypatch):
    monkeypatch.setattr(ranking, "SCORES_AT_ONCE", 1)
    random = np.random.default_rng(seed)
    table = random.integers(4, size=(40, 4, 40)).astype(np.float32)
    rows, known = (random.integers([40, 2, 40], size=(count, 3)) for count in (12, 300))
    ranked = Ranking(rows, [known], 40, sample)
    true = set(map(tuple, both_ways(np.concatenate([rows, known]))))
    expected = []
    for h, r, t in both_ways(rows):
        others = [table[h, r, e] for e in (ranked.candidates if sample else range(40)) if (h, r, e) not in true]
        expected.append(1 + sum(s > table[h, r, t] for s in others) + sum(s == table[h, r, t] for s in others) / 2)
    assert ranked.ranks(scoring(table)).ravel().tolist() == expected


def test_scores_that_are_not_numbers_rank_last():
    ranks = Ranking(np.array([[0, 0, 1]]), [], 9).ranks(scoring(np.full((9, 2, 9), np.nan, np.float32)))
    assert (ranks >= 9).all()


def test_relations_get_their_kind():
    rows = np.array(
        [[0, 0, 1], [0, 1, 1], [0, 1, 2], [1, 2, 0], [2, 2, 0], *([h, 3, t] for h in (0, 1) for t in (2, 3))]
    )
    assert relation_kinds(rows, 4).tolist() == ["1-1", "1-N", "N-1", "N-N"]


def test_holding_out_of_a_sparse_graph_orphans_no_entity():
    keys = np.random.default_rng(0).integers([3000, 3, 3000], size=(3000, 3)) * 7
    triples = Triples.from_keys(np.concatenate([keys, keys]))
    assert sorted(map(tuple, triples.keys_of(triples.rows))) == sorted(set(map(tuple, keys)))
    everything = np.ones(len(triples.rows), bool)
    held = triples.hold_out(everything, everything, 150, seed=0)
    assert len(held) > 100
    assert triples.degrees(np.delete(triples.rows, held, axis=0))[0].all()
