"""Training the reader on a corpus aligned with the graph, and on sentences written from the graph."""

import random
from collections import Counter
from collections.abc import Sequence

from kgtoolkit.documents import Document
from kgtoolkit.kg.checking.compare import Comparer
from kgtoolkit.kg.checking.survey import Survey
from kgtoolkit.linking.alignment import Aligner
from kgtoolkit.lm.detector import Knowledge
from kgtoolkit.lm.grounded.lessons import Lesson, Pupil, Teacher
from kgtoolkit.lm.grounded.model import Model
from kgtoolkit.lm.grounded.network import Reader
from kgtoolkit.lm.grounded.parts import Parts
from kgtoolkit.lm.grounded.sectioning import fit_sections, in_batches, link
from kgtoolkit.lm.grounded.sections import SECTION_CHARACTERS, Section
from kgtoolkit.lm.grounded.writing.writer import Writer
from kgtoolkit.lm.swaps import Swapper
from kgtoolkit.lm.training import Schedule, fit, length_batches
from kgtoolkit.progress import track

SCHEDULE = Schedule(encoder_rate=4e-4, head_rate=2e-3)
STEP_CHARACTERS = 7000
LEAST_STEPS = 700


class School:
    def __init__(
        self,
        corpus: Sequence[Document],
        knowledge: Knowledge,
        comparer: Comparer,
        survey: Survey,
        model: Model,
        aligner: Aligner,
        seed: int,
    ) -> None:
        self._rng, self._view = random.Random(seed), comparer.view
        parts = Parts(knowledge.linker)
        self._teacher = Teacher(comparer, survey, aligner, model.class_rows, parts)
        self.sections: list[Section] = []
        for number, chunk in enumerate(in_batches(corpus, "Linking the corpus")):
            linked, subjects = link(chunk, knowledge, comparer, parts)
            # Some documents are cut short, so that the reader also meets sections with names carried in front.
            limit = SECTION_CHARACTERS // (3 if number % 8 == 7 else 1)
            fitted = fit_sections([document.text for document in chunk], linked, subjects, aligner, limit)
            self.sections += [section for pieces in fitted for section, _ in pieces if section.mentions]
        comparer.load(parts.find(mention for section in self.sections for mention in section.mentions))
        named = {mention.key for section in self.sections for mention in section.mentions if mention.key >= 0}
        comparer.load(value for key in named for _, value in self._view.steps(key, comparer.chaining))
        self._aligned = [self._teacher.align(s) for s in track(self.sections, "Aligning it", len(self.sections))]
        stated = Counter(survey.relations[column].key for lesson in self._aligned for _, column in lesson.holds)
        self.writer = Writer(comparer, survey, self.sections, stated, seed)

    def teach(self, reader: Reader, epochs: float, sentences: int) -> None:
        """`epochs` passes over the corpus, mixed with one over that many written texts."""
        count = sentences if self.writer else 0
        written = [
            self._teacher.transcribe(self.writer.write()) for _ in track(range(count), "Writing sentences", count)
        ]
        written = [lesson for lesson in written if lesson.section.mentions]
        aligned = self._aligned * int(epochs) + self._rng.sample(self._aligned, int(epochs % 1 * len(self._aligned)))
        total = sum(len(lesson.section.text) for lesson in aligned + written)
        budget = min(STEP_CHARACTERS, max(total // LEAST_STEPS, 500))
        plan: list[tuple[list[Lesson], Swapper]] = []
        for lessons, sections in ((aligned, self.sections), (written, [lesson.section for lesson in written])):
            swapper = Swapper(self._view, (section.mentions for section in sections))
            batches = length_batches([len(lesson.section.text) for lesson in lessons], budget, self._rng)
            plan += [([lessons[position] for position in batch], swapper) for batch in batches]
        self._rng.shuffle(plan)
        fit(
            Pupil(reader), plan, lambda step: self._teacher.batch(*step, self._rng), SCHEDULE, "Learning to read claims"
        )
