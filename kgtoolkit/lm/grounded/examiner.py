"""Examining documents: link, cut into sections, read, and compare the claims with the graph."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from tokenizers import Tokenizer

from kgtoolkit.documents import Document, Mention
from kgtoolkit.errors import NotReadyError
from kgtoolkit.kg.checking.compare import Comparer
from kgtoolkit.kg.checking.relations import Relation, apply_overrides, read_overrides
from kgtoolkit.kg.checking.view import GraphView
from kgtoolkit.linking.alignment import Aligner, Window
from kgtoolkit.lm.detector import Knowledge
from kgtoolkit.lm.grounded.claims import Reading, admissible, read_claims
from kgtoolkit.lm.grounded.clues import Clues
from kgtoolkit.lm.grounded.company import Company
from kgtoolkit.lm.grounded.engines import Read, open_engine
from kgtoolkit.lm.grounded.inputs import Inputs, inputs_of
from kgtoolkit.lm.grounded.model import TOKENIZER, Model
from kgtoolkit.lm.grounded.pairs import pairs_of
from kgtoolkit.lm.grounded.sectioning import fit_sections, link
from kgtoolkit.lm.grounded.sections import Section
from kgtoolkit.lm.grounded.topic import pool
from kgtoolkit.lm.grounded.verdicts import decide, namesakes

CHUNK = 64
"""Documents are linked, and sections checked, this many at a time while the encoder works on others."""
AHEAD = 4


class Examined(Struct, frozen=True):
    section: Section
    topic: NDArray[np.float32]
    readings: list[Reading] = []
    clues: NDArray[np.float32] | None = None


class _Started(Struct, frozen=True):
    owners: Sequence[int]
    sections: Sequence[Section]
    inputs: Sequence[Inputs]
    reads: Iterable[Read]


class Examiner:
    def __init__(self, folder: Path, model: Model, knowledge: Knowledge | None, company: Company) -> None:
        self._engine = open_engine(folder, model)
        self._aligner = Aligner(Tokenizer.from_file(str(folder / TOKENIZER)), model.tokens, 0, copy=False)
        self._class_rows, self._allowed = model.class_rows, admissible(model.relations)
        self.relations = model.relations
        """As learnt, before overrides. Training revises them."""
        self._checker = _Checker(knowledge, company) if knowledge and model.relations else None

    @property
    def view(self) -> GraphView | None:
        """It holds the entities of the latest batch."""
        return self._checker.view if self._checker else None

    def examine(self, documents: Sequence[Document]) -> Iterator[list[Examined]]:
        """Each document's sections, as soon as they are done, so that the encoder goes on while they are used."""
        if self._checker:
            self._checker.refresh(self.relations)
        return ([part for _, part in parts] for _, parts in groupby(self._stream(documents), itemgetter(0)))

    def _stream(self, documents: Sequence[Document]) -> Iterator[tuple[int, Examined]]:
        pieces = self._sections(documents)
        started: list[_Started] = []
        while (chunk := list(islice(pieces, CHUNK))) or started:
            if chunk:
                started.append(self._start(chunk))
            if len(started) > AHEAD or not chunk:
                oldest = started.pop(0)
                yield from zip(oldest.owners, self._finish(oldest), strict=True)

    def _sections(self, documents: Sequence[Document]) -> Iterator[tuple[int, Section, Window]]:
        for first in range(0, len(documents), CHUNK):
            chunk = documents[first : first + CHUNK]
            linked, subjects = self._checker.link(chunk) if self._checker else ([[]] * len(chunk), [None] * len(chunk))
            fitted = fit_sections([document.text for document in chunk], linked, subjects, self._aligner)
            yield from ((owner, *piece) for owner, pieces in enumerate(fitted, first) for piece in pieces)

    def _start(self, chunk: list[tuple[int, Section, Window]]) -> _Started:
        owners, sections, _ = zip(*chunk, strict=True)
        inputs = [
            inputs_of(section, window, pairs_of(section), self.view, self._class_rows) for _, section, window in chunk
        ]
        return _Started(owners, sections, inputs, self._engine(inputs))

    def _finish(self, started: _Started) -> list[Examined]:
        if not (checker := self._checker):
            return [
                Examined(section, read.topic) for section, read in zip(started.sections, started.reads, strict=True)
            ]
        checker.clues.prepare([m for section in started.sections for m in section.mentions], checker.comparer)
        reads = list(started.reads)
        readings = [
            read_claims(section, inputs.pairs, read.relations, read.negated, checker.relations, self._allowed)
            for section, inputs, read in zip(started.sections, started.inputs, reads, strict=True)
        ]
        return checker.check(started.sections, reads, readings)


class _Checker:
    """The examiner's side that needs a graph."""

    def __init__(self, knowledge: Knowledge, company: Company) -> None:
        self._knowledge = knowledge
        self.view = GraphView(knowledge.store, knowledge.vocabulary)
        self.clues = Clues(knowledge, company)
        self.relations: list[Relation] = []
        self.comparer = Comparer(self.view, ())

    def refresh(self, learnt: list[Relation]) -> None:
        relations = apply_overrides(learnt, read_overrides(self._knowledge.overrides))
        if self.view.refresh(force=relations != self.relations):
            self.relations, self.comparer = relations, Comparer(self.view, relations)
            self.clues.forget()
            if self.view.store.keys([r.id for r in learnt]).tolist() != [r.key for r in learnt]:
                self.relations = []
                raise NotReadyError(
                    "this model was trained on another graph than the workspace's: run `kgtoolkit train`"
                )

    def link(self, documents: Sequence[Document]) -> tuple[list[list[Mention]], list[Mention | None]]:
        return link(documents, self._knowledge, self.comparer, self.clues.parts)

    def check(self, sections: Sequence[Section], reads: list[Read], readings: list[list[Reading]]) -> list[Examined]:
        flat = [reading for found in readings for reading in found]
        claims = [reading.claim for reading in flat]
        claims += [c for s, found in zip(sections, readings, strict=True) for r in found for c in namesakes(s, r)]
        self.comparer.load_claims(claims)
        plausible, examined = iter(self.clues.plausibility(flat)), []
        for section, read, found in zip(sections, reads, readings, strict=True):
            decide(section, found, self.comparer)
            own = list(islice(plausible, len(found)))
            clues = self.clues.of(section, read.swapped, found, own) if section.mentions else None
            topic = np.concatenate([read.topic, self.clues.subject_matter(section, read.topic.shape[1])])
            examined.append(Examined(section, topic, found, clues))
        self.view.load({relation for reading in flat for _, relation, _ in reading.comparison.evidence})
        return examined


def topic_of(examined: Sequence[Examined]) -> NDArray[np.float32]:
    return pool([part.topic for part in examined], [len(part.section.text) for part in examined])
