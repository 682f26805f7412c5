"""Starts worker processes. It imports little, so that the first can start up while the ingest itself does."""

import os
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from subprocess import PIPE

from kgtoolkit.process import ONE_BLAS_THREAD, cores

_LARGE = 1 << 23
"""A file of so many bytes is likely to need a worker."""
_waiting: ContextVar[subprocess.Popen[bytes] | None] = ContextVar("waiting", default=None)


def launch() -> subprocess.Popen[bytes]:
    if process := _waiting.get():
        _waiting.set(None)
        return process
    start = f"import sys; sys.path[:] = {sys.path!r}; from {__package__}.workers import serve; serve()"
    return subprocess.Popen([sys.executable, "-c", start], stdin=PIPE, stdout=PIPE, env=os.environ | ONE_BLAS_THREAD)


@contextmanager
def head_start(sources: Iterable[str | os.PathLike[str]]) -> Iterator[None]:
    if cores() > 1 and any(path.is_file() and path.stat().st_size > _LARGE for path in map(Path, sources)):
        _waiting.set(launch())
    try:
        yield
    finally:
        if _waiting.get():
            with launch() as unused:
                unused.kill()
