"""The `grounded` detector: examine each document, judge its mentions, and calibrate the scores."""

import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file

from kgtoolkit.documents import Document
from kgtoolkit.errors import NotReadyError
from kgtoolkit.lm.calibration import THRESHOLD, sigmoid
from kgtoolkit.lm.detector import Knowledge
from kgtoolkit.lm.grounded.claims import Reading
from kgtoolkit.lm.grounded.company import Company
from kgtoolkit.lm.grounded.examiner import Examined, Examiner, topic_of
from kgtoolkit.lm.grounded.findings import Reporter
from kgtoolkit.lm.grounded.model import ARRAYS, JUDGE, RECORD, Model
from kgtoolkit.lm.grounded.scale import Raw
from kgtoolkit.lm.grounded.topic import Topic
from kgtoolkit.lm.grounded.verdicts import placed, review, review_warily
from kgtoolkit.lm.runtime import Session
from kgtoolkit.publishing import read_record
from kgtoolkit.results import Counts, Finding, Result

NOTHING_NAMED = -8.0
"""The raw fact score of a document with no mentions."""
CONTRADICTED = 4.0
DENIED = -3.0
MANY = 2.0
"""Many wrong names outweigh the worst single one."""


class _Weighed(NamedTuple):
    logits: dict[int, float]
    """For each mention to report, that it is wrong."""
    readings: dict[int, Reading]
    many: float


class Grounded:
    def __init__(self, folder: Path, knowledge: Knowledge | None) -> None:
        self._model = model = read_record(folder / RECORD, Model)
        if model.relations and not knowledge:
            raise NotReadyError("this model checks facts, and the workspace has no graph: run `kgtoolkit ingest` first")
        arrays = load_file(folder / ARRAYS)
        self._examiner = Examiner(folder, model, knowledge, Company(*(arrays[name] for name in Company._fields)))
        self._topic = Topic(*(arrays[name] for name in Topic._fields)) if Topic._fields[0] in arrays else None
        self._judge = Session(folder / JUDGE) if model.relations else None
        self._lock = threading.Lock()

    def score(self, batches: Iterable[Sequence[Document]]) -> Iterator[list[Result]]:
        for documents in batches:
            with self._lock:
                results = list(map(self._result, documents, self._examiner.examine(documents)))
            yield results

    def raw_scores(self, documents: Sequence[Document]) -> list[Raw]:
        examined = zip(documents, self._examiner.examine(documents), strict=True)
        return [self._raw(document, parts, list(map(self._weigh, parts))) for document, parts in examined]

    def _raw(self, document: Document, parts: list[Examined], weighed: list[_Weighed]) -> Raw:
        """The fact score is the log of the odds that something is wrong."""
        fact = np.logaddexp.reduce([logit for part in weighed for logit in (part.many, *part.logits.values())])
        return Raw(float(fact), self._topic.distance(topic_of(parts)) if self._topic else 0.0, len(document.text))

    def _weigh(self, part: Examined) -> _Weighed:
        if self._judge is None or part.clues is None:
            return _Weighed({}, {}, NOTHING_NAMED)
        *judged, many = self._judge(clues=part.clues[None])[0][0].tolist()
        if self._model.scale.proven:
            review(part.readings, judged)
        else:
            review_warily(part.section, part.readings, judged)
        section, readings, logits = part.section, placed(part.readings), {}
        for position in range(section.carried, len(judged)):
            reading, logit = readings.get(position), judged[position]
            # The judge has seen swapped names only. A verdict also covers wrong dates, numbers and denials.
            if reading and reading.verdict == "contradicted":
                logit = float(np.logaddexp(logit, CONTRADICTED * reading.clarity))
            elif reading and reading.denied:
                logit = min(logit, DENIED)
            if reading or not (position in section.stated or section.mentions[position].form == "concept"):
                logits[position] = logit
        return _Weighed(logits, readings, MANY * many if len(logits) > 1 else NOTHING_NAMED)

    def _result(self, document: Document, parts: list[Examined]) -> Result:
        weighed = [self._weigh(part) for part in parts]
        findings: list[Finding] = []
        labels: dict[str, str] = {}
        if view := self._examiner.view:
            reporter = Reporter(view)
            for part, (logits, readings, _) in zip(parts, weighed, strict=True):
                findings += [reporter.finding(part.section, p, sigmoid(x), readings.get(p)) for p, x in logits.items()]
            labels = reporter.labels
        counts = Counts(**Counter[str](finding.verdict for finding in findings if finding.relation))
        anomalies = self._model.scale.anomalies(self._raw(document, parts, weighed), counts)
        flagged, checked = anomalies.overall > THRESHOLD, counts.supported + counts.contradicted > 0
        return Result(document.id, *anomalies, flagged, checked, counts, tuple(findings), labels)
