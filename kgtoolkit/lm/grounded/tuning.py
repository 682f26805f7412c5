"""What is settled on held-out normal text once the reader is trained: the judge's cases, and the texts
that set the thresholds."""

import random
from collections.abc import Iterator, Sequence

import numpy as np

from kgtoolkit.documents import Document
from kgtoolkit.kg.checking.compare import Comparer
from kgtoolkit.lm.detector import Knowledge
from kgtoolkit.lm.grounded.examiner import Examined, Examiner
from kgtoolkit.lm.grounded.judge import Case
from kgtoolkit.lm.grounded.parts import Parts
from kgtoolkit.lm.grounded.sectioning import in_batches, link
from kgtoolkit.lm.grounded.sections import sentence_starts
from kgtoolkit.lm.swaps import SwapKind, Swapper

SWAPS: list[SwapKind] = ["typed", "typed", "typed", "contradiction", "contradiction", "entities", "entities"]


def examine_all(examiner: Examiner, documents: Sequence[Document], description: str) -> Iterator[list[Examined]]:
    for batch in in_batches(documents, description):
        yield from examiner.examine(batch)


def cases(
    examiner: Examiner,
    documents: Sequence[Document],
    knowledge: Knowledge,
    comparer: Comparer,
    swapper: Swapper,
    rng: random.Random,
) -> list[Case]:
    """Each document as it is, and copies with swapped names. The copies are linked afresh, as they would be in use."""
    parts = Parts(knowledge.linker)
    linked = link(documents, knowledge, comparer, parts)[0]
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
