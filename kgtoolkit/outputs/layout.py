"""What is saved of a result: a record with all its fields, or flat rows for spreadsheets and data frames."""

from typing import Any, NamedTuple

from kgtoolkit.outputs.marks import PROBLEMS, marks
from kgtoolkit.results import Analysis, Linked, Result

_SCORES = ["id", "anomaly", "topic_anomaly", "fact_anomaly", "flagged", "checked"]
_COUNTS = ["supported", "contradicted", "unverified"]


class Layout(NamedTuple):
    kind: type[Analysis]
    with_text: bool = False

    def record(self, analysis: Analysis) -> object:
        return analysis.with_text() if self.with_text else analysis

    @property
    def columns(self) -> list[str]:
        if self.kind is Linked:
            return ["id", "start", "end", "text", "entity", "label", "confidence"] + ["document"] * self.with_text
        return [*_SCORES, *_COUNTS, "problems"] + ["text"] * self.with_text

    def rows(self, analysis: Analysis) -> list[list[Any]]:
        """A row for a scored document; a row for each mention of a linked one."""
        text = [analysis.text] * self.with_text
        if isinstance(analysis, Linked):
            label = analysis.labels.get
            return [
                [analysis.id, m.start, m.end, m.text, m.entity, label(m.entity or ""), m.confidence, *text]
                for m in analysis.mentions
            ]
        assert isinstance(analysis, Result)
        scores = [getattr(analysis, name) for name in _SCORES]
        counts = [getattr(analysis.counts, name) for name in _COUNTS]
        problems = [f"{mark.mention.text}: {mark.note}" for mark in marks(analysis) if mark.kind in PROBLEMS]
        return [[*scores, *counts, " | ".join(problems), *text]]
