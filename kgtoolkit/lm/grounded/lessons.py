"""What the reader is taught: sections labelled by aligning them with the graph, and batches of corrupted copies.

The reader learns, for each pair of mentions and each relation, how likely the graph is to hold that fact given the
words around the names. Swapped names keep the original's label, so it learns what is said and not what is true.
"""

import random
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from msgspec import Struct
from msgspec.structs import replace
from torch import Tensor, nn
from torch.nn import functional as F

from kgtoolkit.kg.checking.compare import Comparer
from kgtoolkit.kg.checking.survey import Survey
from kgtoolkit.kg.checking.view import Node
from kgtoolkit.linking.alignment import Aligner
from kgtoolkit.lm.grounded.claims import admissible, claim_of
from kgtoolkit.lm.grounded.inputs import Floats, Inputs, Integers, inputs_of
from kgtoolkit.lm.grounded.network import Reader, collate
from kgtoolkit.lm.grounded.pairs import pairs_of
from kgtoolkit.lm.grounded.parts import Parts
from kgtoolkit.lm.grounded.sections import NAME, SHORT, UNKNOWN, Section, sentence_starts
from kgtoolkit.lm.grounded.writing.drafts import Written
from kgtoolkit.lm.swaps import Swapper, apply_swaps

Cells = list[tuple[int, int]]
"""Each a pair and a relation's column."""

# A "no" counts in full only if the graph has the relation for the subject. If the graph is silent, it counts in
# step with how many of the subject's kind have the relation, which bounds the harm of the wrong ones.
SILENT = 0.05
ALIEN = 0.3
WRITTEN_FLOOR = 0.04
SWAPPED_WEIGHT = 0.5
CROWD = 25
"""With more values than this (a country's diplomatic partners), a text names one whether or not it states the fact."""


class Lesson(Struct, frozen=True):
    section: Section
    pairs: Integers
    holds: Cells
    ignored: Cells
    negated: list[int]
    written: bool


class Batch(NamedTuple):
    ids: Tensor
    spans: Tensor
    kinds: Tensor
    pairs: Tensor
    mask: Tensor
    holds: Tensor  # (pairs, relations)
    weights: Tensor  # (pairs, relations)
    negated: Tensor  # (pairs, 2): label and weight
    swapped: Tensor  # (mentions, 2): label and weight


class Pupil(nn.Module):
    def __init__(self, reader: Reader) -> None:
        super().__init__()
        self.encoder, self.reader = reader.encoder, reader  # the loop gives `encoder` its own learning rate

    def forward(self, batch: Batch) -> Tensor:
        read = self.reader(*batch[:5])
        terms = (
            (read.relations, batch.holds, batch.weights),
            (read.negated, *batch.negated.T),
            (read.swapped, *batch.swapped.T),
        )
        losses = [F.binary_cross_entropy_with_logits(x.float(), y, weight, reduction="sum") for x, y, weight in terms]
        return torch.stack(losses).sum() / 100


