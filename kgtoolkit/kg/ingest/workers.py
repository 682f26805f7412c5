"""Processes that parse blocks into parts. They end when their input closes, so none outlives a killed ingest."""

import gc
import os
import signal
import subprocess
import sys
import threading
import uuid
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from mmap import ACCESS_READ, mmap
from pathlib import Path
from subprocess import PIPE

import msgspec

from kgtoolkit.errors import KgtoolkitError
from kgtoolkit.kg.imports import do_without_pandas
from kgtoolkit.kg.ingest.parts import Part
from kgtoolkit.kg.ingest.selection import Selection
from kgtoolkit.kg.readers import reader
from kgtoolkit.kg.readers.batch import BadLine, Lines, Reading


class Job(msgspec.Struct, frozen=True):
    format: str
    reading: Reading
    selection: Selection
    folder: bytes
    number: int
    context: str
    memory: str
    """The name of the file in the folder that starts with the block."""
    size: int


class Outcome(msgspec.Struct, frozen=True):
    bad_line: tuple[int, str] | None = None
    os_error: tuple[int, str] | None = None


def _work(job: Job, data: bytes | mmap) -> Outcome:
    try:
        batch = reader(job.format).parse(Lines(data, job.size, job.context), job.reading)
        Part(Path(os.fsdecode(job.folder)), job.number).write(job.selection.apply(batch))
    except BadLine as error:
        return Outcome(bad_line=error.args)
    except OSError as error:
        return Outcome(os_error=(error.errno or 0, error.strerror or str(error)))
    return Outcome()


class Memory:
    """A mapped file through which blocks reach the workers: a pipe would copy each twice more."""

    def __init__(self, folder: Path) -> None:
        self._path, self._size = folder / f"block-{uuid.uuid4().hex}", 0
        self._path.write_bytes(b"\0")
        self._map()

    def _map(self) -> None:
        with self._path.open("rb+") as file:
            self.data = mmap(file.fileno(), 0)

    def fill(self, pieces: Iterable[bytes]) -> None:
        self._size = 0
        for piece in pieces:
            if (end := self._size + len(piece)) > len(self.data):
                with self._path.open("ab") as file:  # written out, so that a full disk is an error and no fault
                    file.write(bytes(end + end // 2 - len(self.data)))
                self._map()
            self.data[self._size : end], self._size = piece, end

    def extent(self) -> tuple[str, int]:
        return self._path.name, self._size

    def close(self) -> None:
        del self.data
        self._path.unlink()


class _Worker:
    def __init__(self) -> None:
        start = f"import sys; sys.path[:] = {sys.path!r}; from {__name__} import serve; serve()"
        self.process = subprocess.Popen([sys.executable, "-c", start], stdin=PIPE, stdout=PIPE)

    def run(self, job: Job) -> Outcome:
        assert self.process.stdin and self.process.stdout
        try:
            self.process.stdin.write(msgspec.json.encode(job) + b"\n")
            self.process.stdin.flush()
            return msgspec.json.decode(self.process.stdout.readline(), type=Outcome)
        except (OSError, msgspec.DecodeError):
            raise KgtoolkitError(
                f"a worker process died (exit status {self.process.wait()}), perhaps for want of memory; "
                "the graph is as it was, and the same command goes on from here"
            ) from None

    def close(self) -> None:
        self.process.kill()
        with suppress(OSError):
            self.process.communicate()


class Workers:
    """Each thread hands jobs to a worker of its own, which starts with the thread's first job."""

    def __init__(self, count: int, folder: Path) -> None:
        self._threads, self._folder = ThreadPoolExecutor(count), folder
        self._workers: dict[int, _Worker] = {}
        self._memories: list[Memory] = []
        self._free: list[Memory] = []

    def filled(self, pieces: Iterable[bytes]) -> Memory:
        """Memory that holds a block until its job is done."""
        if not self._free:
            self._memories.append(Memory(self._folder))
            self._free.append(self._memories[-1])
        memory = self._free.pop()
        memory.fill(pieces)
        return memory

    def do_here(self, job: Job, memory: Memory) -> Outcome:
        self._free.append(memory)
        return _work(job, memory.data)

    def submit(self, job: Job, memory: Memory) -> Future[Outcome]:
        return self._threads.submit(self._run, job, memory)

    def _run(self, job: Job, memory: Memory) -> Outcome:
        if (thread := threading.get_ident()) not in self._workers:
            self._workers[thread] = _Worker()
        outcome = self._workers[thread].run(job)
        self._free.append(memory)
        return outcome

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        for worker in self._workers.values():
            worker.close()
        for memory in self._memories:
            memory.close()


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.disable()  # rows hold no cycles
    do_without_pandas()
    maps: dict[str, mmap] = {}
    for line in sys.stdin.buffer:
        job = msgspec.json.decode(line, type=Job)
        if job.memory not in maps or job.size > len(maps[job.memory]):
            with Path(os.fsdecode(job.folder), job.memory).open("rb") as file:
                maps[job.memory] = mmap(file.fileno(), 0, access=ACCESS_READ)
        with suppress(BrokenPipeError):
            os.write(sys.stdout.fileno(), msgspec.json.encode(_work(job, maps[job.memory])) + b"\n")
