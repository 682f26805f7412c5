import json
import os
from contextlib import closing, suppress
from importlib.util import find_spec
from itertools import islice
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from kgtoolkit.workspace import cluster

pytestmark = pytest.mark.skipif(not find_spec("ray") and not os.environ.get("CI"), reason="needs kgtoolkit[ray]")


@pytest.fixture(scope="module")
def address():
    with cluster.connected("local"):
        yield "auto"


@pytest.fixture
def shards(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cluster, "_BLOCK_BYTES", 1000)
    for shard in range(3):
        rows = [{"text": f"Bob Dylan was born in Chicago in {1900 + shard + row}."} for row in range(800)]
        if shard % 2:
            pq.write_table(pa.Table.from_pylist(rows), f"{shard}.parquet")
        else:
            Path(f"{shard}.jsonl").write_text(
                "".join(f"{json.dumps(row)}\n" for row in rows) + "{oops\n" * (shard == 2)
            )
    return sorted(Path().iterdir())


def kill_workers():
    killed = 0
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if "ray::MapWorker" in " ".join(child.cmdline()):
                child.kill()
                killed += 1
    return killed


def test_a_killed_worker_loses_and_repeats_nothing(trained, address, shards):
    errors = []
    with closing(trained.score_stream(shards, ray=address, on_error=errors.append)) as stream:
        results = [next(stream)]
        assert kill_workers()
        results += stream
    assert results == trained.score(shards, on_error=lambda error: None)
    assert [str(error)[:18] for error in errors] == ["2.jsonl, line 801:"]


def test_a_cluster_resumes_an_interrupted_output(trained, address, shards):
    stream = trained.link_stream(shards[:2], output="r.jsonl")
    list(islice(stream, 1000))
    stream.close()
    assert list(trained.link_stream(shards[:2], output="r.jsonl", ray=address)) == trained.link(shards[:2])
