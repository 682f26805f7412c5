"""A list of results that can sum itself up, save itself and show itself in a notebook."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from kgtoolkit.outputs.rows import COLUMNS, rows
from kgtoolkit.outputs.summary import Ranking, Summary
from kgtoolkit.outputs.writers import writing
from kgtoolkit.results import Reading, Result

if TYPE_CHECKING:
    import pandas as pd

R = TypeVar("R", bound=Reading)


class Readings(list[R]):
    def __init__(self, readings: Iterable[R], kind: type[R]) -> None:
        super().__init__(readings)
        self._kind = kind

    def save(self, path: str | os.PathLike[str]) -> None:
        """As `--output` does: JSON Lines, JSON, CSV, TSV or Parquet, by the extension."""
        with writing(Path(path), self._kind) as write:
            for reading in self:
                write(reading)

    def to_pandas(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame([row for reading in self for row in rows(reading)], columns=COLUMNS[self._kind])

    def _repr_html_(self) -> str:
        from kgtoolkit.outputs.html import notebook

        return notebook(self)


class Results(Readings[Result]):
    def __init__(self, results: Iterable[Result] = ()) -> None:
        super().__init__(results, Result)

    def summary(self) -> Summary:
        return Summary(self)

    def worst(self, count: int = 10, rank_by: Ranking = "anomaly") -> "Results":
        return Results(Summary(self, keep=count, rank_by=rank_by).worst)

    def report(self, path: str | os.PathLike[str], rank_by: Ranking = "anomaly") -> None:
        """Writes the report of `score --html`."""
        from kgtoolkit.outputs.html import write_report

        write_report(Path(path), Summary(self, rank_by=rank_by))
