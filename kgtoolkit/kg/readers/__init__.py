"""One module for each format.

A reader has `read(stream, reading)`, which yields `Batch`es, or `Block`s for its `parse(lines, reading)`. If what it
yields needs joining up, it also has `finish(batches, db)`, which yields the final batches.
"""

import re
from importlib import import_module
from types import ModuleType

from kgtoolkit.errors import InputError
from kgtoolkit.files import not_text
from kgtoolkit.kg.vocabulary import WIKIDATA_ID

READERS = {
    "json": "kgtoolkit.kg.readers.wikidata_json",
    "ntriples": "kgtoolkit.kg.readers.ntriples",
    "turtle": "kgtoolkit.kg.readers.turtle",
    "table": "kgtoolkit.kg.readers.table",
    "aliases": "kgtoolkit.kg.readers.aliases",
}
_SUFFIXES = {".nt": "ntriples", ".ttl": "turtle", ".n3": "turtle", ".json": "json", ".jsonl": "json", ".ndjson": "json"}
_TRIPLE = re.compile(r'(?:<[^\s>]*>|_:\S+)\s*<[^\s>]*>\s*[<_"].*\.\s*(?:#.*)?')
_TURTLE = re.compile(r"@prefix\s|@base\s|(?i:prefix\s+\S*:\s*<|base\s+<)|<\w+:[^\s>]*>(?: |$)")


def reader(format: str) -> ModuleType:
    if format not in READERS:
        raise InputError(f"--format {format}: choose from {', '.join(READERS)}")
    return import_module(READERS[format])


def format_of(name: str, suffix: str, head: bytes) -> str:
    """Goes by the extension if it settles the matter, and else by the file's start."""
    if suffix in _SUFFIXES:
        return _SUFFIXES[suffix]
    text = head.decode(errors="replace").lstrip()
    lines = [line for line in map(str.strip, text.split("\n")) if line and not line.startswith("#")]
    lines = lines[:-1] if len(lines) > 1 and not text.endswith("\n") else lines
    if "\0" in text or head.startswith((b"PK\x03\x04", b"PAR1", b"%PDF")):
        raise not_text(name)
    if re.match(r"<\?xml|<rdf:RDF|<!DOCTYPE|<html", text):
        raise InputError(f"{name}: XML and HTML are not read as graphs; convert RDF/XML to Turtle or N-Triples")
    if re.match(r'\{\s*["}]|\[\s*(?:[{\]]|$)', text):
        return "json"
    if lines and all(map(_TRIPLE.fullmatch, lines)):
        return "ntriples"
    if lines and _TURTLE.match(lines[0]):
        return "turtle"
    rows = [line.split("\t") for line in lines]
    of_ids = all(len(row) > 1 and re.fullmatch(WIKIDATA_ID, row[0]) for row in rows)
    if rows and of_ids and not any(re.fullmatch(r"P\d+", row[1]) for row in rows[:5]):
        three = sum(len(row) == 3 for row in rows) > 0.8 * len(rows)
        return "aliases" if not three or re.search(r"alias|_entity|_relation", name.rpartition("/")[2]) else "table"
    return "table"
