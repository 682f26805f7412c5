import json
import subprocess
import sys

import networkx as nx
import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner
from wikidata_samples import WORLD, dump, facts

from kgtoolkit import InputError, NotReadyError, Workspace
from kgtoolkit.cli.app import app


@pytest.fixture
def workspace(tmp_path):
    workspace = Workspace(tmp_path / "workspace")
    workspace.ingest(dump(tmp_path / "world.json", *WORLD))
    return workspace


def run(workspace, *arguments):
    return CliRunner().invoke(app, [*map(str, arguments), "-w", str(workspace.path)], catch_exceptions=False).stdout


def test_commands_speak_in_names_and_json_in_ids(workspace, tmp_path):
    assert json.loads(run(workspace, "ingest", tmp_path / "world.json", "--json"))["facts"] == len(facts(workspace))
    shown = run(workspace, "show", "Ada Quill")
    assert "1.71 metre" in shown and "Bo Marsh (from 1965, until 1977-06-29)" in shown
    assert (
        json.loads(run(workspace, "show", "Q1", "--json"))["facts"][0].items()
        >= {"relation": "P19", "value": "Q10"}.items()
    )
    assert run(workspace, "path", "Farland", "Bo Marsh").splitlines() == [
        "Eastshire --located in--> Farland",
        "Norwick --located in--> Eastshire",
        "Ada Quill --place of birth--> Norwick",
        "Ada Quill --spouse--> Bo Marsh (from 1965, until 1977-06-29)",
    ]
    assert "no connection" in run(workspace, "path", "Q1", "Lone Rock")
    with pytest.raises(NotReadyError, match="kgtoolkit ingest"):
        run(Workspace(tmp_path / "none"), "show", "Q1")


def test_edit_reads_dates_and_numbers_by_their_relation(workspace):
    edits = ["--remove", "Q1", "date of birth", "24 May 1941", "--add", "Q1", "P569", "-0044-03-15 Julian"]
    run(
        workspace,
        "edit",
        *edits,
        "--add",
        "Q2",
        "P569",
        "1950",
        "--add",
        "Q2",
        "price",
        "1950",
        "--add",
        "Q2",
        "alias",
        "Bo",
    )
    values = [
        fact for name in ("Q1", "Bo") for fact in workspace.show(name).facts if fact.relation in ("P569", "price")
    ]
    assert [(f.kind, f.value) for f in values] == [
        ("time", "-0044-03-15 Julian"),
        ("time", "1950"),
        ("quantity", "1950"),
    ]
    for arguments, message in [
        (
            ["--remove", "Q1", "P19", "Farland"],
            r"not a value of Ada Quill's place of birth; the graph has Norwick \(Q10\)",
        ),
        (["--add", "Q1", "P19", "Norwick"], "names 2 entities"),
        (["--add", "Q1", "P569", "soon"], "takes a date"),
        (["--add", "Q1", "P19"], "takes --add S R V"),
    ]:
        with pytest.raises(InputError, match=message):
            run(workspace, "edit", *arguments)


def test_exports_are_read_back(workspace, tmp_path):
    for name in ("all.csv", "all.parquet"):
        run(workspace, "export", tmp_path / name)
    again = Workspace(tmp_path / "again")
    again.ingest(tmp_path / "all.csv")
    assert facts(again) == facts(workspace)
    assert again.show("Ada Quill").id == "Q1"
    assert pq.ParquetFile(tmp_path / "all.parquet").metadata.num_rows == len(facts(workspace))

    workspace.edit(add=[("Q11", "motto", "=1+<b>\x07")])
    for name in ("near.graphml", "near.tsv"):
        run(workspace, "export", tmp_path / name, "Eastshire")
    assert "\t=" not in (tmp_path / "near.tsv").read_text()
    assert nx.read_graphml(tmp_path / "near.graphml").nodes["Q12"]["label"] == "Farland"
    assert set(workspace.neighbourhood("Farland", hops=2).edges()) == {
        ("Q11", "Q12"),
        ("Q10", "Q11"),
        ("Q11", "=1+<b>\x07"),
    }


def test_names_that_look_like_formulas_are_read_back_as_they_were(tmp_path):
    first, again = Workspace(tmp_path / "first"), Workspace(tmp_path / "again")
    (tmp_path / "graph.csv").write_text("subject,relation,object\n=mc2,part of,@home\n'-ism,like,'tis\n")
    first.ingest(tmp_path / "graph.csv")
    first.export(tmp_path / "all.csv")
    again.ingest(tmp_path / "all.csv")
    assert facts(again) == facts(first)
    assert again.show("'-ism").facts[0].value == "'tis"


def test_reading_a_graph_writes_nothing_and_imports_neither_duckdb_nor_pandas(workspace):
    before = {path: path.stat().st_mtime_ns for path in workspace.path.rglob("*")}
    script = f"import sys, kgtoolkit; kgtoolkit.Workspace({str(workspace.path)!r}).show('Q1'); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"duckdb", "pandas"} & set(modules)
    assert {path: path.stat().st_mtime_ns for path in workspace.path.rglob("*")} == before
