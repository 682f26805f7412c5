from itertools import count, islice

import pytest

from kgtoolkit import InputError, Workspace, batching

TEXTS = [f"Bob Dylan was born in {town} in {1930 + year}." for year in range(6) for town in ("Duluth", "Chicago")]


@pytest.fixture
def scored(monkeypatch):
    """The texts that reach a detector, two to a batch."""
    monkeypatch.setattr(batching, "BATCH_DOCUMENTS", 2)
    texts, run = [], Workspace.run

    def spy(self, job, given):
        return run(self, job, (texts.extend(document.text for document in batch) or batch for batch in given))

    monkeypatch.setattr(Workspace, "run", spy)
    return texts


def interrupt(workspace, output, after=5):
    stream = workspace.score_stream(TEXTS, output=output)
    list(islice(stream, after))
    stream.close()
    assert not output.exists()


def test_an_endless_input_is_scored_as_it_comes(trained, scored):
    stream = trained.score_stream(f"Text {number}." for number in count())
    assert [result.text for result in islice(stream, 3)] == ["Text 0.", "Text 1.", "Text 2."]
    assert len(scored) < 30


@pytest.mark.parametrize("name", ["r.jsonl", "r.csv"])
def test_an_interrupted_output_resumes_to_the_same_file(trained, scored, tmp_path, name):
    whole = trained.score(TEXTS)
    whole.save(tmp_path / f"whole-{name}")
    interrupt(trained, tmp_path / name)
    with (tmp_path / f".{name}.journal").open("ab") as journal:
        journal.write(b'0123 {"id": "cut sh')
    scored.clear()
    assert list(trained.score_stream(TEXTS, output=tmp_path / name)) == whole
    assert scored == TEXTS[5:]
    assert (tmp_path / name).read_bytes() == (tmp_path / f"whole-{name}").read_bytes()
    assert len(list(tmp_path.iterdir())) == 2


def test_resuming_reuses_nothing_that_has_changed(trained_copy, scored, tmp_path):
    workspace = trained_copy
    changed = [*TEXTS[:3], "Another text.", *TEXTS[4:]]
    interrupt(workspace, tmp_path / "r.jsonl")
    scored.clear()
    list(workspace.score_stream(changed, output=tmp_path / "r.jsonl"))
    assert scored == changed[3:]

    interrupt(workspace, tmp_path / "s.jsonl")
    workspace.edit(add=[("Bob Dylan", "place of birth", "Chicago")])
    scored.clear()
    list(workspace.score_stream(TEXTS, output=tmp_path / "s.jsonl"))
    assert scored == TEXTS


def test_two_runs_cannot_write_one_output(trained, tmp_path):
    first = trained.link_stream(TEXTS, output=tmp_path / "r.jsonl")
    next(first)
    with pytest.raises(InputError, match="another run"):
        next(trained.link_stream(TEXTS, output=tmp_path / "r.jsonl"))
    assert len(list(first)) == len(TEXTS) - 1
