"""Each published formula against a small case, worked out by hand or in plain Python."""

import math

import numpy as np
import pytest
import torch

from kgtoolkit.lm.recipes import Recipe, heads
from kgtoolkit.lm.recipes.fusion import InformationFusion, SubgraphEncoder, SubgraphHop
from kgtoolkit.lm.recipes.generator import MlmGenerator
from kgtoolkit.lm.recipes.reading import Reading, not_replaced, own_shares
from kgtoolkit.lm.recipes.scoring import normality, usual_terms

NONE = heads.NO_TARGET


def gelu(x):
    return x * (1 + math.erf(x / math.sqrt(2))) / 2


def fill(layer, weight, bias=None):
    layer.weight.data = torch.tensor(weight)
    if bias is not None:
        layer.bias.data = torch.tensor(bias)


def test_rtd_and_red_losses_are_binary_cross_entropy_over_the_judged_places():
    logits = torch.tensor([[math.log(3), 0.0, 9.0], [math.log(4), 9.0, 9.0]])  # P(replaced) = 3/4, 1/2, 4/5
    targets = torch.tensor([[1, 0, NONE], [0, NONE, NONE]])
    assert heads.binary_loss(logits, targets).item() == pytest.approx(-math.log(3 / 4 * 1 / 2 * 1 / 5) / 3)
    assert heads.binary_loss(logits, torch.full((2, 3), NONE)).item() == 0


def test_rmd_and_mlm_losses_are_cross_entropy_over_the_places_with_a_target():
    logits = torch.tensor([[1.0, 2.0, 5.0], [1.0, 1.0, 2.0], [1.0, 1.0, 1.0]]).log()
    assert heads.choice_loss(logits, torch.tensor([2, 0, NONE])).item() == pytest.approx(-math.log(5 / 8 / 4) / 2)


def test_red_reads_the_tokens_on_both_sides_of_each_boundary():
    head = heads.ReplacedEntity(1)
    head.layers = torch.nn.Linear(4, 1)
    fill(head.layers, [[1000.0, 100.0, 10.0, 1.0]], [0.0])
    states = torch.arange(8.0).reshape(1, 8, 1)
    assert head(states, torch.tensor([[[2, 5], [6, 7]]])).tolist() == [[1245, 5667]]


def test_dea_is_a_softmax_over_the_offered_entities_in_training_and_scoring():
    queries = np.array([[math.log(2), math.log(3)]])
    entities = np.array([[1.0, 0.0], [0.0, 1.0], [1.0, 1.0], [5.0, 5.0]])  # exp(q·e) = 2, 3, 6, and one not offered
    assert own_shares(queries, entities[:3], np.array([1])) == pytest.approx([3 / 11])
    offered = torch.tensor([[True, True, True, False]])
    loss = heads.denoising_loss(torch.tensor(queries)[None], torch.tensor(entities)[None], offered, torch.tensor([[1]]))
    assert loss.item() == pytest.approx(-math.log(3 / 11))


def test_fusion_joins_an_entity_with_its_first_token_and_drops_it_elsewhere():
    fusion = InformationFusion(1, 1)
    fill(fusion.token_in, [[2.0]], [0.5])
    fill(fusion.entity_in, [[3.0]])
    fill(fusion.token_out, [[0.5]], [-1.0])
    fill(fusion.entity_out, [[0.25]], [0.1])
    tokens, entities = torch.tensor([[[0.1], [0.2], [0.3]]]), torch.tensor([[[0.4], [7.0]]])
    alignment = heads.first_token_alignment(torch.tensor([[[1, 3], [0, 1]]]), torch.tensor([[True, False]]), tokens)
    new_tokens, new_entities = fusion(tokens, entities, alignment)

    inner = [gelu(2 * 0.1 + 0.5), gelu(2 * 0.2 + 3 * 0.4 + 0.5), gelu(2 * 0.3 + 0.5)]
    assert new_tokens.flatten().tolist() == pytest.approx([gelu(0.5 * h - 1) for h in inner], abs=1e-6)
    assert new_entities[0, 0].item() == pytest.approx(gelu(0.25 * inner[1] + 0.1))


