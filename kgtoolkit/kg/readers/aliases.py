"""Wikidata5M's files of names: an id, then its names or a paragraph about it, with tabs between."""

from collections.abc import Iterator
from io import BufferedReader

from kgtoolkit.errors import InputError
from kgtoolkit.files import as_text, check_text
from kgtoolkit.kg.readers.batch import BATCH_ROWS, Batch, Reading, Rows
from kgtoolkit.kg.stores.manifest import TRIPLES


def read(stream: BufferedReader, reading: Reading) -> Iterator[Batch]:
    head = stream.peek().splitlines()
    paragraphs = sum(line.count(b"\t") == 1 and line.count(b" ") > 10 for line in head) > len(head) / 2
    rows = Rows(TRIPLES)
    for number, line in enumerate(as_text(stream), 1):
        check_text(line, stream.name, number)
        id, *names = dict.fromkeys(filter(None, map(str.strip, line.split("\t")))) or [""]
        if id and "\t" not in line:
            raise InputError(f"{stream.name}, line {number}: expected an id, a tab and its names")
        if names and paragraphs:
            rows.name(id, description=" ".join(names))
        elif names:
            rows.name(id, names[0], aliases=names[1:], is_relation=id[0] == "P" and id[1:].isdigit())
        if len(rows) >= BATCH_ROWS:
            yield rows.take()
    yield rows.take()
