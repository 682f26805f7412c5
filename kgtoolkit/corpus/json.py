"""JSON Lines, and JSON: a list of records, one record, or an object that holds the list. A string is a record too."""

import json
import re
from collections.abc import Iterator
from io import BufferedReader, TextIOWrapper
from typing import Any

from kgtoolkit.corpus.fields import MAX_CHARACTERS, Columns, Record, Wanted, checked, too_long
from kgtoolkit.corpus.text import numbered_lines
from kgtoolkit.errors import InputError
from kgtoolkit.files import as_text

_LISTS = ("documents", "data", "records", "rows", "items")
_BETWEEN = re.compile(r"[\s,\[\]]*")
_CHUNK = 1 << 18
_DECODER = json.JSONDecoder(strict=False)

Values = Iterator[tuple[int, Any]]
"""Each value, or the error in its place, with the line that it starts on."""


def _invalid(name: str, line: int, error: Exception) -> InputError:
    cause = "too large or deep"
    if isinstance(error, json.JSONDecodeError):
        found = error.doc[error.pos : error.pos + 20].partition("\n")[0]
        cause = error.msg.removesuffix(" at").lower() + (f", at {found!r}" if found else "")
    return InputError(f"{name}, line {line}: not valid JSON ({cause})")


def _one_a_line(text: TextIOWrapper) -> Values:
    for number, line in numbered_lines(text):
        try:
            yield number, line if isinstance(line, InputError) else _DECODER.decode(line.rstrip().removesuffix(","))
        except (ValueError, RecursionError) as error:
            yield number, _invalid(text.name, number, error)


def _laid_out(text: TextIOWrapper) -> Values:
    """The items of a list, or objects one after another, without holding the whole file."""
    buffer, position, line, depth = "", 0, 1, 0
    while True:
        between = _BETWEEN.match(buffer, position)
        assert between
        line += between[0].count("\n")
        depth += between[0].count("[") - between[0].count("]")
        position = between.end()
        if depth > 1:
            raise InputError(f"{text.name}, line {line}: expected a list of objects or texts, and found one of lists")
        try:
            value, end = _DECODER.raw_decode(buffer, position)
        except (ValueError, RecursionError) as error:
            pending = len(buffer) - position
            if pending <= MAX_CHARACTERS and (more := text.read(max(_CHUNK, pending))):
                buffer, position = buffer[position:] + more, 0
                continue
            stop = getattr(error, "pos", position)
            if pending > MAX_CHARACTERS and (len(buffer) - stop < _CHUNK or "Unterminated" in str(error)):
                raise too_long(f"{text.name}, line {line}") from None
            if pending:
                raise _invalid(text.name, line + buffer.count("\n", position, stop), error) from None
            if depth:
                raise InputError(f"{text.name}, line {line}: the list is cut short") from None
            return
        yield line, value
        line += buffer.count("\n", position, end)
        position = end


def read(stream: BufferedReader, wanted: Wanted) -> Iterator[Record | InputError]:
    first_line = stream.peek().lstrip().split(b"\n", 1)[0].rstrip()
    laid_out = first_line.startswith(b"[") or first_line == b"{" or first_line.endswith(b": [")
    columns = Columns(stream.name, wanted)
    count = 0
    for line, value in (_laid_out if laid_out else _one_a_line)(as_text(stream)):
        if isinstance(value, InputError):
            yield value
            continue
        rows = _rows(value, wanted)
        for row in rows:
            count += 1
            alone = not laid_out and row is value
            place = f"{stream.name}, line {line}" + ("" if alone else f", record {count}")
            if _is_extracted(row):
                from kgtoolkit.corpus.wikipedia import from_extracted

                yield checked(from_extracted(row), place)
            else:
                yield columns.record(row, place, f"{stream.name}:{line if alone else count}")


def _rows(value: Any, wanted: Wanted) -> list[Any]:
    if isinstance(value, dict) and not any(name in value for name in wanted.text_names):
        for name in _LISTS:
            if isinstance(value.get(name), list):
                return value[name]
    return [value]


def _is_extracted(row: Any) -> bool:
    """Whether WikiExtractor wrote it, with its hyperlinks in the text."""
    keys = ("id", "url", "title", "text")
    return isinstance(row, dict) and all(isinstance(row.get(key), str) for key in keys) and "?curid=" in row["url"]
