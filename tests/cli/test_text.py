import io
import json
import os
import select
import subprocess
import sys
import tempfile

import pytest

from kgtoolkit import Workspace
from kgtoolkit.cli import main

WRONG, RIGHT = "Bob Dylan was born in Chicago.", "Bob Dylan was born in Duluth."


@pytest.fixture
def run(trained, capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KGTOOLKIT_WORKSPACE", str(trained.path))

    def run(*words):
        capfd.readouterr()
        with pytest.raises(SystemExit) as stop:
            main(words)
        return stop.value.code, *capfd.readouterr()

    return run


def test_score_marks_the_doubtful_words_and_gives_the_reason(run):
    status, out, err = run("score", "--text", WRONG, "--text", "")
    assert status == 0
    assert "Bob Dylan was born in [Chicago ✗]." in out
    assert "✗ Chicago: the graph gives Bob Dylan's place of birth as Duluth." in out
    assert "2: anomaly 0.000, nothing could be checked" in out
    assert "2 documents: 1 flagged, 1 with a contradiction, 1 unchecked" in err


def test_mentions_with_one_reason_share_its_line(run):
    out = run("score", "--text", f"{WRONG} Bob Dylan was born in Warsaw.")[1]
    assert "✗ Chicago; Warsaw: the graph gives" in out


def test_json_has_the_keys_of_the_contract(run):
    result = json.loads(run("score", "--text", WRONG, "--json")[1])
    assert result.keys() >= {"id", "anomaly", "topic_anomaly", "fact_anomaly", "flagged", "mentions", "labels"}
    assert [result["labels"][each] for each in result["mentions"][-1]["expected"]] == ["Duluth"]
    linked = json.loads(run("link", "--text", WRONG, "--json", "--with-text")[1])
    assert [linked["text"][each["start"] : each["end"]] for each in linked["mentions"]] == ["Bob Dylan", "Chicago"]


def test_what_a_library_prints_stays_out_of_the_json(run, monkeypatch):
    quiet = Workspace.run
    monkeypatch.setattr(Workspace, "run", lambda *arguments: print("A worker died") or quiet(*arguments))
    _, out, err = run("link", "--text", WRONG, "--json")
    assert json.loads(out)["id"] == "1" and "A worker died" in err


def test_link_shows_names_confidence_and_unknown_names(run):
    out = run("link", "--text", "In 1970 Bob Dylan met Zorblax Quux.")[1]
    assert "Bob Dylan → Bob Dylan" in out and "%" in out
    assert "Zorblax Quux: not in the graph" in out


def test_a_text_cannot_steer_the_terminal(run):
    assert "\x1b" not in run("score", "--text", f"\x1b[2J{WRONG}")[1] + run("score", "\x1b[2J.txt")[2]


@pytest.mark.parametrize(
    ("text", "state", "status"),
    [(WRONG, "contradicted", 1), (WRONG, "flagged", 1), (RIGHT, "contradicted,unchecked", 0), ("Hi.", "unchecked", 1)],
)
def test_fail_on_sets_the_exit_status(run, text, state, status):
    assert run("score", "--text", text, "--fail-on", state)[0] == status


def test_worst_prints_only_the_oddest_while_the_files_get_everything(run, tmp_path):
    options = (
        "--worst",
        "1",
        "--rank-by",
        "facts",
        "--json",
        "--with-text",
        "-o",
        "all.jsonl",
        "--html",
        "report.html",
    )
    out = run("score", "--text", RIGHT, "--text", WRONG, *options)[1]
    assert json.loads(out)["id"] == "2"
    assert [json.loads(line)["text"] for line in (tmp_path / "all.jsonl").read_text().splitlines()] == [RIGHT, WRONG]
    assert "Report on 2 documents" in (tmp_path / "report.html").read_text()
    assert {path.name for path in tmp_path.iterdir()} == {"all.jsonl", "report.html"}


def test_a_bad_record_loses_no_other_and_sets_the_exit_status(run, tmp_path):
    (tmp_path / "d.jsonl").write_text('{"id": "a", "text": "One."}\n{oops\n{"id": "b", "text": "Two."}\n')
    status, out, err = run("score", "d.jsonl", "--json")
    assert (status, [json.loads(line)["id"] for line in out.splitlines()]) == (2, ["a", "b"])
    assert "d.jsonl, line 2: not valid JSON" in err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["score"], "give either files"),
        (["score", "absent.txt"], "absent.txt: no such file"),
        (["score", "d.csv", "-o", "d.csv"], "uses that file already"),
        (["score", "--text", "One.", "--html", "d.csv"], "must end in .html"),
        (["score", WRONG], "write --text"),
        (["score", "d.csv", "--method", "nmf"], "run `kgtoolkit train --method nmf CORPUS`"),
        (["score", "d.csv", "--method", "../x"], "there is no model"),
        (["score", "d.csv", "--fail-on", "wrong"], "--fail-on takes"),
        (["score", "d.csv", "-w", "new"], "run `kgtoolkit ingest FILE`, then `kgtoolkit train"),
        (["link", "d.csv", "-w", "new"], "run `kgtoolkit ingest FILE`"),
        (["train", "-w", "new"], "run `kgtoolkit ingest FILE`"),
        (["train", "--method", "nmf", "-w", "new"], "name a corpus"),
        (["train", "d.csv", "--name", "../x", "-w", "new"], "cannot name a model"),
        (["train", "d.csv", "--set", "rank", "-w", "new"], "NAME=VALUE"),
        (["train", "d.csv", "--flag-share", "5", "-w", "new"], "between 0 and 1"),
        (["serve", "--host", "0.0.0.0"], "set a token"),
    ],
)
def test_a_mistake_exits_2_with_its_cure_and_changes_nothing(run, tmp_path, words, message):
    (tmp_path / "d.csv").write_text("text\nOne.\n")
    status, out, err = run(*words)
    assert (status, out) == (2, "")
    assert message in err
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("d.csv", "text\nOne.\n")]


