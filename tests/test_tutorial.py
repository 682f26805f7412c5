import csv
import gzip
import re
import shlex
from collections import defaultdict
from pathlib import Path

import pytest
import wikidata_samples

from kgtoolkit import Workspace, sample
from kgtoolkit.cli import main
from kgtoolkit.kg.readers import READERS

ROOT = Path(__file__).parents[1]


def sample_as_wikidata(path):
    """The sample's facts between entities, as a dump."""
    with sample.GRAPH.open(encoding="utf-8") as file:
        rows = [row for row in list(csv.reader(file))[1:] if row[1] not in ("alias", "demonym", "date of birth")]
    relations = {"instance of": "P31", "country": "P17", "continent": "P30"}
    for name in sorted({row[1] for row in rows} - relations.keys()):
        relations[name] = f"P{9000 + len(relations)}"
    items = {name: f"Q{n}" for n, name in enumerate(sorted({name for row in rows for name in row[::2]}), 2000)}
    items |= {"Bob Dylan": "Q392", "Chicago": "Q1297"}
    claims = defaultdict(lambda: defaultdict(list))
    for subject, relation, value in rows:
        claims[subject][relations[relation]].append(items[value])
    records = [wikidata_samples.item(id_, name) for name, id_ in relations.items()]
    records += [wikidata_samples.item(id_, name, **claims[name]) for name, id_ in items.items()]
    path.write_bytes(gzip.compress(wikidata_samples.dump(path, *records).read_bytes()))


def test_the_tutorials_commands_run(tmp_path, monkeypatch, capsys, tiny_encoder):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("KGTOOLKIT_WORKSPACE", raising=False)
    sample_as_wikidata(tmp_path / "latest-all.json.gz")
    for folder in ("articles", "drafts"):
        Path(folder).mkdir()
    for number, text in enumerate(sample.CORPUS.read_text(encoding="utf-8").splitlines()):
        Path("drafts" if number % 6 == 5 else "articles", f"{number}.txt").write_text(text, encoding="utf-8")
    page = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
    for line in "".join(re.findall(r"(?s)```sh\n(.*?)```", page)).splitlines():
        quickly = ["--encoder", tiny_encoder, "--set", "sentences=5000", "--set", "trials=100"]
        with pytest.raises(SystemExit) as end:
            main(shlex.split(line)[1:] + quickly * line.startswith("kgtoolkit train"))
        assert end.value.code == 0, line
    printed = capsys.readouterr().out
    assert all(line in printed for line in "".join(re.findall(r"(?s)```text\n(.*?)```", page)).splitlines())
    assert {"results.csv", "report.html", "swapped.jsonl"} <= {path.name for path in tmp_path.iterdir()}


def test_links_between_the_pages_lead_somewhere():
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")):
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
                assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], (page, anchor)


def test_the_example_reader_works(tmp_path, monkeypatch):
    (example,) = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/extending.md").read_text(encoding="utf-8"))
    (tmp_path / "arrows.py").write_text(example)
    (tmp_path / "facts.txt").write_text("aspirin -treats-> headache\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(READERS, "arrows", "arrows")
    workspace = Workspace(tmp_path / "workspace")
    workspace.ingest(tmp_path / "facts.txt", format="arrows")
    assert wikidata_samples.facts(workspace) == {("aspirin", "treats", "headache")}
