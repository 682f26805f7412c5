"""Processes that parse blocks into parts. They end when their input closes, so none outlives a killed ingest."""

import gc
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import msgspec

from kgtoolkit.errors import KgtoolkitError
from kgtoolkit.kg.ingest.selection import Selection
from kgtoolkit.kg.ingest.staging import Part
from kgtoolkit.kg.readers import reader
from kgtoolkit.kg.readers.batch import BadLine, Block, Reading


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


def work(job: Job, data: bytes) -> Outcome:
    try:
        batch = reader(job.format).parse(Block(data, job.context), job.reading)
        Part(Path(os.fsdecode(job.folder)), job.number).write(job.selection.apply(batch))
    except BadLine as error:
        return Outcome(bad_line=error.args)
    except OSError as error:
        return Outcome(os_error=(error.errno or 0, error.strerror or str(error)))
    return Outcome()


class Workers:
    """Each thread hands jobs to a process of its own, which starts with the thread's first job."""

    def __init__(self, count: int) -> None:
        self._threads = ThreadPoolExecutor(count)
        self._own = threading.local()
        self._processes: list[subprocess.Popen[bytes]] = []

    def submit(self, job: Job, data: bytes) -> Future[Outcome]:
        return self._threads.submit(self._run, job, data)

    def _run(self, job: Job, data: bytes) -> Outcome:
        if not hasattr(self._own, "process"):
            start = f"import sys; sys.path[:] = {sys.path!r}; from {__name__} import serve; serve()"
            pipe = subprocess.PIPE
            self._own.process = subprocess.Popen(
                [sys.executable, "-c", start], stdin=pipe, stdout=pipe, pipesize=1 << 20
            )
            self._processes.append(self._own.process)
        process = self._own.process
        try:
            process.stdin.writelines((msgspec.json.encode(job) + b"\n", data))
            process.stdin.flush()
            return msgspec.json.decode(process.stdout.readline(), type=Outcome)
        except (OSError, msgspec.DecodeError):
            raise KgtoolkitError(
                f"a worker process died (exit status {process.wait()}), perhaps for want of memory; "
                "the graph is as it was, and the same command goes on from here"
            ) from None

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for process in self._processes:
            process.kill()
        self._threads.shutdown()
        for process in self._processes:
            with suppress(OSError):
                process.communicate()


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.disable()  # rows hold no cycles
    for line in sys.stdin.buffer:
        job = msgspec.json.decode(line, type=Job)
        if len(data := sys.stdin.buffer.read(job.size)) < job.size:
            return
        with suppress(BrokenPipeError), open(sys.stdout.fileno(), "wb", closefd=False) as out:
            out.write(msgspec.json.encode(work(job, data)) + b"\n")
