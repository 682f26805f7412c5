"""Delimited tables as people save them: any usual separator, titles above the header, empty rows, stray spaces."""

import csv
import re
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO, TYPE_CHECKING, Any

from kgtoolkit.errors import InputError
from kgtoolkit.files import as_text, check_text

if TYPE_CHECKING:
    import pyarrow as pa

SEPARATORS = "\t,;|"
MAX_CELL = 1 << 26
_ONE_COLUMN = "\x1f"
_HEAD_LINES = 50
_BLOCK = 1 << 22

csv.field_size_limit(max(MAX_CELL, csv.field_size_limit()))

FORMULA = r"'*\s*[-=+@]"
"""How a cell starts that a spreadsheet would run, or that would be taken for one made `inert`."""


def column_name(cell: str) -> str:
    """A header cell as it is compared: `Start_Date ` gives `start date`."""
    return " ".join(cell.replace("_", " ").casefold().split())


def inert(cell: Any) -> Any:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and re.match(FORMULA, cell) else cell


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _split(line: str, separator: str) -> list[str]:
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]
    except csv.Error:
        return []


class Table:
    """Finds the layout from the first lines; then read it once, with `rows` or `batches`.

    `is_header` says whether a row, as `column_name`s, names the columns. If none does, `header` is None and the data
    starts at `first`. Cells come stripped, short rows are padded with "", and empty rows are left out.
    """

    def __init__(self, stream: IO[bytes], is_header: Callable[[list[str]], bool]) -> None:
        self.name: str = stream.name
        self.header: list[str] | None = None
        self.first: list[str] = []
        """The header as it is written, else the first row. Empty if the file is."""
        self.separator = _ONE_COLUMN
        self.quoted = True
        """Set to False before reading if quotes are part of the values, as in KGTK's files."""
        self._text = as_text(stream)
        self._ahead: deque[str] = deque()
        self._line = 0
        if not self._find_header(is_header):
            self._find_body()
        self.width = len(self.first)
        check_text("".join(self.first), self.name, max(self._line, 1))

    def _find_header(self, is_header: Callable[[list[str]], bool]) -> bool:
        above = ""
        while len(self._ahead) < _HEAD_LINES and (line := self._text.readline(MAX_CELL)):
            self._ahead.append(line)
            separator = max(_ONE_COLUMN + SEPARATORS, key=lambda each: len(_split(line, each)))
            cells = _split(line, separator)
            names = [column_name(cell) for cell in cells]
            # Under a row as full as itself, it is data that happens to hold a column's name.
            if _filled(_split(above, separator)) < _filled(cells) and is_header(names):
                self.header, self.first, self.separator = names, cells, separator
                self._line = len(self._ahead)
                self._ahead.clear()
                return True
            above = line
        return False

    def _find_body(self) -> None:
        def shape(separator: str) -> tuple[int, int]:
            """How many lines have the commonest width above one, and that width."""
            widths = Counter(len(cells) for line in self._ahead if _filled(cells := _split(line, separator)) > 1)
            return max(((count, width) for width, count in widths.items()), default=(0, 1))

        self.separator = max(_ONE_COLUMN + SEPARATORS, key=lambda each: shape(each)[0])
        width = shape(self.separator)[1]
        rows = [_split(line, self.separator) for line in self._ahead]
        start = next((i for i, row in enumerate(rows) if len(row) == width and _filled(row) >= min(width, 2)), 0)
        # Above the first whole row, titles are lone cells or stand apart. Any other row there is data.
        while start and _filled(rows[start - 1]) > 1:
            start -= 1
        for _ in range(start):
            self._next_line()
        if any(map(any, rows)):
            self.first = rows[start] + [""] * (width - len(rows[start]))

    def _next_line(self) -> str:
        line = self._ahead.popleft() if self._ahead else self._text.readline()
        self._line += bool(line)
        return line

    def _cells(self, line: str) -> list[str]:
        if self.quoted and '"' in line:
            more: list[str] = []

            def lines() -> Iterator[str]:
                yield line
                while further := self._next_line():
                    more.append(further)
                    yield further

            with suppress(csv.Error):
                return next(csv.reader(lines(), delimiter=self.separator, skipinitialspace=True, strict=True))
            # Quotes that do not enclose a cell are its text: "Weird Al" Yankovic.
            self._ahead.extendleft(reversed(more))
            self._line -= len(more)
        return line.split(self.separator)

    def rows(
        self, on_error: Callable[[InputError], None] | None = None, last_line: float = float("inf")
    ) -> Iterator[tuple[int, list[str]]]:
        """Each row's line number and cells. A bad row is raised, or given to `on_error` and left out."""
        while self._line < last_line and (line := self._next_line()):
            number = self._line
            cells = [cell.strip() for cell in self._cells(line)]
            if not any(cells) or line.rstrip() == "```":
                continue
            try:
                check_text("".join(cells), self.name, number)
                if any(cells[self.width :]):
                    raise InputError(
                        f"{self.name}, line {number}: {len(cells)} cells in a table of {self.width} columns; "
                        f"put a cell that holds {self.separator!r} in double quotes"
                    )
            except InputError as error:
                if on_error is None:
                    raise
                on_error(error)
            else:
                yield number, cells[: self.width] + [""] * (self.width - len(cells))

    def batches(self) -> Iterator["pa.RecordBatch"]:
        """The rows as string columns named "0", "1", ..., then the column "line". Raises at a bad row."""
        import pyarrow as pa

        names = [str(i) for i in range(self.width)]
        while self.width and (block := "".join(self._ahead) + self._text.read(_BLOCK) + self._text.readline()):
            self._ahead.clear()
            block = block.removesuffix("\n") + "\n"
            if (batch := self._regular(block, names)) is None:
                self._ahead.extend(line + "\n" for line in block[:-1].split("\n"))
                rows = list(self.rows(last_line=self._line + len(self._ahead)))
                columns = [pa.array([cells[i] for _, cells in rows], pa.string()) for i in range(self.width)]
                batch = pa.record_batch([*columns, pa.array([line for line, _ in rows], pa.int64())], [*names, "line"])
            if len(batch):
                yield batch

    def _regular(self, block: str, names: list[str]) -> "pa.RecordBatch | None":
        """Arrow's far quicker reading of a block in which every line is one whole row; None for any other."""
        import numpy as np
        import pyarrow as pa
        import pyarrow.compute as pc
        from pyarrow import csv as arrow

        data = check_text(block, self.name, self._line + 1)
        if self.quoted and b'"' in data:
            ends = re.escape(self.separator) + r"\n"
            well_quoted = rf'^(?:(?:"(?:[^"\n]|"")*"|[^"{ends}]*)[{ends}])*$'
            if not pc.match_substring_regex(pa.scalar(data), well_quoted).as_py():
                return None
        try:
            table = arrow.read_csv(
                pa.py_buffer(data),
                arrow.ReadOptions(column_names=names, block_size=len(data) + 1, use_threads=False),
                arrow.ParseOptions(delimiter=self.separator, quote_char=self.quoted and '"', ignore_empty_lines=False),
                arrow.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
            )
        except pa.ArrowInvalid:
            return None
        columns = [pc.utf8_trim_whitespace(column.combine_chunks()) for column in table.columns]
        lines = np.arange(self._line + 1, self._line + 1 + len(table))
        self._line += len(table)
        batch = pa.record_batch([*columns, pa.array(lines)], [*names, "line"])
        filled = sum(pc.binary_length(column).to_numpy() for column in columns) > 0
        return batch if np.all(filled) else batch.filter(filled)
