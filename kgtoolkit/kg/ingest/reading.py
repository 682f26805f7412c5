"""One pass over a file: its batches go to staged parts, and parts from an earlier try are kept."""

import os
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass
from io import BufferedReader
from itertools import chain
from pathlib import Path

import msgspec

from kgtoolkit.errors import InputError
from kgtoolkit.files import Source, open_binary, suffix_of
from kgtoolkit.kg.ingest.parts import FORMAT, Part, Parts
from kgtoolkit.kg.ingest.selection import Selection
from kgtoolkit.kg.ingest.staging import connect, load
from kgtoolkit.kg.ingest.workers import Job, Outcome, Workers
from kgtoolkit.kg.readers import format_of, reader
from kgtoolkit.kg.readers.batch import Batch, Reading, Rows
from kgtoolkit.kg.readers.blocks import BLOCK_BYTES, Block
from kgtoolkit.process import cores
from kgtoolkit.progress import bar, say
from kgtoolkit.publishing import digest, write_atomically

_MAX_WORKERS = 8
"""One process decompresses, and keeps no more than these busy."""


def stage_batches(batches: Iterable[Batch], folder: Path) -> Parts:
    """Always gives a part, so that a source without rows needs no special case."""
    folder.mkdir(parents=True, exist_ok=True)
    parts = Parts()
    for number, batch in enumerate(chain(batches, [Rows("").take()])):
        parts.append(Part(folder, number))
        parts[-1].write(batch)
    return parts


@dataclass(frozen=True)
class FileReader:
    source: Source
    folder: Path
    reading: Reading
    format: str | None = None

    def stage(self, selection: Selection, title: str = "Reading") -> Parts:
        folder = self.folder / digest((self.format, self.reading, selection, BLOCK_BYTES, FORMAT))
        done = folder / "done"
        if done.exists():
            parts = Parts(Part(folder / sub, number) for sub, number in msgspec.json.decode(done.read_bytes()))
            if all(map(Part.is_written, parts)):
                say(f"{self.source}: already read by an ingest that did not finish")
                return parts
        folder.mkdir(parents=True, exist_ok=True)
        with open_binary(self.source) as stream:
            parts = self.stage_stream(stream, selection, folder, title)
        write_atomically(done, msgspec.json.encode([(str(p.folder.relative_to(folder)), p.number) for p in parts]))
        return parts

    def stage_stream(self, stream: BufferedReader, selection: Selection, folder: Path, title: str = "Reading") -> Parts:
        format = self.format or format_of(stream.name, suffix_of(self.source), stream.peek())
        finish = getattr(reader(format), "finish", None)
        with bar(f"{title} {Path(stream.name).name}", _extent(stream)[1]) as advance:
            parts = self._read(stream, format, Selection() if finish else selection, folder, advance)
        if not finish or not parts:
            return parts or stage_batches([], folder)
        with connect(folder) as db:
            load(db, parts)
            return stage_batches(map(selection.apply, finish((part.read() for part in parts), db)), folder / "finished")

    def _read(
        self, stream: BufferedReader, format: str, selection: Selection, folder: Path, advance: Callable[[float], None]
    ) -> Parts:
        parts = Parts()
        pending: deque[tuple[int, Future[Outcome]]] = deque()

        def check(wait: bool) -> None:
            """In the file's order, so that the first fault is the one reported."""
            while pending and (wait or pending[0][1].done()):
                number, future = pending.popleft()
                if (outcome := future.result()).os_error:
                    raise OSError(*outcome.os_error)
                if outcome.bad_line:
                    line = outcome.bad_line[0] + sum(part.note.lines for part in parts[:number])
                    raise InputError(f"{stream.name}, line {line}: {outcome.bad_line[1]}")

        if Part(folder, 0).is_written():
            say(f"{stream.name}: going on from where the last ingest stopped")
        position = 0
        with closing(Workers(min(cores() - 1, _MAX_WORKERS), folder)) as workers:
            for number, item in enumerate(reader(format).read(stream, self.reading)):
                parts.append(part := Part(folder, number))
                reached, size = _extent(stream)
                advance(-position + (position := reached))
                if part.is_written():
                    continue
                if not isinstance(item, Block):
                    part.write(selection.apply(item))
                    continue
                job = Job(format, self.reading, selection, os.fsencode(folder), number, item.context)
                to_come = max(int(number * (size / position - 1)) - 1, 0) if size and number else None
                pending.append((number, workers.submit(job, item.pieces, to_come)))
                check(wait=False)
            check(wait=True)
        return parts


def _extent(stream: BufferedReader) -> tuple[int, int | None]:
    """How far into the file as it is on disk the reading has come, and its size. A pipe has neither."""
    try:
        return os.lseek(stream.fileno(), 0, os.SEEK_CUR), os.fstat(stream.fileno()).st_size
    except OSError:
        return 0, None
