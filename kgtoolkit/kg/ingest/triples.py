"""Any graph file as a stream of triples of ids, for work that needs no store."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow.compute as pc

from kgtoolkit.files import Source, open_binary, suffix_of
from kgtoolkit.kg.ingest.reading import FileReader
from kgtoolkit.kg.ingest.selection import Selection
from kgtoolkit.kg.readers import format_of, table
from kgtoolkit.kg.readers.batch import Reading


def read_triples(source: Source) -> Iterator[tuple[str, str, str]]:
    """(subject id, relation id, object id), as `ingest` would name them, in a table's own order."""
    with open_binary(source) as stream:
        format = format_of(stream.name, suffix_of(source), stream.peek())
        if format == "table":
            yield from table.read_ids(stream)
            return
        with TemporaryDirectory() as folder:
            reader = FileReader(source, Path(folder), Reading(), format)
            for part in reader.stage_stream(stream, Selection(), Path(folder)):
                facts = part.read().statements.filter(pc.field("kind") == 0)
                yield from zip(*(facts[name].to_pylist() for name in ("subject", "relation", "value")), strict=True)
