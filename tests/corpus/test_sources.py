import gzip
import io
import json
import os
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgtoolkit import Document, InputError, Link, batching, corpus
from kgtoolkit.corpus import json as json_format

ROWS = [{"id": "a", "text": "Zürich lies in Switzerland."}, {"id": "b", "text": "Bern, too."}]
DOCUMENTS = [Document(**row) for row in ROWS]
LINES = "".join(json.dumps(row) + "\n" for row in ROWS)


@pytest.fixture
def save(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def save(name, content):
        Path(name).parent.mkdir(exist_ok=True, parents=True)
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        return Path(name)

    return save


def parquet(rows):
    sink = pa.BufferOutputStream()
    pq.write_table(pa.Table.from_pylist(rows), sink)
    return sink.getvalue().to_pybytes()


def texts(sources, **options):
    return [document.text for document in corpus.read(sources, **options)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("d.jsonl", LINES),
        ("d.JSONL.gz", gzip.compress(LINES.encode())),
        ("d.jsonl.zst", pa.compress(LINES.encode(), "zstd", asbytes=True)),
        ("no-extension", "\ufeff" + LINES.replace("\n", "\r\n\r\n")),
        ("d.json", LINES),
        ("d.json", json.dumps(ROWS)),
        ("d.json", json.dumps(ROWS, indent=2)),
        ("d.json", json.dumps({"documents": ROWS})),
        ("d.json", json.dumps({"documents": ROWS}, indent=2)),
        ("d.json", "\n".join(json.dumps(row, indent=2) for row in ROWS)),
        ("d.csv", 'id,text\na,Zürich lies in Switzerland.\nb,"Bern, too."\n'),
        ("d.csv", "\ufeffExport\r\n\r\nBody;ID\r\nZürich lies in Switzerland.;a\r\n;\r\nBern, too.;b\r\n"),
        ("d.tsv", "id\tyear\treview\na\t1\tZürich lies in Switzerland.\nb\t2\tBern, too.\n"),
        ("d.parquet", parquet(ROWS)),
        ("d.parquet.gz", gzip.compress(parquet(ROWS))),
        ("d.parquet", parquet([{"ID": row["id"], "review": row["text"], "n": 1} for row in ROWS])),
    ],
    ids=lambda value: str(value)[:12],
)
def test_every_format_gives_the_same_documents(save, name, content):
    assert list(corpus.read(save(name, content))) == DOCUMENTS


def test_python_objects_give_the_same_documents():
    import pandas as pd

    table = pa.Table.from_pylist(ROWS)
    for sources in (ROWS, iter(DOCUMENTS), pd.DataFrame(ROWS), table, table.to_pydict()):
        assert list(corpus.read(sources)) == DOCUMENTS
    assert list(corpus.read("One.")) == [Document("1", "One.")]
    assert texts(pd.DataFrame(ROWS)["text"]) == texts(table["text"]) == texts(np.array(texts(ROWS))) == texts(ROWS)
    assert texts(pd.read_csv(io.StringIO("id,text\n1,\n"))) == [""]


def test_a_string_never_opens_a_file(save):
    save("secret.txt", "hidden")
    with pytest.raises(InputError, match=r"pass Path\('secret.txt'\)"):
        texts("secret.txt")
    assert texts(["secret.txt", "See secret.txt"]) == ["secret.txt", "See secret.txt"]


def test_text_is_one_document_or_one_a_line(save):
    path = save("d.txt", "One.\r\n\r\nTwo.\r\n")
    assert list(corpus.read(path)) == [Document("d.txt", "One.\n\nTwo.")]
    assert list(corpus.read(path, lines=True)) == [Document("d.txt:1", "One."), Document("d.txt:3", "Two.")]


def test_only_the_prose_of_markup_is_read(save):
    markdown = "---\ntitle: x\n---\n# Bern\n\nIt is *in*\n[Switzerland](http://x).\n\n```\ncode\n```\n\n    code\n"
    html = "<head><title>x</title><style>p{}</style><nav><nav></nav>Home</nav><h1>Bern</h1>It is <i>in</i>&#32;"
    html += "Switzerland.<sup class=ref>1</sup><footer>Legal</footer><pre>code</pre><script>if (a<b) {}</script>"
    assert texts([save("d.md", markdown), save("d.html", html)]) == ["Bern\n\nIt is in Switzerland."] * 2


