"""A list of results that can sum itself up, save itself and show itself in a notebook."""

import copy
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Self, SupportsIndex, TypeVar, overload

from kgtoolkit.outputs.layout import Layout
from kgtoolkit.outputs.summary import Ranking, Summary
from kgtoolkit.outputs.writers import writing
from kgtoolkit.results import Analysis, Result

if TYPE_CHECKING:
    import pandas as pd

R = TypeVar("R", bound=Analysis)


class Analyses(list[R]):
    def __init__(self, analyses: Iterable[R], kind: type[R]) -> None:
        super().__init__(analyses)
        self._kind = kind

    @overload
    def __getitem__(self, index: SupportsIndex) -> R: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: SupportsIndex | slice) -> R | Self:
        if not isinstance(index, slice):
            return super().__getitem__(index)
        part = copy.copy(self)
        part[:] = super().__getitem__(index)
        return part

    def save(self, path: str | os.PathLike[str], with_text: bool = False) -> None:
        """As `--output` does: JSON Lines, JSON, CSV, TSV or Parquet, by the extension."""
        with writing(Path(path), Layout(self._kind, with_text)) as write:
            for analysis in self:
                write(analysis)

    def to_pandas(self, with_text: bool = False) -> "pd.DataFrame":
        import pandas as pd

        layout = Layout(self._kind, with_text)
        return pd.DataFrame([row for analysis in self for row in layout.rows(analysis)], columns=layout.columns)

    def _repr_html_(self) -> str:
        from kgtoolkit.outputs.html import notebook

        return notebook(self)


class Results(Analyses[Result]):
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
