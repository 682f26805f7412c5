import shutil
import subprocess
import sys

import msgspec
import pytest

from kgtoolkit import Document, InputError, NotReadyError, Workspace, sample
from kgtoolkit.cli import main

WRONG = "Bob Dylan was born in Chicago."


def claims(workspace, text):
    return {finding.text: finding for finding in workspace.score([text])[0].mentions if finding.relation}


def contradicted(workspace, text):
    return [words for words, finding in claims(workspace, text).items() if finding.verdict == "contradicted"]


def test_a_false_claim_is_contradicted_with_what_the_graph_holds_instead(trained):
    (result,) = trained.score(WRONG)
    dylan, chicago = result.mentions
    assert (chicago.start, chicago.end, chicago.verdict) == (22, 29, "contradicted")
    assert (chicago.subject, chicago.relation, chicago.expected) == ("Bob Dylan", "place of birth", ("Duluth",))
    assert chicago.evidence == (("Bob Dylan", "place of birth", "Duluth"),)
    assert chicago.explanation == "the graph gives Bob Dylan's place of birth as Duluth"
    assert chicago.anomaly > dylan.anomaly
    assert result.flagged and result.checked and result.counts.contradicted == 1


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Max Planck was a physicist. He was born in Munich.", "Munich"),
        ("Bob Dylan was not born in Duluth.", "Duluth"),
        ("Bob Dylan was born in 1951.", "1951"),
        ("The capital of Canada is Toronto.", "Toronto"),
    ],
)
def test_pronouns_denials_and_dates_are_checked(trained, text, words):
    assert contradicted(trained, text) == [words]


@pytest.mark.parametrize(
    "text",
    [
        "Bob Dylan was born in Duluth.",
        "Bob Dylan was not born in Chicago.",
        "Was Bob Dylan born in Chicago?",
        "Bob Dylan's friend was born in Chicago.",
        "Bob Dylan played in Chicago.",
        "Bob Dylan was a painter.",
    ],
)
def test_what_the_graph_does_not_rule_out_is_not_accused(trained, text):
    assert contradicted(trained, text) == []


def test_a_known_place_at_the_end_of_an_unknown_name_is_read_apart(trained):
    (result,) = trained.score("Duluth is in the Northern Highlands of Canada.")
    assert [finding.text for finding in result.mentions] == ["Duluth", "Northern Highlands", "Canada"]
    assert trained.score("The Northern Highlands of Canada are cold.")[0].mentions[0].entity is None


def test_an_unverified_claim_says_why_and_its_document_is_unchecked(trained):
    assert claims(trained, "Bob Dylan died in Chicago.")["Chicago"].reason == "graph silent"
    assert not trained.score("Bob Dylan died in Chicago.")[0].checked


def test_an_edit_changes_the_next_verdict_and_new_entities_are_checked(trained_copy):
    assert contradicted(trained_copy, WRONG) == ["Chicago"]
    trained_copy.edit(
        remove=[("Bob Dylan", "place of birth", "Duluth")],
        add=[("Bob Dylan", "place of birth", "Chicago"), ("Miles Davis", "place of birth", "Alton")],
    )
    assert claims(trained_copy, WRONG)["Chicago"].verdict == "supported"
    assert claims(trained_copy, "Miles Davis was born in Chicago.")["Chicago"].expected == ("Alton",)


def test_an_override_changes_the_next_verdict_until_it_is_reset(trained_copy, capsys):
    with pytest.raises(SystemExit):
        main(["-w", str(trained_copy.path), "relations", "place of birth", "--values", "partial"])
    assert "partial list" in capsys.readouterr().out
    assert claims(trained_copy, WRONG)["Chicago"].reason == "list may be partial"
    assert trained_copy.override("place of birth", reset=True).values == "one"
    assert contradicted(trained_copy, WRONG) == ["Chicago"]