@pytest.mark.parametrize("text", [2.0, -2.0])
def test_the_text_steers_which_neighbours_build_an_entity(text):
    hop = SubgraphHop(1, 1, 1, key_width=1)
    fill(hop.query, [[1.0]], [0.5])
    fill(hop.key, [[2.0]], [0.1])
    fill(hop.message, [[3.0, 10.0]])
    neighbours, below, relations = [1.0, 4.0, 99.0], [0.5, 0.25, 99.0], [1.0, -0.5, 99.0]
    columns = (torch.tensor(column).reshape(1, 1, 3, 1) for column in (neighbours, below, relations))
    built = hop(torch.tensor([[text]]), *columns, torch.tensor([[[True, True, False]]]))

    weights = [math.exp((2 * r + 0.1) * math.tanh(text + 0.5)) for r in relations[:2]]
    messages = [3 * (1.0 + 1.0) + 10 * 0.5, 3 * (4.0 - 0.5) + 10 * 0.25]
    assert built.item() == pytest.approx(np.average(messages, weights=weights))


def test_a_neighbour_two_hops_away_changes_only_its_own_entity():
    torch.manual_seed(0)
    encoder, text = SubgraphEncoder(5, 4, 6), torch.randn(1, 5)
    near = torch.randn(1, 2, 3, 4), torch.randn(1, 2, 3, 6), torch.ones(1, 2, 3, dtype=bool)
    far = torch.randn(1, 2, 3, 3, 4), torch.randn(1, 2, 3, 3, 6), torch.ones(1, 2, 3, 3, dtype=bool)
    before = encoder(text, near, far)
    far[0][0, 1, 2, 1] += 1
    assert (encoder(text, near, far) != before).any(-1).tolist() == [[False, True]]


def test_the_trained_generator_samples_its_own_guesses_at_the_masked_places():
    torch.manual_seed(0)
    generator = MlmGenerator(3, 10)
    generator.words.weight.data.zero_()
    generator.head.bias.data = torch.tensor([1e-9, 0.25, 0.75]).log()
    masked = (torch.arange(1000) % 2 == 0).reshape(100, 10)
    ids, loss = generator(torch.ones(100, 10, dtype=torch.long), torch.ones_like(masked), masked)
    assert ids[~masked].tolist() == [1] * 500
    assert (ids[masked] == 2).float().mean().item() == pytest.approx(0.75, abs=0.06)
    assert loss.item() == pytest.approx(math.log(4))


def reading(**probabilities):
    return Reading([], {head: np.array(values, float) for head, values in probabilities.items()})


@pytest.mark.parametrize(
    ("options", "whole"),
    [
        ({"score": "rtd"}, 0.75),
        ({"score": "rtd+red", "entity_weight": 2}, 0.75 + 2 * 0.4),
        ({"score": "rtd+dea", "entity_weight": 0.5}, 0.75 + 0.5 * 0.1),
        ({"score": "rtd+red+dea", "entity_weight": 1}, 0.75 + 0.4 + 0.1),
        ({"score": "rtd+red", "entity_weight": 1, "pooling": "worst"}, 0.75 + 0.2),
        ({"score": "red", "entity_weight": 1}, 0.4),
    ],
)
def test_normality_is_the_mean_over_tokens_plus_lambda_times_the_mean_over_entities(options, whole):
    read = reading(rtd=not_replaced(np.log([1, 1e-12])), red=[0.2, 0.6], dea=[0.1, np.nan])  # P(original) = 1/2, 1
    assert normality(read, Recipe(**options), {})["whole"] == pytest.approx(whole)


def test_a_text_with_no_entity_gets_the_entity_term_of_normal_text():
    recipe = Recipe(score="rtd+red", entity_weight=1)
    usual = usual_terms([reading(rtd=[1], red=red) for red in ([0.9], [0.6, 0.8], [])], recipe)
    scores = normality(reading(rtd=[0.5], red=[]), recipe, usual)
    assert scores == pytest.approx({"topic": 0.5, "fact": 0.8, "whole": 1.3})
