import pytest

from kgtoolkit import InputError, Result, Workspace
from kgtoolkit.lm import methods
from kgtoolkit.lm.detector import Method


class Constant:
    """The smallest detector: it gives every document the score that it was trained with."""

    @staticmethod
    def train(documents, knowledge, settings, folder):
        (folder / "score").write_text(str(float(settings.options["score"])))

    def __init__(self, folder, knowledge):
        self.value, self.knowledge = float((folder / "score").read_text()), knowledge

    def score(self, batches):
        return ([Result(document.id, self.value, self.value, None, True) for document in batch] for batch in batches)


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    constant = Method(Constant.train, Constant, uses_graph=True, uses_vectors=True)
    monkeypatch.setattr(methods, "method", {"constant": constant}.get)
    return Workspace(tmp_path / "workspace")


def train(workspace, score, name=None, **settings):
    return workspace.train(["A text."], "constant", name, options={"score": score}, **settings)


def test_a_model_is_chosen_by_name_else_by_method_else_as_the_only_one(workspace):
    train(workspace, 0.25, "first")
    assert [workspace.score("x", name)[0].anomaly for name in (None, "first", "constant")] == [0.25] * 3
    train(workspace, 0.5, "second")
    assert workspace.score("x", "second")[0].anomaly == 0.5
    with pytest.raises(InputError, match="--method: first, second"):
        workspace.score("x")


def test_the_detector_is_kept_until_another_process_retrains_it(workspace):
    train(workspace, 0.25)
    assert workspace.detector() is workspace.detector()
    train(Workspace(workspace.path), 0.5)
    assert workspace.score("x")[0].anomaly == 0.5


def test_a_failed_training_leaves_the_last_model(workspace):
    train(workspace, 0.25)
    with pytest.raises(ValueError):
        train(workspace, "not a number")
    assert Workspace(workspace.path).score("x")[0].anomaly == 0.25


def test_an_empty_document_is_unchecked_and_not_odd(workspace):
    train(workspace, 0.9)
    assert workspace.score(" \n") == [Result("1", 0.0, 0.0, None, False, checked=False)]


def test_training_embeds_first_and_keeps_its_vectors_through_a_later_embed(workspace, tmp_path):
    (tmp_path / "g.csv").write_text("subject,relation,object\nAda,knows,Bea\nBea,knows,Cy\nCy,knows,Ada\n")
    workspace.ingest(tmp_path / "g.csv")
    train(workspace, 0.5, "bare", vectors=False)
    assert workspace.vector_summary() is None and workspace.detector("bare").knowledge.vectors is None
    train(workspace, 0.5, "pinned")
    space = workspace.vector_summary().id
    assert workspace.embed(dim=8, epochs=1, fresh=True).space.id != space
    assert Workspace(workspace.path).detector("pinned").knowledge.vectors.space == space
