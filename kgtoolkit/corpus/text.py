"""Plain text: a file is one document, or each line is."""

from collections.abc import Iterator
from io import BufferedReader, TextIOWrapper

from kgtoolkit.corpus.fields import MAX_CHARACTERS, Record, Wanted, checked, too_long
from kgtoolkit.documents import Document
from kgtoolkit.errors import InputError
from kgtoolkit.files import as_text, check_text


def whole_text(stream: BufferedReader) -> str:
    text = as_text(stream).read(MAX_CHARACTERS + 1)
    if len(text) > MAX_CHARACTERS:
        raise too_long(stream.name)
    check_text(text, stream.name)
    return text


def numbered_lines(text: TextIOWrapper) -> Iterator[tuple[int, str | InputError]]:
    """The lines that are not blank. One that is too long is passed over, and its error stands in its place."""
    for number, line in enumerate(iter(lambda: text.readline(MAX_CHARACTERS + 1), ""), 1):
        if len(line) > MAX_CHARACTERS:
            while line and not line.endswith("\n"):
                line = text.readline(MAX_CHARACTERS)
            yield number, too_long(f"{text.name}, line {number}")
        elif not line.isspace():
            yield number, line


def read_whole(stream: BufferedReader, wanted: Wanted) -> Iterator[Record | InputError]:
    yield checked(Document(stream.name, whole_text(stream).rstrip()), stream.name)


def read_lines(stream: BufferedReader, wanted: Wanted) -> Iterator[Record | InputError]:
    for number, line in numbered_lines(as_text(stream)):
        if isinstance(line, InputError):
            yield line
        else:
            yield checked(Document(f"{stream.name}:{number}", line.rstrip()), f"{stream.name}, line {number}")
