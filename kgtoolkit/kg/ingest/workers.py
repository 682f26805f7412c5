"""Processes that parse blocks into parts. They end when their input closes, so none outlives a killed ingest."""

import gc
import os
import signal
import sys
import uuid
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from mmap import ACCESS_READ, mmap
from pathlib import Path

import msgspec

from kgtoolkit.errors import KgtoolkitError
from kgtoolkit.kg.ingest.launching import launch
from kgtoolkit.kg.ingest.parts import Part
from kgtoolkit.kg.ingest.selection import Selection
from kgtoolkit.kg.readers import reader
from kgtoolkit.kg.readers.batch import Reading
from kgtoolkit.kg.readers.blocks import BLOCK_BYTES, BadLine, Lines
from kgtoolkit.process import do_without_pandas

_QUEUED = 3
"""So many jobs keep a worker busy while this process parses a block and reads the next."""
_GROWTH = 1 << 21


class Job(msgspec.Struct, frozen=True):
    format: str
    reading: Reading
    selection: Selection
    folder: bytes
    number: int
    context: str
    memory: str = ""
    """The name of the file in the folder that starts with the block."""
    size: int = 0


class Outcome(msgspec.Struct, frozen=True):
    bad_line: tuple[int, str] | None = None
    os_error: tuple[int, str] | None = None


def _work(job: Job, data: bytes | mmap) -> Outcome:
    collects = gc.isenabled()
    gc.disable()  # rows hold no cycles
    try:
        batch = reader(job.format).parse(Lines(data, job.size, job.context), job.reading)
        Part(Path(os.fsdecode(job.folder)), job.number).write(job.selection.apply(batch))
    except BadLine as error:
        return Outcome(bad_line=error.args)
    except OSError as error:
        return Outcome(os_error=(error.errno or 0, error.strerror or str(error)))
    finally:
        if collects:
            gc.enable()
    return Outcome()


class _Memory:
    """A mapped file through which blocks reach the workers: a pipe would copy each twice more."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / f"block-{uuid.uuid4().hex}"
        self.path.write_bytes(b"\0")
        self._map()

    def _map(self) -> None:
        with self.path.open("rb+") as file:
            self.data = mmap(file.fileno(), 0)

    def fill(self, pieces: Iterable[bytes]) -> int:
        """Returns how many bytes it holds now."""
        size = 0
        for piece in pieces:
            if (end := size + len(piece)) > len(self.data):
                with self.path.open("ab") as file:  # written out, so that a full disk is an error and no fault
                    file.write(bytes(end + min(end, _GROWTH) - len(self.data)))
                self._map()
            self.data[size:end], size = piece, end
        return size

    def close(self) -> None:
        del self.data
        self.path.unlink()


class _Worker:
    """A process, and a thread that waits for its outcomes in turn."""

    def __init__(self) -> None:
        self.process = launch()
        self._listener = ThreadPoolExecutor(1)
        self._coming: list[Future[Outcome]] = []

    def jobs(self) -> int:
        self._coming = [outcome for outcome in self._coming if not outcome.done()]
        return len(self._coming)

    def submit(self, job: Job) -> Future[Outcome]:
        assert self.process.stdin
        with suppress(OSError):  # the listener reports a death
            self.process.stdin.write(msgspec.json.encode(job) + b"\n")
            self.process.stdin.flush()
        self._coming.append(self._listener.submit(self._outcome))
        return self._coming[-1]

    def _outcome(self) -> Outcome:
        assert self.process.stdout
        try:
            return msgspec.json.decode(self.process.stdout.readline(), type=Outcome)
        except (OSError, msgspec.DecodeError):
            raise KgtoolkitError(
                f"a worker process died (exit status {self.process.wait()}), perhaps for want of memory; "
                "the graph is as it was, and the same command goes on from here"
            ) from None

    def close(self) -> None:
        self.process.kill()
        self._listener.shutdown(cancel_futures=True)
        with suppress(OSError):
            self.process.communicate()


class Workers:
    """Up to so many processes, started as they are needed. When all are busy, this process does the job."""

    def __init__(self, most: int, folder: Path) -> None:
        self._most, self._folder = most, folder
        self._workers: list[_Worker] = []
        self._memories: list[_Memory] = []
        self._free: list[_Memory] = []

    def submit(self, job: Job, pieces: Iterable[bytes], to_come: int | None) -> Future[Outcome]:
        """`to_come` is a guess at how many blocks follow. Near the end queues shorten, so that all finish together."""
        if not self._free:
            self._memories.append(_Memory(self._folder))
            self._free.append(self._memories[-1])
        memory = self._free.pop()
        job = msgspec.structs.replace(job, memory=memory.path.name, size=memory.fill(pieces))
        is_last = job.size < BLOCK_BYTES
        if len(self._workers) < self._most and not is_last and all(worker.jobs() for worker in self._workers):
            self._workers.append(_Worker())
        worker = min(self._workers, key=_Worker.jobs, default=None)
        queued = _QUEUED if to_come is None else min(_QUEUED, to_come + 1)
        if worker and worker.jobs() < queued and not is_last:
            outcome = worker.submit(job)
        else:
            outcome = Future()
            outcome.set_result(_work(job, memory.data))
        outcome.add_done_callback(lambda _: self._free.append(memory))
        return outcome

    def close(self) -> None:
        for worker in self._workers:
            worker.close()
        for memory in self._memories:
            memory.close()


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    do_without_pandas()
    maps: dict[str, mmap] = {}
    for line in sys.stdin.buffer:
        job = msgspec.json.decode(line, type=Job)
        if job.memory not in maps or job.size > len(maps[job.memory]):
            with Path(os.fsdecode(job.folder), job.memory).open("rb") as file:
                maps[job.memory] = mmap(file.fileno(), 0, access=ACCESS_READ)
        with suppress(BrokenPipeError):
            os.write(sys.stdout.fileno(), msgspec.json.encode(_work(job, maps[job.memory])) + b"\n")
