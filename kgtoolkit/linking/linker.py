"""The linker: finds the mentions in documents and says which entity each one means."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate, chain
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike

from kgtoolkit.documents import Document, Link, Mention
from kgtoolkit.kg.arrays import find
from kgtoolkit.kg.store import Store
from kgtoolkit.kg.stores.draft import Draft
from kgtoolkit.kg.vocabulary import Vocabulary
from kgtoolkit.linking.arrays import Array
from kgtoolkit.linking.batch import Batch, Range
from kgtoolkit.linking.index import NameIndex, build
from kgtoolkit.linking.language import Language
from kgtoolkit.linking.lessons import Lessons, digest, extend
from kgtoolkit.linking.records import fame
from kgtoolkit.progress import bar
from kgtoolkit.publishing import current

PART_CHARACTERS = 500_000
_BATCH_CHARACTERS = 40_000
_THREADS = 2  # one batch is in the networks, which leave the interpreter free for another
_INDEX = "index"


def _parts(document: Document) -> Iterator[tuple[int, Document]]:
    """(offset, part): a long document cut between paragraphs or sentences, which bounds the memory that it takes."""
    text, start = document.text, 0
    while len(text) - start > PART_CHARACTERS:
        low, high = start + PART_CHARACTERS // 2, start + PART_CHARACTERS
        cut = next((found + 1 for mark in ("\n\n", ". ", " ") if (found := text.rfind(mark, low, high)) >= 0), high)
        links = []
        for link in sorted((link for link in document.links if link.start >= start), key=lambda link: link.start):
            if link.start < cut:
                links.append(Link(link.start - start, link.end - start, link.entity))
                cut = max(cut, link.end)
        yield start, replace(document, text=text[start:cut], links=tuple(links))
        start = cut
    links = [Link(k.start - start, k.end - start, k.entity) for k in document.links if k.start >= start or not start]
    yield start, replace(document, text=text[start:], links=tuple(links))


def _batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    batch, size = [], 0
    for document in documents:
        batch.append(document)
        if (size := size + len(document.text) + 1) >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def index_draft(draft: Draft, folder: Path, vocabulary: Vocabulary) -> None:
    """Builds the index that a `Linker` with this folder will need once the draft is published."""
    build(draft, draft.manifest.revision, folder / _INDEX, vocabulary, Language(draft.manifest.language))


class Linker:
    """It follows the store's latest revision, and keeps its index and lessons in `folder`. Threads may share it."""

    def __init__(self, store: Store, folder: Path, vocabulary: Vocabulary | None = None) -> None:
        self.store, self._vocabulary = store, vocabulary or Vocabulary()
        self._index_folder, self._lessons_folder = folder / _INDEX, folder / "lessons"
        self._lock = threading.Lock()
        self._index: NameIndex | None = None
        self._lessons: tuple[Path | None, Lessons] = (None, Lessons())

    def refresh(self) -> tuple[NameIndex, Lessons]:
        """Catches up with the graph, which builds the index if there is none or the graph has changed much."""
        with self._lock:
            revision = self.store.refresh()
            if self._index is None or self._index.revision != revision:
                language = Language(self.store.language())
                self._index = NameIndex(self.store, revision, self._index_folder, self._vocabulary, language)
            if (version := current(self._lessons_folder)) != self._lessons[0]:
                self._lessons = (version, Lessons.load(version))
            return self._index, self._lessons[1]

    def link(
        self,
        documents: Sequence[Document],
        *,
        concepts: bool = False,
        phrases: bool = False,
        spans: Sequence[Sequence[Range]] | None = None,
    ) -> list[list[Mention]]:
        """Each document's mentions, in order and never overlapping.

        `concepts` asks for all that a claim can be about: common nouns too, and "Paris, Texas" as two mentions.
        `phrases` asks instead for "Lyon, France" and "Sir Isaac Newton" as one mention each, and for those common
        nouns that have a capital in mid-sentence.
        `spans` are each document's character ranges that another tool has found to be names.
        """
        index, lessons = self.refresh()
        parts = [(number, *part) for number, document in enumerate(documents) for part in _parts(document)]
        marked = (
            [
                [(start - at, end - at) for start, end in spans[number] if at <= start and end <= at + len(part.text)]
                for number, at, part in parts
            ]
            if spans
            else []
        )
        batches = list(_batches(part for _, _, part in parts))

        def linked(batch: list[Document], end: int) -> list[list[Mention]]:
            return Batch(batch, self.store, index, lessons, concepts, marked[end - len(batch) : end]).mentions(phrases)

        with ThreadPoolExecutor(_THREADS) as threads:
            each = threads.map if len(batches) > 1 else map
            found = list(chain.from_iterable(each(linked, batches, accumulate(map(len, batches)))))
        mentions: list[list[Mention]] = [[] for _ in documents]
        for (number, at, _), part in zip(parts, found, strict=True):
            mentions[number] += [replace(m, start=m.start + at, end=m.end + at) for m in part] if at else part
        return mentions

    def learn(self, documents: Iterable[Document]) -> None:
        """Learns aliases from given links, and from all text which words are common and which entities are.

        A document that has been learnt from before is skipped.
        """
        index, _ = self.refresh()

        def study(known: Lessons) -> list[Lessons]:
            parts: list[Lessons] = []
            seen: set[int] = set()
            with bar("Learning names", len(documents) if isinstance(documents, Sequence) else None) as advance:
                for batch in _batches(part for document in documents for _, part in _parts(document)):
                    fresh = {code: document for document in batch if (code := digest(document)) not in seen}
                    seen.update(fresh)
                    codes = np.array(list(fresh), np.uint64)
                    if len(codes := codes[find(known.read, codes) < 0]):
                        new = [fresh[code] for code in codes.tolist()]
                        parts.append(Batch(new, self.store, index, Lessons(), concepts=False).lessons(codes))
                    if len(parts) >= 256:
                        parts = [Lessons.total(parts)]
                    advance(len(batch))
            return parts

        extend(self._lessons_folder, study)

    def popularity(self, keys: ArrayLike) -> Array:
        """The logarithm of one more than each entity's facts, uses as a value, aliases and sitelinks; 0 for -1."""
        return fame(self._entities(keys))

    def types(self, keys: ArrayLike) -> Array:
        """The key of each entity's most used type, or -1."""
        return self._entities(keys)["type"].astype(np.int64)

    def _entities(self, keys: ArrayLike) -> Array:
        return (self._index or self.refresh()[0]).entities(np.asarray(keys, np.int64))
