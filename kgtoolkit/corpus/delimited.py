"""CSV and TSV files with a header."""

from collections.abc import Iterator
from io import BufferedReader
from itertools import chain, islice

from kgtoolkit.corpus.fields import Columns, Record, Wanted
from kgtoolkit.errors import InputError
from kgtoolkit.tables import Table

_SAMPLE = 20


def _could_name_a_column(cell: str) -> bool:
    return len(cell.split()) <= 3 and not cell.endswith((".", "?", "!")) and not cell.isdigit()


def read(stream: BufferedReader, wanted: Wanted) -> Iterator[Record | InputError]:
    table = Table(stream, lambda names: any(name in names for name in wanted.text_names))
    if not table.first:
        return
    columns = Columns(stream.name, wanted)
    errors: list[InputError] = []
    rows = table.rows(errors.append)
    header = [cell or str(number) for number, cell in enumerate(table.first, 1)]
    if table.header is None:
        if not all(map(_could_name_a_column, table.first)):
            raise InputError(f'{stream.name}: found no header; add a row that names the "text" column')
        sample = list(islice(rows, 1, _SAMPLE))
        columns.find_text(header, [dict(zip(header, cells, strict=True)) for _, cells in sample], stream.name)
        rows = chain(sample, rows)
    if twice := next((name for name in wanted.text_names if (table.header or []).count(name) > 1), None):
        raise InputError(f"{stream.name}: two columns are named {twice!r}; rename one")
    for line, cells in rows:
        yield from errors
        errors.clear()
        row = dict(zip(header, cells, strict=True))
        yield columns.record(row, f"{stream.name}, line {line}", f"{stream.name}:{line}")
    yield from errors
