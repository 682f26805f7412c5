import numpy as np
import pytest
import torch
from pykeen.evaluation import RankBasedEvaluator

from kgtoolkit.errors import InputError
from kgtoolkit.kg.embeddings.fast import FastLearner
from kgtoolkit.kg.embeddings.recipes import RECIPES, recipe_of
from kgtoolkit.kg.embeddings.triples import read_keys

FAST = ["transe", "distmult", "complex", "rotate"]


@pytest.mark.parametrize("name", [*RECIPES, "tucker", "pairre", "rgcn"])
def test_pykeen_gives_our_scores_and_our_mrr(bare, files, name):
    epochs = {"transe-original": 40, "rgcn": 2}.get(name, 6)
    report = bare.embed(name, 16, epochs=epochs, test=files / "test.tsv")
    model, factory = bare.pykeen()
    test = factory.map_triples(np.loadtxt(files / "test.tsv", str, delimiter="\t"))
    evaluator = RankBasedEvaluator()
    theirs = evaluator.evaluate(model, test, 64, additional_filter_triples=[factory.mapped_triples], use_tqdm=False)
    assert report.test.mrr == pytest.approx(theirs.get_metric("both.realistic.inverse_harmonic_mean_rank"), abs=1e-5)
    assert report.test.hits_at_10 == pytest.approx(theirs.get_metric("both.realistic.hits_at_10"))
    assert report.test.mrr > (0.2 if name in FAST else 0.08)  # guessing gives 0.05

    pair = torch.tensor([[factory.entity_to_id["person1"], factory.relation_to_id["home"]]])
    with torch.inference_mode():
        scores = model.predict_t(pair)[0]
    predicted = bare.predict("person1", "home")
    expected = [float(scores[factory.entity_to_id[each.id]]) for each in predicted]
    assert [each.score for each in predicted] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("name", FAST)
def test_the_written_gradients_are_autograds(name):
    recipe = recipe_of(name, 8)
    learner = FastLearner(recipe, 12, 2, 0, torch.device("cpu"))
    learner.products, learner.draw = torch.float32, lambda count: torch.arange(10)
    entities, relations = (
        table.normal_(generator=learner.random).clone().requires_grad_() for table in learner.vectors()
    )
    batch, boosts = torch.tensor([[0, 0, 1], [2, 1, 1], [0, 1, 3]]), torch.linspace(0, 1, 12)

    def numbers(x):
        return torch.view_as_complex(x.unflatten(-1, (-1, 2))) if recipe.geometry.complex else x

    heads, kinds, tails = torch.cat([batch, batch.flip(1)]).T
    h, r, t = numbers(entities[heads]), numbers(relations[2 * kinds + torch.arange(6) // 3]), numbers(entities[:10])
    queries = (h + r if name == "transe" else h * r)[:, None]
    scores = -(queries - t).norm(dim=-1) if recipe.geometry.distance else (queries * t.conj()).real.sum(-1)
    logits = scores + boosts[:10] * (torch.arange(10) != tails[:, None])
    loss = torch.nn.functional.cross_entropy(logits, tails, reduction="sum")
    loss += recipe.query_penalty / 2 * queries.abs().square().sum()
    (loss + recipe.n3_penalty * sum(x.abs().pow(3).sum() for x in (h, r, t[tails]))).backward()

    learner.step(batch, boosts, rate=0.1)
    squares = [recipe.first_square + table.grad.square().mean(1) for table in (entities, relations)]
    torch.testing.assert_close(learner.entities.vectors, entities - 0.1 * entities.grad / squares[0].sqrt()[:, None])
    torch.testing.assert_close(learner.relations.squares, squares[1])


def test_the_original_transe_keeps_entities_at_length_one(bare):
    bare.embed("transe-original", epochs=2)
    vectors = bare.vectors()
    assert np.linalg.norm(vectors.matrix, axis=1) == pytest.approx(1, abs=1e-5)
    assert vectors.directed[1::2] == pytest.approx(-vectors.directed[::2], abs=1e-6)


def test_numpy_gives_the_plausibility_that_training_measured(bare, files, tmp_path):
    false = tmp_path / "false.tsv"
    false.write_text("".join(f"person{i}\thome\ttown{(i + 1) % 9}\n" for i in range(30)))
    test = files / "test.tsv"
    report = bare.embed("complex", 16, epochs=20, test=test, test_negatives=false)
    true, wrong = (bare.vectors().plausibility(*read_keys(path, bare.store).T) for path in (test, false))
    assert report.accuracy == np.concatenate([true > 0.5, wrong <= 0.5]).mean() > 0.7


@pytest.mark.parametrize("name", ["nodepiece", "distmultliteral", "transz"])
def test_a_model_that_cannot_serve_is_refused_with_the_choices(bare, name):
    with pytest.raises(InputError, match="choose from transe.*tucker"):
        bare.embed(name)
