"""The registry of document formats, and the choice of one for a file."""

import re
from collections.abc import Callable, Iterator
from io import BufferedReader
from typing import NamedTuple

from kgtoolkit.corpus import delimited, json, markup, parquet, text
from kgtoolkit.corpus.fields import Record, Wanted, checked
from kgtoolkit.errors import InputError
from kgtoolkit.files import not_text


class Format(NamedTuple):
    read: Callable[[BufferedReader, Wanted], Iterator[Record | InputError]]
    """Yields a bad record's error and goes on; raises if the rest of the file cannot be read."""
    suffixes: tuple[str, ...] = ()
    start: bytes | None = None
    """A pattern for the first bytes of a file whose extension says nothing."""


def _wikipedia(stream: BufferedReader, wanted: Wanted) -> Iterator[Record | InputError]:
    from kgtoolkit.corpus import wikipedia

    read = wikipedia.read_extracted if stream.peek().lstrip().startswith(b"<doc") else wikipedia.read_dump
    return (checked(document, f"{stream.name}, page {document.id}") for document in read(stream))


FORMATS = {
    "text": Format(text.read_whole, (".txt", ".text")),
    "lines": Format(text.read_lines),
    "markdown": Format(markup.read_markdown, (".md", ".markdown")),
    "html": Format(markup.read_html, (".html", ".htm", ".xhtml"), rb"(?i:<!doctype html|<html)"),
    "json": Format(json.read, (".json", ".jsonl", ".ndjson"), rb'\{\s*("|\Z)|\[\s*([{"]|\Z)'),
    "csv": Format(delimited.read, (".csv", ".tsv"), rb'(?i:(\w+[,;\t]"?)+text"?[,;\t\r\n])'),
    "parquet": Format(parquet.read, (".parquet", ".pq"), rb"PAR1"),
    "wikipedia": Format(_wikipedia, (), rb"(<\?xml[^>]*>\s*)?<mediawiki|<doc id="),
}
BY_SUFFIX = {suffix: name for name, each in FORMATS.items() for suffix in each.suffixes}

# Refused whole, where a reader of lines would report each of theirs.
_BINARY = re.compile(rb"%PDF-|.{0,16}\0", re.DOTALL)


def choose(stream: BufferedReader, suffix: str, named: str | None, lines: bool) -> Format:
    start = stream.peek()[:1024].lstrip()
    by_content = (name for name, each in FORMATS.items() if each.start and re.match(each.start, start))
    name = named or BY_SUFFIX.get(suffix) or ("text" if lines else next(by_content, "text"))
    if name != "parquet" and _BINARY.match(start):
        raise not_text(stream.name)
    return FORMATS["lines" if lines and name == "text" else name]
