import asyncio
import re
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import msgspec
import pytest

from kgtoolkit import Document, InputError, Result, Workspace
from kgtoolkit.web.batcher import Batcher
from kgtoolkit.web.guard import MAX_BODY_BYTES
from kgtoolkit.workspace.documents import Job

WRONG = {"documents": [{"id": 7, "text": "Bob Dylan was born in Chicago."}]}


@pytest.fixture(scope="module")
def client(address):
    with httpx.Client(base_url=address, timeout=120, trust_env=False) as client:
        yield client


def as_json(results):
    return msgspec.json.decode(msgspec.json.encode({"results": list(results)}))


def test_fifty_clients_each_get_their_own_answers(client, trained):
    def documents(number):
        return [{"id": f"{number}-{n}", "text": f"Bob Dylan was born in {1900 + number}."} for n in range(number % 4)]

    def ask(number):
        return client.post("/score" if number % 5 else "/link", json={"documents": documents(number)}).json()

    with ThreadPoolExecutor(50) as clients:
        answers = list(clients.map(ask, range(50)))
    assert answers == [as_json((trained.score if n % 5 else trained.link)(documents(n))) for n in range(50)]


def test_waiting_requests_share_a_batch_and_a_fault_in_one_spares_the_others(trained, monkeypatch):
    sizes, run, busy = [], Workspace.run, threading.Event()

    def checked(batch):
        sizes.append(len(batch))
        if any(document.text == "fault" for document in batch):
            raise InputError("fault")
        return batch

    monkeypatch.setattr(Workspace, "run", lambda self, job, given: run(self, job, map(checked, given)))

    async def ask():
        batcher = Batcher(trained)
        asked = [batcher.run(Job(Result), [Document(text, text)]) for text in ("a", "fault", "b")]
        asyncio.get_running_loop().call_later(0.05, busy.set)
        answers = await asyncio.gather(batcher.call(busy.wait), *asked, return_exceptions=True)
        batcher.close()
        return answers[1:]

    [first], fault, [last] = asyncio.run(ask())
    assert (first.id, str(fault), last.id, sizes[0]) == ("a", "fault", "b", 3)


def test_an_edit_changes_the_next_answer_without_a_restart(serving, trained_copy):
    with httpx.Client(base_url=serving(trained_copy), timeout=120, trust_env=False) as client:

        def verdict():
            return client.post("/score", json=WRONG).json()["results"][0]["mentions"][-1]["verdict"]

        assert verdict() == "contradicted"
        trained_copy.edit(
            add=[("Bob Dylan", "place of birth", "Chicago"), ("AC/DC Tribute", "place of birth", "Duluth")]
        )
        assert verdict() == "supported"
        assert client.get("/entity/AC/DC Tribute").json()["facts"][0]["value_label"] == "Duluth"
        assert client.get("/entity/Nobody At All").status_code == 404


def test_health_and_openapi_describe_the_server(client):
    assert client.get("/health").json() == {"status": "ok", "graph": True, "models": ["grounded"]}
    answer = client.get("/openapi.json")
    assert answer.json()["paths"].keys() == {"/score", "/link", "/entity/{id_or_name}", "/health"}
    assert set(re.findall(r'#/components/schemas/(\w+)"', answer.text)) <= answer.json()["components"]["schemas"].keys()


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"{", "truncated"),
        (b'{"documents": [{"id": "1"}]}', "missing required field `text`"),
        (b'{"documents": [{"text": "\xff"}]}', "the request's body"),
        (b'{"documents": [{"text": "a", "links": [{"start": 0, "end": 5, "entity": "Q1"}]}]}', "document 1: the link"),
        (b'{"documents": [{"text": "a"}], "method": "absent"}', "there is no model 'absent'"),
    ],
)
def test_a_bad_body_is_refused_with_the_cause(client, body, cause):
    answer = client.post("/score", content=body)
    assert answer.status_code == 422 and cause in answer.json()["detail"]


def test_a_workspace_without_a_model_says_what_to_run(serving, tmp_path):
    answer = httpx.post(f"{serving(Workspace(tmp_path))}/score", json=WRONG, timeout=120, trust_env=False)
    assert answer.status_code == 503 and "kgtoolkit train" in answer.json()["detail"]


@pytest.mark.parametrize(
    "headers",
    [{"Host": "other.test"}, {"Host": "localhost.other.test"}, {"Origin": "http://other.test"}, {"Origin": "null"}],
)
def test_foreign_host_and_origin_headers_are_refused(client, headers):
    assert client.post("/score", json=WRONG, headers=headers).status_code == 403


def test_with_a_token_any_host_is_served_but_only_with_it(serving, trained):
    with httpx.Client(base_url=serving(trained, token="s3cret"), timeout=120, trust_env=False) as client:
        answers = [
            client.post("/score", json=WRONG, headers={"Host": "checker.test", "Authorization": given})
            for given in ("", "Bearer wrong", "Bearer s3cret")
        ]
    assert [answer.status_code for answer in answers] == [401, 401, 200]


def test_an_oversized_request_is_refused_before_it_is_read(client):
    with socket.create_connection(("127.0.0.1", client.base_url.port), timeout=120) as connection:
        connection.sendall(b"POST /score HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999999999\r\n\r\n")
        assert connection.recv(64).startswith(b"HTTP/1.1 413")
    assert client.post("/score", content=iter([b" " * MAX_BODY_BYTES, b"{}"])).status_code == 413
    assert client.post("/score", json={"documents": [{"text": ""}] * 10_001}).status_code == 413