class Teacher:
    def __init__(
        self, comparer: Comparer, survey: Survey, aligner: Aligner, classes: Mapping[int, int], parts: Parts
    ) -> None:
        self._parts = parts
        self._comparer, self._view, self._aligner, self._classes = comparer, comparer.view, aligner, classes
        self._relations = survey.relations
        self._column = {relation.key: column for column, relation in enumerate(survey.relations)}
        self._admissible = admissible(survey.relations).astype(np.float32)
        self._coverage = {
            class_: np.array([shares.get(relation.key, 0) for relation in survey.relations], np.float32)
            for class_, shares in survey.coverage.items()
        }

    def align(self, section: Section) -> Lesson:
        """Labels a section of the corpus with the facts that the graph holds between its mentions."""
        pairs, mentions = pairs_of(section), section.mentions
        holds: Cells = []
        ignored: Cells = []
        for pair, (subject, value) in enumerate(pairs[:, :2].tolist()):
            if mentions[subject].key >= 0:
                for key, outright in self._between(section, subject, value).items():
                    by_chance = len(self._view[mentions[subject].key].values.get(key, ())) > CROWD
                    (holds if outright and not by_chance else ignored).append((pair, self._column[key]))
        return Lesson(section, pairs, holds, ignored, [], written=False)

    def transcribe(self, written: Written) -> Lesson:
        """Labels a written text with the claims that it was written to make."""
        section = written.section
        pairs, keys = pairs_of(section), [m.key if m.key >= 0 else -1 - i for i, m in enumerate(section.mentions)]
        place = {(keys[s], keys[v], max(s, v)): (pair, s, v) for pair, (s, v) in enumerate(pairs[:, :2].tolist())}
        holds: Cells = []
        ignored: Cells = []
        negated = []
        for said in written.claims:
            later = max(said.subject, said.value)
            ends = (keys[said.subject], keys[said.value])
            for forward, found in ((True, place.get((*ends, later))), (False, place.get((*ends[::-1], later)))):
                if not found or said.relation not in self._column:
                    continue
                pair, subject, value = found
                if forward:
                    (ignored if said.doubtful else holds).append((pair, self._column[said.relation]))
                if not said.doubtful:
                    # Other facts between the two may follow from the words, as a capital's country does.
                    ignored += [(pair, self._column[key]) for key in self._between(section, subject, value)]
                    negated += [pair] * said.negated
        return Lesson(section, pairs, holds, ignored, negated, written=True)

    def _between(self, section: Section, subject: int, value: int) -> dict[int, bool]:
        key, other = section.mentions[subject].key, section.mentions[value].key
        if key < 0:
            return {}
        if value in section.stated:
            relations = [self._relations[self._column[r]] for r in self._view[key].values if r in self._column]
            claims = [claim_of(section, subject, r, value) for r in relations if r.kind]
            return self._comparer.literal_relations(claims)
        found = self._comparer.relations_between(key, other) if other >= 0 else {}
        return {relation: outright for relation, outright in found.items() if relation in self._column}

    def batch(self, lessons: Sequence[Lesson], swapper: Swapper, rng: random.Random) -> Batch:
        copies = [_corrupt(lesson, swapper, self._parts, rng) for lesson in lessons]
        windows = [found[0] for found in self._aligner.windows([section.text for section, _, _ in copies])]
        inputs, holds, weights, negated, swapped = [], [], [], [], []
        for lesson, (section, changed, typed), window in zip(lessons, copies, windows, strict=True):
            inputs.append(_hide(inputs_of(section, window, lesson.pairs, self._view, self._classes), rng))
            labels = np.zeros((len(lesson.pairs), len(self._relations)), np.float32)
            weight = self._weights(lesson, [] if typed else changed)
            for cells, table, amount in (
                (lesson.ignored, weight, 0),
                (lesson.holds, weight, 1),
                (lesson.holds, labels, 1),
            ):
                table[tuple(np.array(cells, np.int64).reshape(-1, 2).T)] = amount
            holds.append(labels)
            weights.append(weight)
            negated.append(np.stack([np.zeros(len(labels)), labels.any(1)], axis=1))
            negated[-1][lesson.negated] = 1
            swapped.append(np.zeros((len(section.mentions), 2)))
            swapped[-1][changed, 0] = 1
            swapped[-1][:, 1] = SWAPPED_WEIGHT * (not lesson.written)
        rest = (torch.from_numpy(np.concatenate(rows)).float() for rows in (holds, weights, negated, swapped))
        return Batch(*collate(inputs), *rest)

    def _weights(self, lesson: Lesson, garbled: list[int]) -> Floats:
        mentions, (subjects, values) = lesson.section.mentions, lesson.pairs[:, :2].T
        rows = np.zeros((len(mentions), len(self._relations)), np.float32)
        for position in set(subjects.tolist()):
            if (key := mentions[position].key) >= 0:
                rows[position] = self._row(self._view[key])
        kinds = np.array(lesson.section.kinds, np.int64)
        trust = np.array([min(1.0, 0.05 + 1.3 * mention.confidence) for mention in mentions], np.float32)
        trust[kinds == UNKNOWN] = 0.05
        trust[garbled] *= 0.2
        rows = np.maximum(rows, WRITTEN_FLOOR) if lesson.written else rows
        return rows[subjects] * (trust[subjects] * trust[values])[:, None] * self._admissible[kinds[values]]

    def _row(self, node: Node) -> Floats:
        known = [self._coverage[class_] for class_ in node.classes if class_ in self._coverage]
        shares = np.max(known, axis=0) if known else np.full(len(self._relations), 0.2, np.float32)
        row = np.where(shares > 0, SILENT * shares, ALIEN).astype(np.float32)
        row[[self._column[relation] for relation in node.values if relation in self._column]] = 1
        return row


def _corrupt(lesson: Lesson, swapper: Swapper, parts: Parts, rng: random.Random) -> tuple[Section, list[int], bool]:
    section = lesson.section
    share, typed = rng.choices([(0.0, True), (0.15, True), (0.4, True), (0.35, False)], [2, 5, 2, 2])[0]
    share, typed = (0.35, True) if lesson.written else (share, typed)
    replacements = {}
    for position, mention in enumerate(section.mentions):
        part = parts.inside(mention)
        chosen = swapper.swappable(part or mention) and rng.random() < (
            share / 4 if mention.form == "concept" else share
        )
        if chosen and (other := swapper.draw(part or mention, rng, typed)):
            within = part and mention.text[: part.start] + other.text + mention.text[part.end :]
            replacements[position] = replace(mention, text=within) if within else other
    swapped = apply_swaps(section.text, section.mentions, replacements)
    sentences = sentence_starts(swapped.text, swapped.mentions)
    copy = replace(section, text=swapped.text, mentions=swapped.mentions, sentences=sentences)
    return copy, list(swapped.originals), typed


def _hide(inputs: Inputs, rng: random.Random) -> Inputs:
    """Graphs are incomplete, so some names lose their classes and some pass for unknown."""
    for row in inputs.kinds:
        if (chance := rng.random()) < 0.15:
            row[1:] = 0
            row[0] = UNKNOWN if chance < 0.06 and row[0] in (NAME, SHORT) else row[0]
    return inputs
