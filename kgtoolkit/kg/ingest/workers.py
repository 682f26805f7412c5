"""Processes that parse blocks into parts. They end when their input closes, so none outlives a killed ingest."""

import gc
import os
import signal
import subprocess
import sys
import threading
import uuid
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from mmap import ACCESS_READ, mmap
from pathlib import Path
from subprocess import PIPE

import msgspec

from kgtoolkit.errors import KgtoolkitError
from kgtoolkit.kg.imports import do_without_pandas
from kgtoolkit.kg.ingest.selection import Selection
from kgtoolkit.kg.ingest.staging import Part
from kgtoolkit.kg.readers import reader
from kgtoolkit.kg.readers.batch import BadLine, Lines, Reading


class Job(msgspec.Struct, frozen=True):
    format: str
    reading: Reading
    selection: Selection
    folder: bytes
    number: int
    context: str
    size: int


class Outcome(msgspec.Struct, frozen=True):
    bad_line: tuple[int, str] | None = None
    os_error: tuple[int, str] | None = None


def work(job: Job, data: bytes | mmap) -> Outcome:
    try:
        batch = reader(job.format).parse(Lines(data, job.size, job.context), job.reading)
        Part(Path(os.fsdecode(job.folder)), job.number).write(job.selection.apply(batch))
    except BadLine as error:
        return Outcome(bad_line=error.args)
    except OSError as error:
        return Outcome(os_error=(error.errno or 0, error.strerror or str(error)))
    return Outcome()


class _Worker:
    """A process, and a mapped file through which its blocks reach it: a pipe would copy each twice more."""

    def __init__(self, path: Path) -> None:
        self._path, self._memory = path, _new_memory(path, 1)
        start = f"import sys; sys.path[:] = {sys.path!r}; from {__name__} import serve; serve(sys.argv[1])"
        self.process = subprocess.Popen([sys.executable, "-c", start, path], stdin=PIPE, stdout=PIPE)

    def run(self, job: Job, pieces: list[bytes]) -> Outcome:
        if job.size > len(self._memory):
            self._memory = _new_memory(self._path, job.size + job.size // 8)
        self._memory.seek(0)
        for piece in pieces:
            self._memory.write(piece)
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
        self._memory.close()
        self._path.unlink()


def _new_memory(path: Path, size: int) -> mmap:
    """The file only grows, and is written out, so that a full disk is an error here and no fault later."""
    with path.open("ab+") as file:
        file.write(bytes(size - file.tell()))
        file.flush()
        return mmap(file.fileno(), 0)


class Workers:
    """Each thread hands jobs to a worker of its own, which starts with the thread's first job."""

    def __init__(self, count: int, folder: Path) -> None:
        self._threads, self._folder = ThreadPoolExecutor(count), folder
        self._workers: dict[int, _Worker] = {}

    def submit(self, job: Job, pieces: list[bytes]) -> Future[Outcome]:
        return self._threads.submit(self._run, job, pieces)

    def _run(self, job: Job, pieces: list[bytes]) -> Outcome:
        if (thread := threading.get_ident()) not in self._workers:
            self._workers[thread] = _Worker(self._folder / f"block-{uuid.uuid4().hex}")
        return self._workers[thread].run(job, pieces)

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        for worker in self._workers.values():
            worker.close()


def serve(path: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.disable()  # rows hold no cycles
    do_without_pandas()
    memory: bytes | mmap = b""
    for line in sys.stdin.buffer:
        job = msgspec.json.decode(line, type=Job)
        if job.size > len(memory):
            with Path(path).open("rb") as file:
                memory = mmap(file.fileno(), 0, access=ACCESS_READ)
        with suppress(BrokenPipeError):
            os.write(sys.stdout.fileno(), msgspec.json.encode(work(job, memory)) + b"\n")
