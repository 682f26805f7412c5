import errno
import gzip
import json
import os
import signal
import subprocess
import sys
from concurrent.futures import wait

import pytest
from wikidata_samples import WORLD, dump, facts, item

from kgtoolkit import InputError, KgtoolkitError, Workspace
from kgtoolkit.kg.ingest import launching, reading, workers
from kgtoolkit.kg.readers import blocks

MORE = [item(f"Q{n}", f"Name {n}", P19="Q10") for n in range(100, 140)]


@pytest.fixture
def workspace(tmp_path):
    workspace = Workspace(tmp_path / "it's [a] w*rkspace")
    workspace.ingest(dump(tmp_path / "world.json", *WORLD))
    return workspace


@pytest.fixture
def small_blocks(monkeypatch):
    for module in (blocks, reading, workers):
        monkeypatch.setattr(module, "BLOCK_BYTES", 2048)


def state(workspace):
    reader = Workspace(workspace.path)
    return reader.store.refresh(), facts(reader), sorted(reader.graph_folder.glob("*.arrow"))


def test_a_bad_file_after_a_good_one_leaves_the_graph_as_it_was(workspace, tmp_path, small_blocks, monkeypatch):
    monkeypatch.setattr(reading, "cores", lambda: 1)
    before, good = state(workspace), dump(tmp_path / "good.json", *MORE)
    (tmp_path / "cut.gz").write_bytes(gzip.compress(good.read_bytes())[:-30])
    (tmp_path / "bad.json").write_text(good.read_text().replace('"Q135"', "Q135"))
    for bad, message in (("cut.gz", "cut short"), ("bad.json", "line 37: JSON is malformed"), ("none", "no such file")):
        with pytest.raises(InputError, match=message):
            workspace.ingest(good, tmp_path / bad)
    assert state(workspace) == before


def test_a_full_disk_leaves_the_graph_as_it_was(workspace, tmp_path, monkeypatch):
    before, more, fsync = state(workspace), dump(tmp_path / "more.json", *MORE), os.fsync
    for room in (0, 1, 2):  # runs out at the end of staging, in the second of the segment's files, and at the manifest
        left = iter(range(room))

        def limited(descriptor, left=left):
            if next(left, None) is None:
                raise OSError(errno.ENOSPC, "No space left on device")
            fsync(descriptor)

        monkeypatch.setattr(os, "fsync", limited)
        with pytest.raises(KgtoolkitError, match="the disk is full"):
            workspace.ingest(more)
        assert state(workspace) == before


def test_a_dead_worker_is_reported_and_a_rerun_parses_only_the_rest(workspace, tmp_path, small_blocks, monkeypatch):
    before, more = state(workspace), dump(tmp_path / "more.json", *MORE)
    submit = workers._Worker.submit

    def killing(self, job):
        if job.number == 1:
            wait(self._coming)
            self.process.kill()
        return submit(self, job)

    monkeypatch.setattr(reading, "cores", lambda: 2)
    monkeypatch.setattr(reading, "_extent", lambda _: (0, None))  # so small a file seems at its end at once
    monkeypatch.setattr(workers._Worker, "submit", killing)
    with pytest.raises(KgtoolkitError, match="a worker process died"):
        workspace.ingest(more)
    assert state(workspace) == before

    submit_any, parsed = workers.Workers.submit, []
    monkeypatch.setattr(workers._Worker, "submit", submit)
    monkeypatch.setattr(workers.Workers, "submit", lambda *job: parsed.append(job[1].number) or submit_any(*job))
    assert workspace.ingest(more).added_facts == len(MORE)
    assert parsed[0] == 1
    assert not list((workspace.graph_folder / "staging").glob("*/"))


def test_a_part_that_a_power_cut_spoilt_is_read_again(workspace, tmp_path, small_blocks, monkeypatch):
    monkeypatch.setattr(reading, "cores", lambda: 1)
    more, bad = dump(tmp_path / "more.json", *MORE), tmp_path / "bad.json"
    bad.write_text("{")
    with pytest.raises(InputError):
        workspace.ingest(more, bad)
    spoilt = sorted(workspace.graph_folder.rglob("*.arrows"))[1]
    spoilt.write_bytes(bytes(spoilt.stat().st_size))
    assert workspace.ingest(more).added_facts == len(MORE)


def test_kill_9_just_before_publishing_leaves_the_graph_and_no_lock(workspace):
    before = state(workspace)
    script = f"""import os, kgtoolkit
from kgtoolkit.kg.stores.embedded import EmbeddedStore
EmbeddedStore.publish = lambda *_: os.kill(os.getpid(), 9)
kgtoolkit.Workspace({str(workspace.path)!r}).ingest("-")"""
    piped = gzip.compress(json.dumps(MORE[0]).encode())
    assert subprocess.run([sys.executable, "-c", script], input=piped).returncode == -signal.SIGKILL
    assert state(workspace)[:2] == before[:2]
    workspace.edit(add=[("Q20", "P131", "Q12")])
    assert len(state(workspace)[2]) == len(before[2])


def test_a_mistyped_name_makes_no_workspace(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        Workspace(tmp_path / "new").ingest(tmp_path / "typo.csv")
    assert not (tmp_path / "new").exists()


def test_an_export_for_neo4j_admin_that_stops_can_be_run_again(workspace, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(InputError, match="No space"):
        patch.setattr(workspace.store, "fact_segment", full)
        workspace.export(tmp_path / "files", neo4j_admin=True)
    assert workspace.export(tmp_path / "files", neo4j_admin=True) == workspace.graph_counts().facts


def test_a_graph_keeps_to_one_language(workspace, tmp_path):
    with pytest.raises(InputError, match="names are in 'en'"):
        workspace.ingest(tmp_path / "world.json", language="de")


def test_a_worker_that_got_a_head_start_is_used_or_else_ended(workspace, tmp_path, small_blocks, monkeypatch):
    started, start = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *how, **more: started.append(start(*how, **more)) or started[-1])
    monkeypatch.setattr(launching, "_LARGE", 0)
    for module in (launching, reading):
        monkeypatch.setattr(module, "cores", lambda: 2)
    assert workspace.ingest(dump(tmp_path / "more.json", *MORE)).added_facts == len(MORE)
    (tmp_path / "small.csv").write_text("Ann,likes,Bo\n")
    assert workspace.ingest(tmp_path / "small.csv").added_facts == 1
    assert [process.poll() is None for process in started] == [False, False]
