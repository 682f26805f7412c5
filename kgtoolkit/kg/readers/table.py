"""Delimited tables: triples with or without a header, KGTK's edges, and the results of a query."""

import re
from collections.abc import Iterator
from io import BufferedReader
from itertools import chain

import pyarrow as pa

from kgtoolkit.errors import InputError
from kgtoolkit.kg.readers import kgtk, query_results
from kgtoolkit.kg.readers.batch import WIKIDATA_IRI, Batch, Reading, Rows
from kgtoolkit.kg.readers.plain_triples import TRIPLE, PlainTriples
from kgtoolkit.kg.stores.manifest import TRIPLES
from kgtoolkit.tables import FORMULA, Table

_HEADERS = {
    "subject": ("subject", "node1", "head", "s", "h", "subj", "entity1", "entity", "item", "source", "from"),
    "relation": (
        "relation",
        "predicate",
        "property",
        "relationship",
        "p",
        "r",
        "rel",
        "pred",
        "prop",
        "edge",
        "label",
        "type",
    ),
    "object": ("object", "node2", "tail", "o", "t", "obj", "entity2", "value", "target", "to"),
    "start": ("start", "start time", "start date", "since"),
    "end": ("end", "end time", "end date", "until"),
    "at": ("at", "point in time"),
}


def _roles(names: list[str]) -> dict[str, int]:
    """Which column has each role; nothing unless there is a subject, a relation and an object."""
    names = [re.sub(r"^[?#]\s*| ?id$", "", name) for name in names]
    found = {role: [names.index(each) for each in known if each in names] for role, known in _HEADERS.items()}
    if all(found[role] for role in TRIPLE):
        return {role: columns[0] for role, columns in found.items() if columns}
    if len(names) == 3 and names[1] in _HEADERS["relation"][:4]:
        return dict(zip(TRIPLE, range(3), strict=True))
    return {}


def _open(stream: BufferedReader) -> tuple[Table, dict[str, int]]:
    table = Table(stream, lambda names: bool(_roles(names)) or query_results.is_header(names))
    return table, _roles(table.header) if table.header else dict(zip(TRIPLE, range(3), strict=True))


def _select(batch: pa.RecordBatch, roles: dict[str, int]) -> pa.RecordBatch:
    return batch.select([*roles.values(), batch.num_columns - 1]).rename_columns([*roles, "line"])


def read(stream: BufferedReader, reading: Reading) -> Iterator[Batch]:
    is_quoted = stream.peek().startswith(b'"')
    table, roles = _open(stream)
    if table.header and {"node1", "node2"} <= set(table.header) and roles:
        table.quoted = is_quoted or table.separator != "\t"  # in KGTK's own files, quotes mark a text
        yield from kgtk.read(table, roles, reading)
        return
    triples = PlainTriples(table.name, table.separator)
    batches = table.batches()
    if (first := next(batches, None)) is None:
        return
    header = table.first if table.header else None
    if header is None and _is_unlabelled_result(first):
        header, roles, first = table.first, {}, first.slice(1)
    elif header is None:
        _check_width(table, first)
    for batch in chain([first], batches):
        rows = Rows(TRIPLES)
        if roles and query_results.is_header(header or []):  # triples with labels, as `export` writes them
            batch = query_results.unmarked(batch, f"^'({FORMULA})")
        if header:
            batch = query_results.take_names(batch, header, rows)
        yield triples.batch(
            _select(batch, roles) if roles else query_results.as_triples(batch, header or [], table.name, rows), rows
        )


def read_ids(stream: BufferedReader) -> Iterator[tuple[str, str, str]]:
    """Each row as it is written, without asking whether its object is a value."""
    table, roles = _open(stream)
    triples = PlainTriples(table.name, table.separator)
    for batch in table.batches():
        if table.header is None or not roles:
            _check_width(table, batch)
        yield from zip(*(ids.to_pylist() for ids in triples.ids(_select(batch, roles))), strict=True)


def _is_unlabelled_result(batch: pa.RecordBatch) -> bool:
    """Whether a row of variables' names stands above Wikidata's IRIs."""
    rows = [list(row.values())[:-1] for row in batch.slice(0, 2).to_pylist()]
    return len(rows) == 2 and all(map(str.isidentifier, rows[0])) and any(re.search(WIKIDATA_IRI, c) for c in rows[1])


def _check_width(table: Table, batch: pa.RecordBatch) -> None:
    if any(table.first[3:]) or table.width < 3 or table.header:
        raise InputError(
            f"{table.name}, line {batch['line'][0]}: a table of {table.width} column{'s' * (table.width > 1)}; "
            "a graph needs three, or a header that names subject, relation and object"
        )
