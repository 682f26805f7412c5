"""Turtle, which has to be read in order."""

import re
from collections.abc import Iterator
from io import BufferedReader

import pyoxigraph

from kgtoolkit.errors import InputError
from kgtoolkit.kg.readers.batch import BATCH_ROWS, Batch, Reading
from kgtoolkit.kg.readers.rdf import Triples, cause_of, context_of
from kgtoolkit.kg.readers.wikibase_rdf import finish

__all__ = ["finish", "read"]

_BASE = "file:///"


class _Numbered(Triples):
    """The parser names each `[ ]` at random, so a second ingest would add it again. These count up instead."""

    def __init__(self, reading: Reading, context: str) -> None:
        super().__init__(reading, context)
        self._numbers: dict[str, int] = {}

    def blank(self, node: pyoxigraph.BlankNode) -> str:
        if not re.fullmatch(r"[0-9a-f]{24,32}", node.value):
            return node.value
        return f"[{self._numbers.setdefault(node.value, len(self._numbers))}]"


def read(stream: BufferedReader, reading: Reading) -> Iterator[Batch]:
    triples = _Numbered(reading, context_of(stream))
    try:
        for triple in pyoxigraph.parse(stream, pyoxigraph.RdfFormat.TURTLE, base_iri=_BASE):
            triples.add(triple)
            if len(triples.rows) >= BATCH_ROWS:
                yield triples.take()
    except SyntaxError as error:
        raise InputError(f"{stream.name}, line {error.lineno}: {cause_of(error)}") from None
    yield triples.take()
