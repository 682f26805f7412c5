"""Results as flat rows, for spreadsheets and data frames."""

from typing import Any

from kgtoolkit.outputs.marks import PROBLEMS, marks
from kgtoolkit.results import Linked, Reading, Result

COLUMNS: dict[type[Reading], list[str]] = {
    Result: [
        *("id", "anomaly", "topic_anomaly", "fact_anomaly", "flagged", "checked"),
        *("supported", "contradicted", "unverified", "problems"),
    ],
    Linked: ["id", "start", "end", "text", "entity", "label", "confidence"],
}


def rows(reading: Reading) -> list[list[Any]]:
    """A row for a scored document; a row for each mention of a linked one."""
    if isinstance(reading, Linked):
        return [
            [reading.id, each.start, each.end, each.text, each.entity, reading.labels.get(each.entity or "")]
            + [each.confidence]
            for each in reading.mentions
        ]
    assert isinstance(reading, Result)
    problems = [f"{mark.mention.text}: {mark.note}" for mark in marks(reading) if mark.kind in PROBLEMS]
    counts = reading.counts
    return [
        [reading.id, reading.anomaly, reading.topic_anomaly, reading.fact_anomaly, reading.flagged, reading.checked]
        + [counts.supported, counts.contradicted, counts.unverified, " | ".join(problems)]
    ]
