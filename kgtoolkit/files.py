"""Opening what users name: a file, a pipe or `-`, compressed or not."""

import bz2
import io
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from isal import igzip, isal_zlib

from kgtoolkit.errors import InputError

Source = str | os.PathLike[str]

COMPRESSED = (".gz", ".gzip", ".bz2")
_BUFFER = 1 << 16


def is_stdin(source: Source) -> bool:
    return os.fspath(source) == "-"


def name_of(source: Source) -> str:
    """What messages call the source."""
    return "standard input" if is_stdin(source) else os.fsencode(source).decode(errors="replace")


def suffix_of(source: Source) -> str:
    """The extension under any compression's, in lower case: `.csv` for `Facts.CSV.gz`."""
    path = Path(os.fspath(source).lower())
    return (path.with_suffix("") if path.suffix in COMPRESSED else path).suffix


class _Raw(io.RawIOBase):
    """Blames a failed read on the file. `stream` is the file, or what unpacks it."""

    def __init__(self, file: IO[bytes], stream: Any, name: str, promptly: bool) -> None:
        self._file, self.name = file, name
        self._read = stream.read1 if promptly else stream.read
        self._seekable = stream is file and file.seekable()

    def fileno(self) -> int:
        return self._file.fileno()

    def seekable(self) -> bool:
        return self._seekable

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._read(len(buffer))
        except EOFError:
            raise InputError(f"{self.name}: the compressed file is cut short") from None
        except (OSError, isal_zlib.error) as error:  # type: ignore[misc]
            raise InputError(f"{self.name}: the file is damaged or cannot be read ({error})") from None
        buffer[: len(data)] = data
        return len(data)


@contextmanager
def open_binary(source: Source, promptly: bool = False) -> Iterator[io.BufferedReader]:
    """The uncompressed bytes. `peek()` shows the first 64 KiB, and `name` is `name_of(source)`.

    `promptly` gives whatever a pipe has delivered, without waiting for a full buffer.
    """
    name = name_of(source)
    with ExitStack() as stack:
        try:
            # Standard input gets a buffer of its own: Python aborts at exit if a thread is waiting on sys.stdin's.
            file = stack.enter_context(
                open(sys.stdin.fileno(), "rb", closefd=False) if is_stdin(source) else Path(source).open("rb")  # noqa: SIM115
            )
            start = file.peek(10)
        except OSError as error:
            raise InputError(f"{name}: {(error.strerror or str(error)).lower()}") from None
        stream: Any = file
        if start.startswith(b"\x1f\x8b"):
            stream = stack.enter_context(igzip.open(file))
        elif start.startswith(b"BZh") and start[4:10] in (b"1AY&SY", b"\x17rE8P\x90"):
            stream = stack.enter_context(bz2.open(file))
        yield io.BufferedReader(_Raw(file, stream, name, promptly), _BUFFER)


def as_text(stream: IO[bytes]) -> io.TextIOWrapper:
    """UTF-8, with every kind of line end read as `\\n`. Pass what is read to `check_text`."""
    return io.TextIOWrapper(stream, encoding="utf-8-sig", errors="surrogateescape")


def check_text(text: str, name: str, line: int = 1) -> bytes:
    """Refuses text from `as_text` that was not UTF-8, and returns its bytes. It starts on this line of the file."""
    try:
        return text.encode()
    except UnicodeEncodeError as error:
        line += text.count("\n", 0, error.start)
        raise InputError(f"{name}, line {line}: not UTF-8 text (a binary file, or another encoding)") from None
