import csv
import gzip
import json

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from kgtoolkit import InputError, Linked, Mention, Result, Results
from kgtoolkit.outputs.collection import Analyses
from kgtoolkit.outputs.layout import Layout
from kgtoolkit.outputs.writers import writing


def test_json_and_parquet_keep_every_field(tmp_path, wrong):
    results = Results([wrong(), Result("2", 0.1, 0.1, None, False)])
    readers = {
        "r.jsonl": lambda path: list(map(json.loads, path.read_text().splitlines())),
        "r.jsonl.gz": lambda path: list(map(json.loads, gzip.decompress(path.read_bytes()).splitlines())),
        "r.json.zst": lambda path: json.load(pa.input_stream(path)),
        "r.json": lambda path: json.loads(path.read_text()),
        "r.parquet": lambda path: pq.read_table(path).to_pylist(maps_as_pydicts="strict"),
    }
    for name, read in readers.items():
        results.save(tmp_path / name)
        assert msgspec.convert(read(tmp_path / name), list[Result]) == results
        results.save(tmp_path / name, with_text=True)
        assert [record["text"] for record in read(tmp_path / name)] == [wrong().text, ""]


@pytest.mark.parametrize("formula", ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1"])
def test_a_formula_stays_text_in_csv(tmp_path, wrong, formula):
    Results([wrong(formula, text=formula)]).save(tmp_path / "r.csv", with_text=True)
    [row] = csv.DictReader((tmp_path / "r.csv").read_text().splitlines())
    assert (row["id"], row["anomaly"], row["contradicted"]) == (f"'{formula}", "0.99", "1")
    assert row["text"] == row["id"]
    assert row["problems"] == "Chicago: the graph gives Bob Dylan's place of birth as Duluth"


def test_links_are_a_row_for_each_mention():
    linked = Linked("1", (Mention(0, 4, "Bern", "Q70", 7, 0.9), Mention(9, 12, "Xyz", None)), {"Q70": "Berne"})
    frame = Analyses([linked], Linked).to_pandas()
    assert frame.iloc[0].tolist() == ["1", 0, 4, "Bern", "Q70", "Berne", 0.9]
    assert len(frame) == 2


def test_an_interrupted_write_leaves_the_earlier_file(tmp_path, wrong):
    (tmp_path / "r.jsonl").write_text("earlier")
    with pytest.raises(KeyboardInterrupt), writing(tmp_path / "r.jsonl", Layout(Result)) as write:
        write(wrong())
        raise KeyboardInterrupt
    assert (tmp_path / "r.jsonl").read_text() == "earlier"


@pytest.mark.parametrize(("name", "cause"), [("r.xlsx", "must end in"), ("absent/r.csv", "its folder does not exist")])
def test_a_destination_that_cannot_be_written_is_refused(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        Results().save(tmp_path / name)