def test_a_document_scores_the_same_alone_and_in_a_batch(trained):
    texts = [*sample.CORPUS.read_text(encoding="utf-8").splitlines(), WRONG, "", "😀", "第一" * 900]
    documents = [Document(str(position), text) for position, text in enumerate(texts)]
    together = trained.score(documents)
    fresh = Workspace(trained.path)
    for document, result in list(zip(documents, together, strict=True))[::-7]:
        assert msgspec.to_builtins(fresh.score([document])[0]) == msgspec.to_builtins(result)
    assert all(0 <= result.anomaly <= 1 for result in together)


def test_a_claim_at_the_end_of_a_long_text_is_found(trained):
    text = "It rained 😀 and then it stopped. " * 396 + WRONG  # twelve full sections, then the claim
    (finding,) = [f for f in trained.score(text)[0].mentions if f.verdict == "contradicted"]
    assert text[finding.start : finding.end] == "Chicago"


@pytest.mark.parametrize("subject", ["Bob Dylan", "Bob_Dylan"])
def test_a_subject_given_by_id_or_title_stands_for_the_pronoun(trained, subject):
    document = Document("1", "He was born in Chicago.", subject=subject)
    assert contradicted(trained, document) == ["Chicago"]


def test_torch_in_batches_agrees_with_int8(trained, monkeypatch):
    texts = [WRONG, "", *sample.TEXTS, "Nothing is named here."]
    quick = trained.score(texts)
    monkeypatch.setenv("KGTOOLKIT_DEVICE", "cpu-fp32")
    for exact, result in zip(Workspace(trained.path).score(texts), quick, strict=True):
        assert exact.counts == result.counts
        assert exact.fact_anomaly == pytest.approx(result.fact_anomaly, abs=0.1)


def test_scoring_imports_no_training_library(trained):
    heavy = {"torch", "transformers", "spacy", "pykeen", "sklearn", "pandas"}
    code = (
        f"import sys, kgtoolkit; kgtoolkit.Workspace(sys.argv[1]).score({WRONG!r}); print({heavy} & set(sys.modules))"
    )
    run = subprocess.run([sys.executable, "-c", code, trained.path], capture_output=True, text=True, check=True)
    assert run.stdout.strip() == "set()"


def test_a_graph_alone_trains_repeatably_with_the_topic_score_off(tmp_path, tiny_encoder):
    workspace = Workspace(tmp_path)
    workspace.ingest(sample.GRAPH)
    scores = []
    for _ in range(2):
        workspace.train(encoder=tiny_encoder, seed=3, vectors=False, options={"sentences": 200, "trials": 40})
        scores.append(workspace.score(WRONG)[0])
    assert scores[0].topic_anomaly is None
    real = workspace.score(sample.CORPUS, lines=True)
    assert not any(result.flagged for result in real if not result.counts.contradicted)
    assert scores[0].anomaly == scores[0].fact_anomaly == scores[1].anomaly


def test_a_corpus_alone_gives_the_topic_score(tmp_path, tiny_encoder):
    workspace = Workspace(tmp_path)
    workspace.train(sample.CORPUS, lines=True, encoder=tiny_encoder)
    usual, odd = workspace.score(["Frida Kahlo was a Mexican painter. She was born in Mexico.", "0x7f 0x45 ## 0x4c ?!"])
    assert usual.fact_anomaly is None
    assert odd.topic_anomaly > usual.topic_anomaly


def test_the_demo_leaves_a_workspace_with_other_work_alone(trained):
    with pytest.raises(InputError, match="holds your own work"):
        trained.demo()


def test_a_model_refuses_a_graph_that_it_was_not_trained_on(trained_copy, tmp_path):
    shutil.rmtree(trained_copy.graph_folder)
    (tmp_path / "other.csv").write_text("subject,relation,object\nBob Dylan,place of birth,Chicago\n")
    Workspace(trained_copy.path).ingest(tmp_path / "other.csv")
    with pytest.raises(NotReadyError):
        Workspace(trained_copy.path).score(WRONG)


def test_with_little_real_text_only_the_leading_name_of_a_crowded_sentence_is_accused(trained):
    assert contradicted(trained, "Bob Dylan was born in Chicago in 1941.") == ["Chicago"]
    assert contradicted(trained, "Max Planck met Bob Dylan, who was born in Chicago.") == []
