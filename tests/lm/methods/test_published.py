"""One contract for every published method, on the sample with a tiny encoder."""

import subprocess
import sys

import numpy as np
import pytest

from kgtoolkit import Document, InputError, Workspace, sample
from kgtoolkit.lm import methods
from kgtoolkit.lm.recipes.entities import Neighbourhoods

WITH_ENTITIES = ("date-wklm", "date-ernie", "date-wklm-ernie", "date-wklm-coke")
WITHOUT_GRAPH = ("date", "nmf", "vae")
LINES = sample.CORPUS.read_text(encoding="utf-8").splitlines()
QUICK = {"window": 48, "batch_tokens": 512, "layers": 1}


def train(workspace, encoder, method, name=None, epochs=0.5, seed=0, **options):
    options = options if method in ("nmf", "vae") else QUICK | options
    return workspace.train(LINES, method, name, encoder=encoder, epochs=epochs, seed=seed, options=options)


@pytest.fixture(scope="module")
def workspace(tmp_path_factory, tiny_encoder):
    workspace = Workspace(tmp_path_factory.mktemp("methods"))
    for method in WITHOUT_GRAPH:
        train(workspace, tiny_encoder, method, epochs=3)
    workspace.ingest(sample.GRAPH)
    workspace.embed("complex", 16, epochs=5)
    for method in WITH_ENTITIES:
        train(workspace, tiny_encoder, method)
    return workspace


@pytest.mark.parametrize("method", WITHOUT_GRAPH + WITH_ENTITIES)
def test_a_score_depends_on_its_document_alone(workspace, method):
    texts = [LINES[0], "", "\u200b", "no name here", "Bob Dylan", " ".join(LINES[:9])]
    documents = [Document(str(number), text) for number, text in enumerate(texts)]
    results = workspace.score(documents, method)
    assert list(results) == [workspace.score(document, method)[0] for document in documents]
    for result in results:
        assert 0 <= result.anomaly <= 1 and result.flagged == (result.anomaly > 0.5)
        assert result.topic_anomaly is not None
        assert (result.fact_anomaly is not None) == (method in WITH_ENTITIES)


@pytest.mark.parametrize("method", WITH_ENTITIES)
def test_every_name_of_a_long_text_gets_its_own_score_and_no_verdict(workspace, method):
    text = " ".join(LINES[:20])
    result = workspace.score(text, method)[0]
    names = [m for m in workspace.link(text)[0].mentions if m.entity and m.form != "short"]
    assert [(m.start, m.end, m.entity) for m in result.mentions] == [(m.start, m.end, m.entity) for m in names]
    assert {mention.verdict for mention in result.mentions} == {"unverified"}
    assert len({mention.anomaly for mention in result.mentions}) > len(names) / 2
    assert result.labels.keys() == {mention.entity for mention in names}


@pytest.mark.parametrize("method", WITHOUT_GRAPH)
def test_text_in_other_words_is_odder_than_the_corpus(workspace, method):
    odd = workspace.score("zxq vvkj qqxz 0x7f jjvq xkcz", method)[0]
    assert odd.anomaly > np.median([result.anomaly for result in workspace.score(LINES, method)])


@pytest.mark.parametrize(
    ("method", "options"),
    [("date-wklm", {"score": "red", "mlm": 0}), ("date-ernie", {"score": "dea", "hide_share": 0.4})],
)
def test_an_entity_head_learns_to_tell_swapped_names_from_the_corpuss(workspace, tiny_encoder, method, options):
    lines = LINES[:16]
    rates = {"rtd": 0, "encoder_rate": 3e-3, "head_rate": 5e-3, "frozen_words": False, "batch_tokens": 256}
    workspace.train(lines, method, "head", encoder=tiny_encoder, epochs=40, options=rates | options)
    swapped = [{"text": each.text, "anomalous": True} for each in workspace.corrupt(lines, share=1)]
    [figures] = workspace.evaluate(swapped + [{"text": line, "anomalous": False} for line in lines], "head")
    assert figures.auroc > 75


