"""Slices of a dump, and of a local server that follows the documented behaviour of Wikidata's API."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest
from wikidata_samples import WORLD, dump, facts, item, labels

from kgtoolkit import InputError, KgtoolkitError, Workspace
from kgtoolkit.kg.ingest.corpus_names import Names
from kgtoolkit.kg.options import Slice
from kgtoolkit.kg.readers import wikidata_api

TEXT = "Yesterday Ada Quill's boat left Norwick."
AROUND_ADA = {f"Q{n}" for n in (1, 2, 3, 5, 6, 7, 10, 11, 12, 13, 14, 60)}


def items(workspace):
    return {id for id, label in labels(workspace).items() if label and id[0] == "Q"}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"mentioned_in": TEXT}, AROUND_ADA),
        ({"slice": Slice(entities=("Q10",))}, {"Q10", "Q11", "Q12", "Q13", "Q14"}),
        ({"slice": Slice(classes=("Q7",), min_sitelinks=1, properties=("P31",))}, {"Q1", "Q3", "Q5", "Q6", "Q7"}),
    ],
)
def test_a_slice_keeps_namesakes_neighbours_properties_and_chains(tmp_path, options, expected):
    workspace = Workspace(tmp_path / "workspace")
    workspace.ingest(dump(tmp_path / "world.json", *WORLD), **options)
    assert items(workspace) == expected
    assert ("P19", "P2302", "Q19474404") in facts(workspace)


def test_a_pipe_is_filtered_in_its_one_pass(tmp_path):
    workspace = Workspace(tmp_path / "workspace")
    out, into = os.pipe()
    with os.fdopen(into, "wb") as pipe:
        pipe.write(dump(tmp_path / "world.json", *WORLD).read_bytes())
    with pytest.raises(InputError, match="not a pipe"):
        workspace.ingest(f"/dev/fd/{out}", mentioned_in=TEXT)
    workspace.ingest(f"/dev/fd/{out}", slice=Slice(classes=("Q5",)))
    os.close(out)
    assert items(workspace) == {"Q1", "Q2"}


def test_names_are_found_whole_and_in_parts():
    names = Names.of(["The Bank of Farland hired J. R. O'Hara in 1990, the U.S. said."])
    assert names.spans >= {"Bank of Farland", "Farland", "J. R. O'Hara", "U.S."}
    assert names.runs >= {"Bank of Farland", "Farland"}
    assert not names.runs & {"The", "1990"}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        query = dict(parse_qsl(urlsplit(self.path).query))
        assert self.headers["User-Agent"].startswith("kgtoolkit/") and query["maxlag"] and query["format"] == "json"
        status, body = self.server.troubles.pop(len(self.server.asked), None) or (200, self.answer(query))
        self.server.asked.append(query)
        self.send_response(status)
        self.send_header("Retry-After", "0")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def answer(self, query):
        known = self.server.entities
        named = {id: each["labels"]["en"]["value"] for id, each in known.items()}
        if query["action"] == "wbsearchentities":
            hits = [(id, name) for id, name in named.items() if name.lower().startswith(query["search"].lower())]
            return {"search": [{"id": id, "match": {"type": "label", "text": name}} for id, name in hits]}
        asked = (query.get("ids") or query["titles"]).split("|")
        if len(asked) > 50:
            return {"error": {"code": "toomanyvalues", "info": "The limit is 50."}}
        if "Q99999999" in asked:
            return {"error": {"code": "no-such-entity", "id": "Q99999999", "info": "Could not find an entity."}}
        if "titles" in query:
            found = {id: known[id] for id, name in named.items() if name in asked and known[id]["sitelinks"]}
            return {"entities": {**found, "-1": {"site": query["sites"], "title": "Yesterday", "missing": ""}}}
        known = {**known, "Q9": {**known["Q1"], "redirects": {"from": "Q9", "to": "Q1"}}}
        return {"entities": {id: known.get(id, {"id": id, "missing": ""}) for id in asked}}

    def log_message(self, *_):
        pass


@pytest.fixture
def api(monkeypatch):
    monkeypatch.setattr(wikidata_api, "PAUSE", 0)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.entities = {each["id"]: each for each in [*WORLD, item("Q21", "Norwick Castle")]}
        server.asked, server.troubles, server.address = [], {}, f"http://127.0.0.1:{server.server_port}/w/api.php"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_the_api_gives_the_dumps_slice_after_an_estimate_and_despite_being_busy(api, tmp_path, capfd):
    api.troubles = {0: (429, "slow down"), 2: (200, {"error": {"code": "maxlag", "info": "Waiting"}}), 4: (503, "")}
    workspace = Workspace(tmp_path)
    workspace.ingest(api.address, mentioned_in=TEXT)
    assert items(workspace) == AROUND_ADA
    assert workspace.show("born in").id == "P19"
    assert "requests and" in capfd.readouterr().err


def test_ids_are_fetched_in_batches_and_a_rerun_asks_for_nothing_twice(api, tmp_path):
    api.troubles = {3: (200, {"error": {"code": "internal_api_error", "info": "Something broke."}})}
    workspace, ids = Workspace(tmp_path), Slice(entities=("Q9", "Q99999999", *(f"Q{n}" for n in range(500, 560))))
    with pytest.raises(KgtoolkitError, match="Something broke"):
        workspace.ingest(api.address, slice=ids)
    assert workspace.ingest(api.address, slice=ids).skipped["missing entities"] > 60
    assert workspace.show("Q9").label == "Ada Quill"
    assert len({json.dumps(query) for query in api.asked}) == len(api.asked) - 1
