"""What lets an interrupted run go on: each finished result, with a digest of the document and model behind it."""

from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import blake2b
from itertools import chain
from pathlib import Path
from typing import IO, Generic, TypeVar

import msgspec

from kgtoolkit.documents import Document
from kgtoolkit.errors import InputError
from kgtoolkit.files import name_of
from kgtoolkit.progress import say
from kgtoolkit.results import Analysis

R = TypeVar("R", bound=Analysis)


class Journal(Generic[R]):
    """`replay` it to its end, then `add` the results of the documents in `rest`."""

    def __init__(self, file: IO[bytes], kind: type[R], stamp: str, documents: Iterator[Document]) -> None:
        self._file, self._stamp = file, stamp.encode()
        self._decoder = msgspec.json.Decoder(kind)
        self.rest = documents
        self.replayed = 0

    def _digest(self, document: Document) -> bytes:
        return blake2b(self._stamp + msgspec.json.encode(document), digest_size=12).hexdigest().encode()

    def replay(self) -> Iterator[tuple[Document, R]]:
        """The saved results, for as long as they are of the very documents that come now."""
        self._file.seek(good := 0)
        for line in self._file:
            digest, _, saved = line.partition(b" ")
            try:
                analysis = self._decoder.decode(saved)
            except msgspec.DecodeError:
                break
            if not line.endswith(b"\n") or (document := next(self.rest, None)) is None:
                break
            if digest != self._digest(document):
                say("The input, the graph or the model has changed since the interrupted run.")
                self.rest = chain([document], self.rest)
                break
            good += len(line)
            self.replayed += 1
            yield document, analysis.of(document)
        self._file.truncate(self._file.seek(good))
        if self.replayed:
            say(f"Resuming after {self.replayed:,} documents.")

    def add(self, document: Document, analysis: R) -> None:
        self._file.write(self._digest(document) + b" " + msgspec.json.encode(analysis) + b"\n")
        self._file.flush()


@contextmanager
def journal_of(output: Path, kind: type[R], stamp: str, documents: Iterator[Document]) -> Iterator[Journal[R]]:
    """The journal beside an output. It goes when the block ends well. `stamp` names the model and the graph."""
    from filelock import FileLock, Timeout

    path = output.with_name(f".{output.name}.journal")
    lock = FileLock(path.with_suffix(".lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(f"{name_of(output)}: another run is writing this file") from None
    try:
        with path.open("a+b") as file:
            yield Journal(file, kind, stamp, documents)
        path.unlink()
    finally:
        lock.release()
        Path(lock.lock_file).unlink(missing_ok=True)
