"""From documents to sections that are linked, and short enough for the encoder."""

from collections.abc import Iterator, Sequence
from itertools import islice

from kgtoolkit.documents import Document, Link, Mention
from kgtoolkit.kg.checking.compare import Comparer
from kgtoolkit.linking.alignment import Aligner, Window
from kgtoolkit.lm.detector import Knowledge
from kgtoolkit.lm.grounded.parts import Parts
from kgtoolkit.lm.grounded.sections import SECTION_CHARACTERS, Section, cut
from kgtoolkit.progress import track

BATCH = 256


def in_batches(documents: Sequence[Document], description: str) -> Iterator[Sequence[Document]]:
    """With a progress bar."""
    starts = range(0, len(documents), BATCH)
    return (documents[first : first + BATCH] for first in track(starts, description, len(starts)))


def link(
    documents: Sequence[Document], knowledge: Knowledge, comparer: Comparer, parts: Parts
) -> tuple[list[list[Mention]], list[Mention | None]]:
    """Each document's mentions and its given subject, with their entities loaded."""
    linked = knowledge.linker.link(documents, concepts=True)
    # A subject is an id or a title, as a link's target is.
    given = [Document(s, s, (Link(0, len(s), s),)) for s in dict.fromkeys(d.subject for d in documents) if s]
    resolved = zip(given, knowledge.linker.link(given) if given else [], strict=True)
    keys = {subject.id: found[0].key for subject, found in resolved if found and found[0].text == subject.text}
    flat = [mention for mentions in linked for mention in mentions]
    comparer.load([*keys.values(), *parts.find(flat), *(mention.key for mention in flat)])
    nodes = {id_: comparer.view[key] for id_, key in keys.items() if key >= 0}
    subjects = {id_: Mention(0, 0, node.label, node.id, node.key, 1.0, "given") for id_, node in nodes.items()}
    linked = [parts.split(mentions, comparer.is_contained) for mentions in linked]
    return linked, [subjects.get(document.subject or "") for document in documents]


def fit_sections(
    texts: Sequence[str],
    linked: Sequence[Sequence[Mention]],
    subjects: Sequence[Mention | None],
    aligner: Aligner,
    limit: int = SECTION_CHARACTERS,
) -> list[list[tuple[Section, Window]]]:
    """Each text's sections with their tokens. Text that takes many tokens a character is cut again, shorter."""
    sections = [cut(*given, limit) for given in zip(texts, linked, subjects, strict=True)]
    windows = iter(aligner.windows([section.text for found in sections for section in found]))
    fitted = []
    for position, found in enumerate(sections):
        own = list(islice(windows, len(found)))
        if limit > 16 and any(len(tokens) > 1 for tokens in own):
            one = slice(position, position + 1)
            fitted += fit_sections(texts[one], linked[one], subjects[one], aligner, limit // 2)
        else:
            fitted.append([(section, tokens[0]) for section, tokens in zip(found, own, strict=True)])
    return fitted
