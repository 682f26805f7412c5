"""N-Triples, whose lines are parsed side by side."""

from collections.abc import Iterator
from io import BufferedReader

import pyoxigraph

from kgtoolkit.kg.readers.batch import Batch, Reading
from kgtoolkit.kg.readers.blocks import BadLine, Block, Lines, blocks
from kgtoolkit.kg.readers.rdf import Triples, cause_of, context_of
from kgtoolkit.kg.readers.wikibase_rdf import finish

__all__ = ["finish", "parse", "read"]


def read(stream: BufferedReader, reading: Reading) -> Iterator[Block]:
    return blocks(stream, context_of(stream))


def parse(lines: Lines, reading: Reading) -> Batch:
    triples = Triples(reading, lines.context)
    data = lines.data[: lines.size]
    try:
        for triple in pyoxigraph.parse(data, pyoxigraph.RdfFormat.N_TRIPLES):
            triples.add(triple)
    except SyntaxError as error:
        raise BadLine(error.lineno or 1, cause_of(error)) from None
    batch = triples.take()
    batch.lines = data.count(b"\n")
    return batch
