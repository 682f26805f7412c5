import itertools
from types import SimpleNamespace

import numpy as np
import pytest

from kgtoolkit import Workspace
from kgtoolkit.errors import InputError, NotReadyError
from kgtoolkit.kg.embeddings import training
from kgtoolkit.kg.embeddings.fast import FastLearner
from kgtoolkit.kg.embeddings.ranking import Ranking


def pin(workspace):
    folder = workspace.models_folder / "detector" / "v-0"
    folder.mkdir(parents=True)
    (folder / "space").write_text(workspace.vectors().space)
    return workspace.vectors()


def graph_of(tmp_path, text):
    (tmp_path / "graph.tsv").write_text(text)
    workspace = Workspace(tmp_path / "workspace")
    workspace.ingest(tmp_path / "graph.tsv")
    return workspace


def test_a_seed_repeats_a_run(bare):
    def matrix(seed):
        bare.embed(dim=8, epochs=1, seed=seed, fresh=True)
        return bare.vectors().matrix

    first = matrix(1)
    assert np.array_equal(first, matrix(1))
    assert not np.array_equal(first, matrix(2))


def test_an_unchanged_graph_is_measured_without_training(embedded, files):
    before = embedded.vector_summary()
    report = embedded.embed(test=files / "test.tsv")
    assert (report.action, report.train_seconds, report.space) == ("kept", 0, before)
    assert report.test.mrr > 0.4
    assert sum(kind.triples for kind in report.test.kinds.values()) == report.test.triples == 30


def test_test_triples_with_unseen_parts_are_skipped_and_counted(embedded, tmp_path):
    (tmp_path / "test.csv").write_text(
        "subject,relation,object\nperson1,home,town2\nnobody,home,town1\nperson1,x,town1\n"
    )
    report = embedded.embed(test=tmp_path / "test.csv")
    assert (report.test.triples, report.test.skipped) == (1, 2)


def test_validation_triples_in_the_graph_are_learnt_only_after_they_are_measured(embedded, files, monkeypatch):
    seen, train = [], FastLearner.train
    monkeypatch.setattr(FastLearner, "train", lambda self, rows, pace: (seen.append(rows), train(self, rows, pace)))
    report = embedded.embed(valid=files / "valid.tsv")
    first, last = (set(map(tuple, rows)) for rows in seen)
    assert report.action == "trained"
    assert (len(first), len(first | last)) == (report.space.triples - 100, report.space.triples)


def test_training_stops_early_and_keeps_the_best_weights(bare, files, monkeypatch):
    at_checks, figures = [], itertools.count(0.9, -0.1)

    def falling(self, learner):
        at_checks.append(learner.entities.vectors.clone())
        return next(figures)

    monkeypatch.setattr(Ranking, "mrr", falling)
    monkeypatch.setattr("kgtoolkit.kg.embeddings.embedding.LAST_RATE", 1e-30)
    report = bare.embed(dim=8, epochs=10, valid=files / "valid.tsv")
    assert (report.stopped, report.epochs) == ("validation", pytest.approx(5, abs=0.1))
    assert np.array_equal(bare.vectors().matrix, at_checks[0])


def test_a_capped_run_cools_down_within_the_cap_and_the_next_goes_on(bare, monkeypatch):
    rates, step, ticks = [], FastLearner.step, itertools.count()
    monkeypatch.setattr(training, "time", SimpleNamespace(perf_counter=lambda: next(ticks) / 100))
    monkeypatch.setattr(FastLearner, "step", lambda self, *given: (rates.append(given[-1]), step(self, *given)))
    capped = bare.embed(dim=8, epochs=10, seconds=0.5)
    assert (capped.stopped, capped.space.finished) == ("seconds", False)
    assert 0.45 < capped.train_seconds <= 0.5
    assert rates[-1] < rates[0] / 5
    rest = bare.embed()
    assert (rest.action, rest.epochs, rest.space.finished, len(rates)) == ("resumed", 10, True, 160)


def test_an_interrupted_run_leaves_the_old_vectors_and_resumes(embedded, monkeypatch):
    before, step, steps = embedded.vector_summary(), FastLearner.step, itertools.count(1)

    def interrupted(self, *given):
        if next(steps) == 100:
            raise KeyboardInterrupt
        step(self, *given)

    monkeypatch.setattr(FastLearner, "step", interrupted)
    with pytest.raises(KeyboardInterrupt):
        embedded.embed("distmult", 8, epochs=10)
    assert embedded.vector_summary() == before
    assert embedded.embed("distmult", 8, epochs=10).action == "resumed"
    assert next(steps) < 180


@pytest.mark.parametrize("model", ["transe", "mure"])
def test_an_update_stays_in_the_space_and_moves_only_what_changed(bare, model):
    bare.embed(model, 16, epochs=10)
    before = pin(bare)
    bare.edit(
        add=[("newcomer", "home", "town4"), ("newcomer", "friend", "person13"), ("newcomer", "mentor", "person4")]
    )
    report, after = bare.embed(), bare.vectors()
    assert (report.action, after.space, report.space.model) == ("updated", before.space, model)
    keys = before.triples.entities
    moved = bare.store.entities(keys[np.abs(before.of(keys) - after.of(keys)).max(1) > 1e-6])["id"].to_pylist()
    assert set(moved) == {"town4", "person13", "person4"}
    assert "town4" in [each.id for each in bare.predict("newcomer", "home", 3)[:3]]


def test_an_update_unlearns_a_replaced_fact(embedded):
    old = [(fact.relation, fact.value) for fact in embedded.show("person0").facts]
    before = embedded.plausibility("person0", "home", "town5")
    embedded.edit(remove=[("person0", *fact) for fact in old], add=[("person0", "home", "town5")])
    assert embedded.embed().action == "updated"
    assert embedded.plausibility("person0", "home", "town5") > 20 * before


def test_a_new_space_spares_a_pinned_one_and_no_other(embedded):
    pinned = pin(embedded)
    unpinned = embedded.embed(dim=4, epochs=1).space.id
    embedded.embed("complex", 4, epochs=1)
    assert np.array_equal(embedded.vectors(pinned.space).matrix, pinned.matrix)
    assert embedded.vectors(unpinned) is None
    assert embedded.embed("transe").space.id == embedded.vectors().space == pinned.space


def test_one_fact_is_enough(tmp_path):
    workspace = graph_of(tmp_path, "Ada\tknows\tBen\n")
    assert workspace.embed().space.entities == 2
    assert 0 < workspace.plausibility("Ada", "knows", "Ben") < 1


def test_a_graph_of_values_alone_has_nothing_to_embed(tmp_path):
    workspace = graph_of(tmp_path, "Ada\tborn\t1815-12-10\n")
    assert (workspace.embed().action, workspace.vectors()) == ("nothing", None)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"seconds": 0}, "--seconds"),
        ({"epochs": float("nan")}, "--epochs"),
        ({"dim": 0}, "--dim"),
        ({"model": "ComplEx", "dim": 7}, "even"),
        ({"seed": -1}, "--seed"),
        ({"test": "missing.tsv"}, "missing.tsv"),
        ({"test_negatives": "false.tsv"}, "give --test"),
    ],
)
def test_bad_options_name_their_cause(bare, options, cause):
    with pytest.raises(InputError, match=cause):
        bare.embed(**options)


def test_too_early_says_what_to_run(bare, tmp_path):
    with pytest.raises(NotReadyError, match="kgtoolkit ingest"):
        Workspace(tmp_path / "empty").embed()
    with pytest.raises(NotReadyError, match="kgtoolkit embed"):
        bare.similar("person1")
