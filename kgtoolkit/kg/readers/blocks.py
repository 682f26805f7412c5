"""Blocks of whole lines, which can be parsed side by side."""

from collections import deque
from collections.abc import Iterator
from io import BufferedReader
from mmap import mmap
from typing import IO

from msgspec import Struct

from kgtoolkit.errors import InputError

BLOCK_BYTES = 1 << 25
_PIECES = 128
"""A block is read in pieces that fit the processor's cache."""
MAX_LINE = 1 << 28


class Block(Struct, frozen=True):
    """Whole lines, which the reader's `parse` turns into a batch, perhaps in another process."""

    pieces: Iterator[bytes]
    """Read from the stream as they are asked for. Moving on to the next block skips the rest."""
    context: str = ""
    """What `parse` must know about the rest of the file."""


class Lines(Struct, frozen=True):
    """A block as `parse` gets it: the first `size` bytes of memory that a worker may share."""

    data: bytes | mmap
    size: int
    context: str


class BadLine(Exception):
    """Raised by `parse`, with the line's number within the block and the cause."""


def blocks(stream: BufferedReader, context: str = "", start: bytes = b"") -> Iterator[Block]:
    """`start` is what was already read from the stream."""

    def pieces(start: bytes) -> Iterator[bytes]:
        yield start
        yield from (stream.read(BLOCK_BYTES // _PIECES) for _ in range(_PIECES))
        yield whole_line(stream)

    while start or stream.peek():
        yield Block(unread := pieces(start), context)
        deque(unread, maxlen=0)
        start = b""


def whole_line(stream: IO[bytes]) -> bytes:
    if len(line := stream.readline(MAX_LINE)) == MAX_LINE:
        raise InputError(f"{stream.name}: a line is over {MAX_LINE >> 20} MiB long; put each record on its own line")
    return line