def test_a_folder_is_read_in_order_without_hidden_or_foreign_files(save):
    for name in ("f/b.txt", "f/a/z.md", "f/.git/c.txt", "f/d.png", "f/_SUCCESS"):
        save(name, name)
    assert texts(Path("f")) == ["f/a/z.md", "f/b.txt"]


def test_links_subject_and_other_fields_are_kept(save):
    row = {"id": 7, "text": "Bern", "links": [{"start": 0, "end": 4, "entity": "Q70"}], "subject": "Q70", "Odd": True}
    for path in (save("d.jsonl", json.dumps(row)), save("d.parquet", parquet([row]))):
        [record] = corpus.records(path, ["odd", "absent"])
        assert record.document == Document("7", "Bern", (Link(0, 4, "Q70"),), "Q70")
        assert record.fields == {"odd": True}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"text": "cut', "not valid JSON"),
        (b"```json", "not valid JSON (expecting value, at '```json')"),
        (b"[" * 5000, "not valid JSON"),
        (b'{"id": "c", "title": "Not the text of it"}', "found no 'text', only 'id', 'title'"),
        (b'{"text": null}', "'text' is null"),
        (b'{"text": "Z\xfcrich"}', "not UTF-8"),
        (b'{"text": "\\ud83d"}', "not UTF-8"),
        (b'{"text": "a", "links": [{"start": 0, "end": 9, "entity": "Q1"}]}', "the link 0-9"),
        (b'{"text": "a", "links": [3]}', '"links" must be'),
        (b"12", "expected a text"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_record_is_named_and_loses_no_other(save, line, cause):
    path = save("d.jsonl", LINES.encode().replace(b"\n", b"\n" + line + b"\n", 1))
    errors = []
    assert list(corpus.read(path, on_error=errors.append)) == DOCUMENTS
    assert [str(error).startswith(f"d.jsonl, line 2: {cause}") for error in errors] == [True]
    with pytest.raises(InputError, match="line 2"):
        texts(path)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("d.txt", b"\x89PNG\r\n\x1a\n\0\0", "not UTF-8 text"),
        ("d.csv", "id,text\n".encode("utf-16"), "not UTF-8 text"),
        ("d.txt", b"One\nZ\xfcrich", "line 2: not UTF-8"),
        ("d.csv", "1,Bern lies in Switzerland.\n", "found no header"),
        ("d.csv", "a,b\nIt is a title,It is a text\n", "only 'a', 'b'; name it with --text-column"),
        ("d.json", '[\n{"text": "a"},\n', "cut short"),
        ("d.json", '[\n{"text":\n oops}]', "line 3: not valid JSON"),
        ("d.json", '[["1", "a"]]', "one of lists"),
        ("d.parquet", "id,text", "not a readable Parquet file"),
    ],
)
def test_an_unreadable_file_is_refused_with_the_cause(save, name, content, cause):
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        texts(save(name, content))


def test_columns_can_be_named(save):
    path = save("d.csv", "Key,text,Long_Text\nk,a,b\n")
    assert list(corpus.read(path, text_column="long text", id_column="key")) == [Document("k", "b")]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.text('a[]{}",\\\n😀')), st.sampled_from([None, 1]), st.integers(1, 20))
def test_a_json_list_is_read_back_across_chunks(tmp_path_factory, values, indent, chunk):
    path = tmp_path_factory.getbasetemp() / "list.json"
    path.write_text(json.dumps([{"text": value} for value in values], indent=indent))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_format, "_CHUNK", chunk)
        assert texts(path) == values


def test_batches_are_capped_by_characters():
    long = Document("1", "a" * (batching.BATCH_CHARACTERS // 2))
    assert [len(batch) for batch in batching.batches([long] * 3 + DOCUMENTS * 200)] == [2, 256, 145]


def test_a_pause_in_a_pipe_ends_a_burst(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDWR), "w", buffering=1) as pipe:
        bursts = batching.bursts(corpus.read(tmp_path / "pipe"))
        for row, document in zip(ROWS, DOCUMENTS, strict=True):
            pipe.write(json.dumps(row) + "\n")
            assert list(next(bursts)) == [document]
    assert list(bursts) == []
