"""Facts as GraphML, Parquet, or a table of triples that `ingest` reads again."""

import csv
import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import msgspec
import pyarrow as pa

from kgtoolkit.errors import InputError
from kgtoolkit.kg.explore import as_networkx
from kgtoolkit.kg.lookup import Fact, described
from kgtoolkit.kg.stores.stored import StoredGraph
from kgtoolkit.progress import bar
from kgtoolkit.publishing import replacing
from kgtoolkit.tables import inert

Batches = Iterable[list[Fact]]

MAX_GRAPHML = 2_000_000
"""networkx builds the whole document in memory."""
_ROWS = 50_000
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def all_facts(store: StoredGraph) -> Iterator[list[Fact]]:
    with bar("Exporting", store.manifest.counts.facts) as advance:
        for batch in store.scan_facts():
            for start in range(0, len(batch), _ROWS):
                yield (facts := described(store, batch.slice(start, _ROWS).to_pylist()))
                advance(len(facts))


def _graphml(path: Path, batches: Batches) -> None:
    import networkx as nx

    facts: list[Fact] = []
    for batch in batches:
        facts += (Fact(*(text and _NOT_XML.sub("\ufffd", text) for text in msgspec.structs.astuple(f))) for f in batch)
        if len(facts) > MAX_GRAPHML:
            raise InputError(f"GraphML takes at most {MAX_GRAPHML:,} facts; export a neighbourhood, or to Parquet")
    graph = as_networkx(facts, {})
    with path.open("wb") as file:
        nx.write_graphml(graph, file)


def _parquet(path: Path, batches: Batches) -> None:
    import pyarrow.parquet as pq

    schema = pa.schema([(name, pa.string()) for name in Fact.__struct_fields__])
    with pq.ParquetWriter(path, schema) as file:
        for facts in batches:
            file.write_table(pa.Table.from_pylist(msgspec.to_builtins(facts), schema))


def _table(path: Path, batches: Batches, separator: str) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        writer.writerow(
            ["subject", "relation", "object", "subjectLabel", "relationLabel", "objectLabel", "start", "end", "at"]
        )
        for fact in (fact for facts in batches for fact in facts):
            is_number = fact.kind in ("time", "quantity")  # whose minus sign starts no formula
            triple = inert(fact.subject), inert(fact.relation), fact.value if is_number else inert(fact.value)
            labels = fact.subject_label, fact.relation_label, fact.value_label * (fact.kind == "entity")
            writer.writerow([*triple, *map(inert, labels), fact.start, fact.end, fact.at])


_WRITERS = {
    ".graphml": _graphml,
    ".parquet": _parquet,
    ".csv": partial(_table, separator=","),
    ".tsv": partial(_table, separator="\t"),
}


def write(path: Path, batches: Batches) -> int:
    """Returns how many facts it wrote. The file appears only when it is whole."""
    if path.suffix.lower() not in _WRITERS:
        raise InputError(f"{path}: the name must end in one of {', '.join(_WRITERS)}")
    sizes: list[int] = []

    def counted() -> Iterator[list[Fact]]:
        for facts in batches:
            sizes.append(len(facts))
            yield facts

    try:
        with replacing(path) as aside:
            _WRITERS[path.suffix.lower()](aside, counted())  # type: ignore[operator]
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror or error})") from None
    return sum(sizes)
