"""One thread owns the workspace, and takes the documents of concurrent requests together."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import Any, NamedTuple, TypeVar

from kgtoolkit.batching import BATCH_CHARACTERS, batches
from kgtoolkit.documents import Document
from kgtoolkit.workspace import Workspace
from kgtoolkit.workspace.documents import Job, R

T = TypeVar("T")

_MERGED_DOCUMENTS = 25  # fewer than a busy server's clients, so that some are answered while the rest are scored
_BATCHES_A_TURN = 16  # then look-ups get their turn, and a retrained model is noticed
_PARTS_AT_ONCE = 3  # of one request, so that a large one does not hold up the small


class _Part(NamedTuple):
    job: Job[Any]
    documents: list[Document]
    results: Future[list[Any]]


class Batcher:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._thread = ThreadPoolExecutor(1, "workspace")
        self._waiting: deque[_Part] = deque()
        self._turn: Future[None] | None = None

    async def call(self, function: Callable[..., T], *arguments: object) -> T:
        return await asyncio.wrap_future(self._thread.submit(function, *arguments))

    async def run(self, job: Job[R], documents: Sequence[Document]) -> list[R]:
        slots = asyncio.Semaphore(_PARTS_AT_ONCE)

        async def run_part(batch: list[Document]) -> list[R]:
            async with slots:
                part = _Part(job, batch, Future())
                part.results.set_running_or_notify_cancel()
                self._waiting.append(part)
                if self._turn is None or self._turn.running() or self._turn.done():
                    self._turn = self._thread.submit(self._take_turn)
                return await asyncio.wrap_future(part.results)

        return [result for results in await asyncio.gather(*map(run_part, batches(documents))) for result in results]

    def _take_turn(self) -> None:
        if not self._waiting:
            return
        job = self._waiting[0].job
        taken = deque([self._take(job)])

        def merged() -> Iterator[list[Document]]:
            parts = taken[0]
            for left in reversed(range(_BATCHES_A_TURN)):
                yield [document for part in parts for document in part.documents]
                if not (left and (parts := self._take(job))):
                    return
                taken.append(parts)

        try:
            for pairs in self._workspace.run(job, merged()):
                results = (result for _, result in pairs)
                for part in taken.popleft():
                    part.results.set_result(list(islice(results, len(part.documents))))
        except Exception:  # each request tries alone, so that only the one at fault fails
            for part in chain.from_iterable(taken):
                self._answer_alone(part)
        if self._waiting:
            self._thread.submit(self._take_turn)

    def _take(self, job: Job[Any]) -> list[_Part]:
        parts: list[_Part] = []
        documents = characters = 0
        while self._waiting and self._waiting[0].job == job:
            parts.append(self._waiting.popleft())
            documents += len(parts[-1].documents)
            characters += sum(len(document.text) for document in parts[-1].documents)
            if documents >= _MERGED_DOCUMENTS or characters >= BATCH_CHARACTERS:
                break
        return parts

    def _answer_alone(self, part: _Part) -> None:
        try:
            [pairs] = self._workspace.run(part.job, [part.documents])
            part.results.set_result([result for _, result in pairs])
        except Exception as error:
            part.results.set_exception(error)

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