def test_status_says_what_to_run_next(run):
    assert "kgtoolkit ingest FILE" in run("status", "-w", "new")[1]
    status = json.loads(run("status", "--json")[1])
    assert status["entities"] > 0 and status["facts"] > 0
    assert ([model["name"] for model in status["models"]], status["next"]) == (
        ["grounded"],
        'kgtoolkit score --text "..."',
    )


def test_any_command_ends_quietly_at_a_closed_pipe(trained):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "kgtoolkit", "-w", trained.path, "relations"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_the_signs_stay_apart_where_the_locale_lacks_them(trained, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(printed := io.BytesIO(), "cp1252"))
    with pytest.raises(SystemExit):
        main(["score", "-w", str(trained.path), "--text", WRONG])
    assert "[Chicago ✗]" in printed.getvalue().decode()


def test_a_second_demo_does_not_replace_a_model_that_was_trained_since(trained_copy, run):
    (trained_copy.path / "demo").write_text("an earlier model")
    status, _, err = run("demo", "-w", str(trained_copy.path))
    assert status == 2 and "holds your own work" in err


def test_a_pipe_is_answered_line_by_line_and_a_closed_one_ends_quietly_without_heavy_imports(trained):
    command = [sys.executable, "-X", "importtime", "-m", "kgtoolkit", "score", "-", "--lines", "--json"]
    with (
        tempfile.TemporaryFile("w+") as errors,
        subprocess.Popen([*command, "-w", trained.path], stdin=-1, stdout=-1, stderr=errors, text=True) as process,
    ):
        for text, contradicted in ((WRONG, 1), (RIGHT, 0)):
            print(text, file=process.stdin, flush=True)
            assert select.select([process.stdout], [], [], 120)[0]
            assert json.loads(process.stdout.readline())["counts"]["contradicted"] == contradicted
        process.stdout.close()
        print(RIGHT, file=process.stdin, flush=True)
        assert process.wait(120) == 141
        errors.seek(0)
        lines = errors.read().splitlines()
    assert [line for line in lines if not line.startswith("import time:")] == []
    imported = {line.split("|")[-1].strip() for line in lines}
    assert not imported & {"torch", "spacy", "transformers", "pykeen", "sklearn", "pandas", "fastapi", "jinja2"}
