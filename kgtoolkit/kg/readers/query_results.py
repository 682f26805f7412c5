"""What the Wikidata Query Service exports: a column for each variable, and `xLabel` beside `x`."""

import re

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from kgtoolkit.errors import InputError
from kgtoolkit.kg.readers.batch import WIKIDATA_IRI, Batch, Rows
from kgtoolkit.kg.readers.plain_triples import PlainTriples, as_ids
from kgtoolkit.kg.readers.wikibase import UNSPOKEN
from kgtoolkit.kg.stores.manifest import TRIPLES

_TERMS = {"altlabel": "alias", "label": "label", "description": "description"}
_LITERAL = r'^"?(.*?)"?(?:@[a-z]{2,3}(?:-[a-z]+)?|\^\^<[^>]*>)$'
_UNSPOKEN = r"^(?:Point\(|<?https?://)"


def _variable(name: str) -> str:
    return re.sub(r"[?_ ]", "", name).lower()


def _term_columns(header: list[str]) -> dict[int, tuple[int, str]]:
    """For each column of names: the column that it names, and its role."""
    names = list(map(_variable, header))
    return {
        column: (names.index(name.removesuffix(suffix)), role)
        for column, name in enumerate(names)
        for suffix, role in _TERMS.items()
        if name.endswith(suffix) and name != suffix and name.removesuffix(suffix) in names
    }


def is_header(names: list[str]) -> bool:
    return bool(_term_columns(names)) or (len(names) > 1 and all(re.fullmatch(r"\?[\w ]+", name) for name in names))


def unmarked(batch: pa.RecordBatch, pattern: str) -> pa.RecordBatch:
    """With what the pattern matches in each cell cut down to its first group."""
    cells = [pc.replace_substring_regex(column, pattern, r"\1") for column in batch.columns[:-1]]
    return pa.record_batch([*cells, batch["line"]], batch.schema.names)


def take_names(batch: pa.RecordBatch, header: list[str], rows: Rows) -> pa.RecordBatch:
    """Adds the labels, aliases and descriptions to `rows`. Returns the batch without SPARQL's marks on literals."""
    if header[0].startswith("?"):
        batch = unmarked(batch, _LITERAL)
    for column, (named, role) in _term_columns(header).items():
        for id, text in dict.fromkeys(zip(as_ids(batch[named]).to_pylist(), batch[column].to_pylist(), strict=True)):
            if id and text and text != id:  # the service gives the id when it has no label
                for each in text.split(", ") if role == "alias" else [text]:
                    rows.term(id, role, each)
    return batch


def as_triples(batch: pa.RecordBatch, header: list[str], name: str, rows: Rows) -> pa.RecordBatch:
    """The first column of entities is the subject, and every other column is a relation that is named after it."""
    terms = _term_columns(header)
    columns = [column for column in range(len(header)) if column not in terms and header[column]]
    named = {column for column, _ in terms.values()}
    entities = [c for c in columns if c in named or pc.any(pc.match_substring_regex(batch[c], WIKIDATA_IRI)).as_py()]
    if not entities:
        raise InputError(f"{name}: no column holds entities; add the variable of the item to the query's SELECT")
    subjects = batch[entities[0]]
    pieces = []
    for column in columns:
        objects = as_ids(batch[column])
        filled = pc.and_(pc.and_(pc.not_equal(subjects, ""), pc.not_equal(objects, "")), column != entities[0])
        unspoken = pc.and_(pc.match_substring_regex(objects, _UNSPOKEN), column not in named)
        rows.skipped[UNSPOKEN] += pc.and_(filled, unspoken).true_count
        relations = pa.repeat(header[column].lstrip("?"), len(batch))
        piece = pa.record_batch(
            [subjects, relations, objects, batch["line"]], ["subject", "relation", "object", "line"]
        )
        pieces.append(piece.filter(pc.and_not(filled, unspoken)))
    return pa.concat_batches(pieces)


class _Binding(msgspec.Struct):
    value: str


class _Bindings(msgspec.Struct):
    bindings: list[dict[str, _Binding]]


class _Results(msgspec.Struct):
    head: dict[str, list[str]]
    results: _Bindings


def looks_like_json_results(start: bytes) -> bool:
    return bool(re.match(rb'\s*(?:\{\s*"head"\s*:|\[\s*\{\s*"\w+"\s*:\s*"http://www\.wikidata\.org/)', start))


def read_json(document: bytes, name: str) -> Batch:
    """The service's short JSON, or SPARQL's standard one."""
    decoded = msgspec.json.decode(document, type=_Results | list[dict[str, str]])
    if isinstance(decoded, list):
        results, header = decoded, list(dict.fromkeys(key for row in decoded for key in row))
    else:
        results = [{key: cell.value for key, cell in row.items()} for row in decoded.results.bindings]
        header = decoded.head.get("vars", [])
    rows = Rows(TRIPLES)
    if not results or not header:
        return rows.take()
    columns = [[row.get(key, "") for row in results] for key in header]
    batch = pa.record_batch([*columns, pa.array(range(1, len(results) + 1))], [*map(str, range(len(header))), "line"])
    return PlainTriples(name, ",").batch(as_triples(take_names(batch, header, rows), header, name, rows), rows)
