import json
import subprocess
import sys

import numpy as np
import pyarrow.parquet as pq
import pytest
from safetensors.numpy import load_file

from kgtoolkit.cli import main
from kgtoolkit.errors import InputError


def test_the_mapped_file_is_ordinary_safetensors(embedded):
    [path] = embedded.vectors_folder.rglob("vectors.safetensors")
    mapped, loaded = embedded.vectors().arrays, load_file(path)
    assert mapped.keys() == loaded.keys()
    assert all(np.array_equal(mapped[name], loaded[name]) for name in loaded)


def test_a_new_entity_gets_a_vector_from_its_neighbours(embedded):
    embedded.edit(add=[("newcomer", "home", "town4"), ("person13", "friend", "newcomer"), ("hermit", "home", "cave")])
    vectors, keys = embedded.vectors(), embedded.store.keys(["newcomer", "hermit", "nobody", "person1"])
    assert vectors.has(keys).tolist() == [False, False, False, True]
    assert vectors.of(keys).any(1).tolist() == [True, False, False, True]
    assert np.array_equal(vectors.of(keys.reshape(2, 2))[0, 0], vectors.of(keys[:1])[0])
    home, town = embedded.store.keys(["home", "town4"])
    assert np.isnan(vectors.plausibility(keys, home, town)).tolist() == [False, True, True, False]
    assert embedded.predict("newcomer", "citizen of")[0].id == "land1"


def test_no_keys_give_no_rows(embedded):
    vectors = embedded.vectors()
    assert (vectors.of([]).shape, vectors.plausibility([], [], []).shape) == ((0, 16), (0,))


def test_plausibility_tells_true_from_false(embedded):
    true = [embedded.plausibility(f"person{i}", "home", f"town{i % 9}") for i in range(9)]
    false = [embedded.plausibility(f"person{i}", "home", f"town{(i + 1) % 9}") for i in range(9)]
    assert np.mean(true) > 0.8 > 0.2 > np.mean(false)


def test_predictions_go_both_ways_and_can_leave_out_known_facts(embedded):
    residents = embedded.predict("town2", "home", 5, inverse=True)
    assert all(int(each.id.removeprefix("person")) % 9 == 2 for each in residents)
    assert any(each.known for each in residents)
    assert not any(each.known for each in embedded.predict("town2", "home", inverse=True, new_only=True))


def test_similar_people_share_a_town(embedded):
    assert {int(each.id.removeprefix("person")) % 9 for each in embedded.similar("person3", 3)} == {3}


def test_exports_hold_each_id_with_its_vector(embedded, tmp_path):
    assert embedded.export_vectors(tmp_path / "v.parquet") == embedded.export_vectors(tmp_path / "v.npz") == 102
    table, arrays = pq.read_table(tmp_path / "v.parquet").to_pydict(), np.load(tmp_path / "v.npz")
    for ids, vectors in ((table["id"], table["vector"]), (arrays["ids"].tolist(), arrays["vectors"])):
        assert np.array_equal(vectors, embedded.vectors().of(embedded.store.keys(ids)))
    assert embedded.export_vectors(tmp_path / "r.parquet", relations=True) == 4
    with pytest.raises(InputError, match=r"\.parquet or \.npz"):
        embedded.export_vectors(tmp_path / "v.txt")


def test_the_commands_print_json_and_text(embedded, files, capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main([*arguments, "-w", str(embedded.path)])
        assert not ended.value.code
        return capsys.readouterr().out

    report = json.loads(run("embed", "--test", str(files / "test.tsv"), "--json"))
    assert report["train_seconds"] == 0 < report["test"]["hits@1"] <= report["test"]["mrr"] <= report["test"]["hits@10"]
    assert "N-1" in run("embed", "--test", str(files / "test.tsv"))
    assert "town1, in the graph" in run("predict", "person1", "home")
    assert len(json.loads(run("similar", "person1", "--top", "4", "--json"))) == 4
    assert float(run("plausibility", "person1", "home", "town1")) > 0.5


def test_reading_imports_no_heavy_library(embedded):
    code = (
        f"import sys, kgtoolkit; w = kgtoolkit.Workspace({str(embedded.path)!r}); w.vector_summary();"
        "w.vectors().of(range(200)); w.vectors().plausibility([0], [1], [2]);"
        "print(*{'torch', 'pykeen', 'sklearn', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.strip() == b""
