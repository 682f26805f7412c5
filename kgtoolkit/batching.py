"""Streams in batches, so that neither the producer nor the consumer keeps the other waiting."""

import queue
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from kgtoolkit.documents import Document

BATCH_DOCUMENTS = 256
BATCH_CHARACTERS = 250_000
_PAUSE = 0.05
T = TypeVar("T")


def batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    batch: list[Document] = []
    characters = 0
    for document in documents:
        batch.append(document)
        characters += len(document.text)
        if len(batch) == BATCH_DOCUMENTS or characters >= BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def bursts(documents: Iterable[Document]) -> Iterator[Iterator[Document]]:
    """Splits a stream wherever it pauses. A detector reads ahead, so each burst must be a run of its own."""
    ready: queue.Queue[Document | BaseException | None] = queue.Queue(BATCH_DOCUMENTS // 4)

    def produce() -> None:
        try:
            for document in documents:
                ready.put(document)
            ready.put(None)
        except BaseException as error:
            ready.put(error)

    def burst(item: Document | BaseException | None) -> Iterator[Document]:
        while isinstance(item, Document):
            yield item
            try:
                item = ready.get(timeout=_PAUSE)
            except queue.Empty:
                return
        ready.put(item)

    threading.Thread(target=produce, daemon=True).start()
    while (first := ready.get()) is not None:
        if isinstance(first, BaseException):
            raise first
        yield burst(first)


def ahead(items: Iterator[T]) -> Iterator[T]:
    """Prepares each item on another thread, while the caller works on the one before."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = thread.submit(next, items, None)
            yield item
