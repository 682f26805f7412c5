"""The linker: finds the mentions in documents and says which entity each one means."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from kgtoolkit.documents import Document, Mention
from kgtoolkit.kg.store import Store
from kgtoolkit.kg.vocabulary import Vocabulary
from kgtoolkit.linking.arrays import Array, find
from kgtoolkit.linking.batch import Batch, Range
from kgtoolkit.linking.index import NameIndex
from kgtoolkit.linking.indexing import fame
from kgtoolkit.linking.language import Language
from kgtoolkit.linking.lessons import Lessons, digest, extend
from kgtoolkit.progress import bar
from kgtoolkit.publishing import current

_BATCH_CHARACTERS = 60_000


def _batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    batch, size = [], 0
    for document in documents:
        batch.append(document)
        if (size := size + len(document.text) + 1) >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


class Linker:
    """It follows the store's latest revision, and keeps its index and lessons in `folder`. Threads may share it."""

    def __init__(self, store: Store, folder: Path, vocabulary: Vocabulary | None = None) -> None:
        self.store, self._vocabulary = store, vocabulary or Vocabulary()
        self._index_folder, self._lessons_folder = folder / "index", folder / "lessons"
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
        self, documents: Sequence[Document], *, concepts: bool = False, spans: Sequence[Sequence[Range]] | None = None
    ) -> list[list[Mention]]:
        """Each document's mentions, in order and never overlapping.

        `concepts` asks for all that a claim can be about: common nouns too, and "Paris, Texas" as two mentions.
        `spans` are each document's character ranges that another tool has found to be names.
        """
        index, lessons = self.refresh()
        mentions: list[list[Mention]] = []
        for batch in _batches(documents):
            marked = spans[len(mentions) : len(mentions) + len(batch)] if spans else ()
            mentions += Batch(batch, self.store, index, lessons, concepts, marked).mentions()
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
                for batch in _batches(documents):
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
