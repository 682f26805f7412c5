"""Wikidata's JSON: an entity a line as in the dumps, or one document such as an API reply or a query's result."""

from collections.abc import Iterator
from io import BufferedReader
from typing import Any

import msgspec
from stringzilla import Str

from kgtoolkit.errors import InputError
from kgtoolkit.kg.readers import query_results
from kgtoolkit.kg.readers.abridging import Abridger
from kgtoolkit.kg.readers.batch import Batch, Reading
from kgtoolkit.kg.readers.blocks import MAX_LINE, BadLine, Block, Lines, blocks, whole_line
from kgtoolkit.kg.readers.wikibase import Entities, entity_type

_BAD = (ValueError, msgspec.DecodeError, RecursionError)
_SHORT = 2000
"""A line of no more bytes is quicker to decode whole."""


def _is_object(line: bytes) -> bool:
    try:
        msgspec.json.decode(line.strip().removesuffix(b","), type=dict[str, msgspec.Raw])
    except _BAD:
        return False
    return True


def read(stream: BufferedReader, reading: Reading) -> Iterator[Block | Batch]:
    start = line = whole_line(stream)
    while line.strip() in (b"", b"[") and len(start) < 1000 and (line := whole_line(stream)):
        start += line
    is_results = query_results.looks_like_json_results(start + stream.peek())
    if not is_results and (_is_object(line) or not start.strip()):
        yield from blocks(stream, start=start)
        return
    if len(document := start + stream.read(MAX_LINE)) > MAX_LINE:
        cause = f"no whole entity, and a document over {MAX_LINE >> 20} MiB must have one on each line"
        raise InputError(f"{stream.name}, line {len(start.splitlines())}: {cause}")
    try:
        yield query_results.read_json(document, stream.name) if is_results else _document(document, reading)
    except _BAD as error:
        raise InputError(f"{stream.name}: {error}") from None


def _document(document: bytes, reading: Reading) -> Batch:
    entities, entity = Entities(reading.language), entity_type(reading.language)
    for value in msgspec.json.Decoder(entity | list[entity]).decode_lines(document):  # type: ignore[valid-type]
        for each in value if isinstance(value, list) else [value]:
            entities.add(each)
    return entities.batch()


def parse(lines: Lines, reading: Reading) -> Batch:
    entities, decode = Entities(reading.language), msgspec.json.Decoder(entity_type(reading.language)).decode
    abridged = Abridger(reading.language)

    def entity(line: Str) -> Any:
        if len(line) > _SHORT:
            try:
                return decode(abridged(line))
            except _BAD:
                pass  # the whole line decides, and gives the true place of a fault
        return decode(line)

    number = 0
    for number, whole in enumerate(Str(memoryview(lines.data)[: lines.size]).split_iter(b"\n"), 1):
        if len(line := whole.rstrip(b",]\r\t ")) > 20 or bytes(line).strip(b"[ \t"):
            try:
                entities.add(entity(line))
            except _BAD as error:
                raise BadLine(number, str(error)) from None
    batch = entities.batch()
    batch.lines = number - 1  # a block ends with a line's end, unless it is the last
    return batch
