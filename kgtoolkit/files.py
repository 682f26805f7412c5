"""Opening what users name: a file, a pipe or `-`, compressed or not."""

import bz2
import io
import lzma
import os
import re
import sys
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

from isal import igzip, isal_zlib

from kgtoolkit.errors import InputError

Source = str | os.PathLike[str]

_BUFFER = 1 << 16


class Codec(NamedTuple):
    start: bytes
    """A pattern for the first bytes."""
    open: Callable[[IO[bytes], str], Any]


def _zstandard(file: IO[bytes], mode: str) -> Any:
    import pyarrow as pa

    return (pa.CompressedInputStream if mode == "rb" else pa.CompressedOutputStream)(file, "zstd")


_GZIP = Codec(rb"\x1f\x8b", lambda file, mode: igzip.IGzipFile("", mode, fileobj=file))
CODECS = {
    ".gz": _GZIP,
    ".gzip": _GZIP,
    ".bz2": Codec(rb"BZh\d(1AY&SY|\x17rE8P\x90)", bz2.open),
    ".xz": Codec(rb"\xfd7zXZ", lzma.open),
    ".zst": Codec(rb"\x28\xb5\x2f\xfd", _zstandard),
}


def is_stdin(source: Source) -> bool:
    return os.fspath(source) == "-"


def name_of(source: Source) -> str:
    """What messages call the source."""
    return "standard input" if is_stdin(source) else os.fsencode(source).decode(errors="replace")


def suffix_of(source: Source) -> str:
    """The extension under any compression's, in lower case: `.csv` for `Facts.CSV.gz`."""
    path = Path(os.fspath(source).lower())
    return (path.with_suffix("") if path.suffix in CODECS else path).suffix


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
        except (OSError, lzma.LZMAError, isal_zlib.error) as error:  # type: ignore[misc]
            raise InputError(f"{self.name}: the file is damaged or cannot be read ({error})") from None
        buffer[: len(data)] = data
        return len(data)


@contextmanager
def open_binary(source: Source, promptly: bool = False) -> Iterator[io.BufferedReader]:
    """The uncompressed bytes, after any byte-order mark. `peek()` shows the first 64 KiB; `name` is `name_of(source)`.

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
        codec = next((each for each in CODECS.values() if re.match(each.start, start)), None)
        unpacked = stack.enter_context(codec.open(file, "rb")) if codec else file
        stream: io.BufferedReader = io.BufferedReader(_Raw(file, unpacked, name, promptly), _BUFFER)
        if stream.peek().startswith(BOM_UTF8):
            stream.read(len(BOM_UTF8))
        yield stream


def as_text(stream: IO[bytes]) -> io.TextIOWrapper:
    """UTF-8, with every kind of line end read as `\\n`. Pass what is read to `check_text`."""
    return io.TextIOWrapper(stream, encoding="utf-8", errors="surrogateescape")


def check_text(text: str, name: str, line: int = 1) -> bytes:
    """Refuses text from `as_text` that was not UTF-8, and returns its bytes. It starts on this line of the file."""
    try:
        return text.encode()
    except UnicodeEncodeError as error:
        line += text.count("\n", 0, error.start)
        raise not_text(f"{name}, line {line}") from None


def not_text(place: str) -> InputError:
    return InputError(f"{place}: not UTF-8 text (a binary file, or another encoding); save it as text or CSV in UTF-8")