def test_a_seed_repeats_a_model_that_uses_every_part(workspace, tiny_encoder):
    parts = {"generator": "mlm", "scratch": True, "dropout": 0.5, "joint": True, "decoys": 0, "score": "rtd+red+dea"}
    scores = []
    for _ in range(2):
        train(workspace, tiny_encoder, "date-wklm-coke", "all", epochs=0.2, seed=1, **parts)
        scores.append([result.anomaly for result in workspace.score([*LINES[:3], "Bob Dylan"], "all")])
    assert scores[0] == scores[1] and len(set(scores[0])) == 4


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("date", {"score": "rtd+red"}, "red=0 leaves that head untrained"),
        ("date", {"red": 1}, "start from --method date-wklm"),
        ("date-wklm", {"dea": 1}, "start from --method date-ernie"),
        ("date-wklm", {"fusion": "fixed"}, "fusion needs entity vectors"),
        ("nmf", {"layers": 2}, "no such option"),
    ],
)
def test_options_that_cannot_work_are_refused_and_the_model_stays(workspace, tiny_encoder, method, options, message):
    before = workspace.model_folder(method)
    with pytest.raises(InputError, match=message):
        train(workspace, tiny_encoder, method, **options)
    assert workspace.model_folder(method) == before


@pytest.mark.parametrize(
    ("method", "corpus", "message"),
    [
        ("date", ["one text"], "--lines"),
        ("date-ernie", ["no name", "nor here"], "names none"),
        ("vae", ["1", "2"], "words"),
    ],
)
def test_a_corpus_with_nothing_to_learn_from_is_refused(workspace, tiny_encoder, method, corpus, message):
    with pytest.raises(InputError, match=message):
        workspace.train(corpus, method, encoder=tiny_encoder)


def test_scoring_imports_no_training_library(workspace):
    script = (
        "import sys, kgtoolkit\n"
        "for method in sys.argv[2:]: kgtoolkit.Workspace(sys.argv[1]).score('Bob Dylan sang in Paris.', method)\n"
        "print({'torch', 'transformers', 'sklearn', 'pykeen', 'spacy', 'pandas'} & sys.modules.keys())"
    )
    command = [sys.executable, "-c", script, workspace.path, *WITHOUT_GRAPH, *WITH_ENTITIES]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "set()\n"


def test_a_neighbourhood_takes_each_relation_in_turn_and_follows_edits(tmp_path):
    graph = tmp_path / "graph.csv"
    graph.write_text("subject,relation,object\na,likes,b\na,likes,c\na,likes,d\na,owns,e\nf,knows,a\n")
    workspace = Workspace(tmp_path / "workspace")
    workspace.ingest(graph)
    a, e, f, owns, knows = workspace.store.keys(["a", "e", "f", "owns", "knows"]).tolist()
    near = Neighbourhoods(workspace.store, 3)
    near.refresh()
    rows = near(np.array([a]))[0].tolist()
    assert rows[0] == [a, -1, 0] and [e, owns, -1] in rows and [f, knows, 1] in rows
    workspace.edit(remove=[("a", "owns", "e")])
    near.refresh()
    assert near(np.array([e]))[0].tolist() == [[e, -1, 0], *[[-1, -1, 0]] * 3]


def test_an_outside_package_registers_the_recipe_in_the_docs(workspace, tiny_encoder, tmp_path, monkeypatch, request):
    page = (request.config.rootpath / "docs" / "methods.md").read_text(encoding="utf-8")
    (tmp_path / "my_methods.py").write_text(page.split("```python\n# my_methods.py\n")[1].split("```")[0])
    (tmp_path / "mine-1.dist-info").mkdir()
    (tmp_path / "mine-1.dist-info" / "entry_points.txt").write_text(
        "[kgtoolkit.methods]\nmine = my_methods:WKLM_COKE\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert "mine" in methods.names()
    train(workspace, tiny_encoder, "mine", epochs=0.3)
    result = workspace.score("Bob Dylan was born in Chicago.", "mine")[0]
    assert result.topic_anomaly is None and len(result.mentions) == 2


@pytest.mark.parametrize("family", ["distilbert", "roberta"])
def test_other_families_of_encoder_train_and_read_past_their_positions(tmp_path, tiny_encoder, family):
    from transformers import AutoConfig, AutoModel, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(tiny_encoder)
    shape = {"hidden_size": 16, "num_attention_heads": 2, "num_hidden_layers": 1, "max_position_embeddings": 40}
    AutoModel.from_config(AutoConfig.for_model(family, vocab_size=len(tokenizer), **shape)).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    workspace = Workspace(tmp_path / "workspace")
    train(workspace, str(tmp_path), "date", epochs=0.2)
    short, long = workspace.score([LINES[0], " ".join(LINES[:5])])
    assert 0 < short.anomaly != long.anomaly < 1
