"""One writer at a time for a workspace's graph."""

import errno
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
from filelock import FileLock, Timeout

from kgtoolkit.errors import KgtoolkitError
from kgtoolkit.kg.stores import address_of
from kgtoolkit.kg.stores.stored import StoredGraph
from kgtoolkit.progress import say


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """One holder at a time. A failure to write within the block becomes a message."""
    lock = FileLock(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(timeout=2)
        except Timeout:
            say("Waiting for another command that is changing this graph")
            lock.acquire()
        yield
    except (OSError, duckdb.IOException, duckdb.OutOfMemoryException) as error:
        cause = "the disk is full" if getattr(error, "errno", 0) == errno.ENOSPC else str(error).split("\n")[0]
        raise KgtoolkitError(f"{path.parent}: cannot write ({cause}); the graph is as it was") from None
    finally:
        lock.release()


@contextmanager
def writing(folder: Path, store: StoredGraph) -> Iterator[Path]:
    """Keeps other writers out, and gives an empty scratch folder."""
    scratch = folder / "scratch"
    with locked(folder / "lock"), store.writing():
        if store.address != address_of(folder):
            raise KgtoolkitError("the graph has moved to another store meanwhile; run the command again")
        try:
            shutil.rmtree(scratch, ignore_errors=True)
            scratch.mkdir()
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
