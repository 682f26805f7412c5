"""What is settled on held-out normal text once the reader is trained: the judge's cases and the thresholds."""

import random
from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from kgtoolkit.documents import Document
from kgtoolkit.kg.checking.compare import Comparer
from kgtoolkit.lm.calibration import Calibration
from kgtoolkit.lm.detector import Knowledge
from kgtoolkit.lm.grounded.detector import Grounded
from kgtoolkit.lm.grounded.examiner import Examined, Examiner, link
from kgtoolkit.lm.grounded.judge import Case
from kgtoolkit.lm.grounded.model import Model
from kgtoolkit.lm.grounded.parts import Parts
from kgtoolkit.lm.grounded.sections import sentence_starts
from kgtoolkit.lm.swaps import SwapKind, Swapper
from kgtoolkit.progress import track

BATCH = 256
SWAPS: list[SwapKind] = ["typed", "typed", "typed", "contradiction", "contradiction", "entities", "entities"]
TOPIC_PART = 0.5
"""How much of the flagged share the topic score may take. Off-topic text is easy to tell, and a false fact is not."""
TOPIC_SLOPE = 3.5
"""Logits for each standard deviation of the topic distance. Off-topic text lies about three away."""


def examine_all(examiner: Examiner, documents: Sequence[Document], description: str) -> Iterator[list[Examined]]:
    for first in track(range(0, len(documents), BATCH), description, len(documents) // BATCH + 1):
        yield from examiner.examine(documents[first : first + BATCH])


def cases(
    examiner: Examiner,
    documents: Sequence[Document],
    knowledge: Knowledge,
    comparer: Comparer,
    swapper: Swapper,
    rng: random.Random,
) -> list[Case]:
    """Each document as it is, and copies with swapped names. The copies are linked afresh, as they would be in use."""
    linked, parts = link(documents, knowledge, comparer)[0], Parts(knowledge.linker)
    comparer.load(parts.find(mention for mentions in linked for mention in mentions))
    copies: list[tuple[Document, list[tuple[int, int]]]] = []
    for document, mentions in zip(documents, map(parts.exposed, linked), strict=True):
        copies.append((document, []))
        for swapped in filter(None, (swapper.corrupt(document.text, mentions, kind, rng) for kind in SWAPS)):
            spans = [
                (swapped.mentions[position].start, swapped.mentions[position].end) for position in swapped.originals
            ]
            copies.append((Document(document.id, swapped.text, subject=document.subject), spans))
    found: list[Case] = []
    examined = examine_all(examiner, [document for document, _ in copies], "Reading corrupted copies")
    for (_, spans), sections in zip(copies, examined, strict=True):
        for part in sections:
            shift = part.section.shift
            wrong = [any(a < m.end + shift and m.start + shift < b for a, b in spans) for m in part.section.mentions]
            if part.clues is not None and (any(wrong) or not spans):
                # The normal copy counts several times, to balance the swapped ones.
                found += [(part.clues, np.array(wrong, np.float32))] * (1 if spans else 3)
    return found


def of_all_lengths(documents: Sequence[Document], rng: random.Random) -> list[Document]:
    """The documents, with the opening sentence of some, and some joined into longer ones."""
    openings = [d.text[: (*sentence_starts(d.text, []), len(d.text))[1]].strip() for d in documents[::2]]
    joined = ["\n\n".join(d.text for d in rng.choices(documents, k=rng.randint(3, 12))) for _ in documents[::8]]
    return [*documents, *(Document("", text) for text in openings + joined)]


def calibrate(detector: Grounded, model: Model, documents: Sequence[Document], topical: bool, share: float) -> Model:
    starts = track(range(0, len(documents), BATCH), "Calibrating", len(documents) // BATCH + 1)
    facts, topics = np.array(
        [raw for first in starts for raw in detector.raw_scores(documents[first : first + BATCH])]
    ).T
    lengths = [len(document.text) for document in documents]
    fact = Calibration.fit(facts, lengths, share, 1.0) if model.relations else None
    topic = (
        Calibration.fit(topics, lengths, share * (TOPIC_PART if fact else 1), slope=TOPIC_SLOPE) if topical else None
    )
    if not (fact and topic):
        return replace(model, fact=fact, topic=topic)
    either = [np.logaddexp(fact.logit(f, n), topic.logit(t, n)) for f, t, n in zip(facts, topics, lengths, strict=True)]
    return replace(model, fact=fact, topic=topic, both=Calibration.fit(either, lengths, share, 1.0))
