"""Files and folders that change all at once: a version is written aside, then swapped in."""

import hashlib
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import msgspec

from kgtoolkit.errors import InputError

T = TypeVar("T")

POINTER = "CURRENT"


def read_record(path: Path, record: type[T]) -> T:
    try:
        return msgspec.json.decode(path.read_bytes(), type=record)
    except msgspec.DecodeError as error:
        raise InputError(f"{path}: {error}") from None


def check_destination(path: Path, in_use: Iterable[Path] = ()) -> None:
    """Refuses before the work what could not be saved after it, or would overwrite an input."""
    if path.resolve() in map(Path.resolve, in_use):
        raise InputError(f"{path}: this run uses that file already; write the results somewhere else")
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: this exists and is not a plain file")
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"{path}: its folder does not exist or cannot be written to")


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def move_into_place(finished: Path, path: Path) -> None:
    _flush(finished)
    finished.replace(path)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a path to write, which takes this one's place if the block ends well."""
    aside = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        yield aside
        move_into_place(aside, path)
    finally:
        aside.unlink(missing_ok=True)


def write_atomically(path: Path, data: bytes) -> None:
    with replacing(path) as aside:
        aside.write_bytes(data)


def current(folder: Path) -> Path | None:
    """The folder's published version, if it has one."""
    try:
        return folder / (folder / POINTER).read_text()
    except FileNotFoundError:
        return None


@contextmanager
def publish(folder: Path) -> Iterator[Path]:
    """Yields an empty folder that becomes `current(folder)` if the block ends well.

    The version before it stays for readers that are still opening it; older ones and leftovers of crashes go.
    """
    from filelock import FileLock

    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        previous = current(folder)
        version = folder / f"v-{uuid.uuid4().hex[:12]}"
        version.mkdir()
        try:
            yield version
            for path in version.rglob("*"):
                if path.is_file():
                    _flush(path)
            write_atomically(folder / POINTER, version.name.encode())
        finally:
            for stale in set(folder.glob("v-*")) - {previous, current(folder)}:
                shutil.rmtree(stale, ignore_errors=True)


def digest(settings: object) -> str:
    """A name for work that depends on these settings."""
    return hashlib.sha256(msgspec.json.encode(settings, order="deterministic")).hexdigest()[:24]
