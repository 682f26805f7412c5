import json

import pytest

from kgtoolkit import Workspace, sample
from kgtoolkit.cli import main

LINES = sample.CORPUS.read_text(encoding="utf-8").splitlines()


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("evaluation"))
    workspace.ingest(sample.GRAPH)
    for name, topics in (("few", 2), ("many", 30)):
        workspace.train(LINES, "nmf", name, options={"topics": topics})
    return workspace


@pytest.fixture
def run(workspace, capfd):
    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([*map(str, arguments), "-w", str(workspace.path)])
        return stop.value.code, *capfd.readouterr()

    return run


@pytest.mark.parametrize("kind", ["entities", "typed", "contradiction"])
def test_corrupt_marks_exactly_what_it_changed(workspace, kind):
    made = workspace.corrupt(LINES, kind)
    assert made == workspace.corrupt(LINES, kind) != workspace.corrupt(LINES, kind, seed=1)
    assert {each.anomalous for each in made} == {True, False}
    for each in made:
        original = LINES[int(each.id) - 1]
        assert each.anomalous == bool(each.swaps) == (each.text != original)
        if each.swaps:
            assert original.startswith(each.text[: each.swaps[0].start])
            assert original.endswith(each.text[each.swaps[-1].end :])
            assert kind == "entities" or len(each.swaps) == 1


def test_a_contradiction_replaces_a_stated_value_with_an_unstated_one_of_its_type(workspace):
    def values(entity, relation=None):
        return {fact.value for fact in workspace.show(entity).facts if relation in (None, fact.relation)}

    for each in workspace.corrupt(LINES, "contradiction", share=1)[:10]:
        [swap] = each.swaps
        subject = next(m.entity for m in workspace.link(each.text)[0].mentions if m.entity)
        assert swap.original in values(subject) and swap.entity not in values(subject)
        types = values(swap.original, "instance of")
        assert not types or types & values(swap.entity, "instance of")


def test_evaluate_gives_a_row_for_each_file_and_model_and_draws_them(run, tmp_path):
    files = [tmp_path / "typed.jsonl", tmp_path / "$entities$.jsonl"]
    assert run("corrupt", sample.CORPUS, "--lines", "--kind", "typed", "-o", files[0])[0] == 0
    files[1].write_text(run("corrupt", sample.CORPUS, "--lines")[1], encoding="utf-8")

    code, out, _ = run("evaluate", *files, "--json", "--plot", tmp_path / "roc.svg")
    rows = [json.loads(line) for line in out.splitlines()]
    assert [(row["file"], row["method"]) for row in rows] == [(str(f), m) for f in files for m in ("few", "many")]
    assert all(row["auroc_interval"][0] <= row["auroc"] <= row["auroc_interval"][1] for row in rows)
    assert code == 0 and f"many ({rows[3]['auroc']:.1f})" in (tmp_path / "roc.svg").read_text(encoding="utf-8")

    heading, file, row = run("evaluate", files[0], "--method", "many")[1].splitlines()
    assert heading.split()[:2] == ["method", "AUROC"] and file.startswith(str(files[0]))
    assert row.split()[:2] == ["many", f"{rows[1]['auroc']:.1f}"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["evaluate", "{file}"], 'set.jsonl, line 1: evaluating needs "anomalous"'),
        (["evaluate", "{file}", "--method", "date"], "run `kgtoolkit train --method date CORPUS` first"),
        (["evaluate", "{file}", "--plot", "roc.doc"], "must end in one of .png"),
        (["corrupt", "{file}"], "none of the 1 documents allows a swap"),
        (["corrupt", "{file}", "--share", "2"], "at most 1"),
        (["corrupt", "{file}", "-o", "{file}"], "uses that file already"),
    ],
)
def test_bad_input_exits_2_with_the_cause(run, tmp_path, arguments, message):
    file = tmp_path / "set.jsonl"
    file.write_text('{"text": "no name and no label"}\n')
    code, out, error = run(*(argument.format(file=file) for argument in arguments))
    assert (code, out) == (2, "") and message in error
