"""What can be given as documents. A `Path` is a file or a folder; a `str` is always text."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

from kgtoolkit.corpus.fields import Columns, ReadOptions, Record, Wanted, checked
from kgtoolkit.corpus.formats import BY_SUFFIX, FORMATS, choose
from kgtoolkit.documents import Document
from kgtoolkit.errors import InputError
from kgtoolkit.files import is_stdin, name_of, open_binary, suffix_of
from kgtoolkit.progress import say

One = str | os.PathLike[str] | Document | Mapping[str, Any]
Sources = One | Iterable[Any]
"""One of `One`, any iterable of them (as a Hugging Face dataset is), or a pandas, Polars or Arrow table."""

_ROWS = 1024


def files_in(path: os.PathLike[str]) -> list[Path]:
    """The file itself, or a folder's documents in order of name, without hidden files and unknown extensions."""
    path = Path(path)
    if not path.is_dir():
        if not is_stdin(path) and not path.exists():
            raise InputError(f"{name_of(path)}: no such file or folder")
        return [path]

    def unreadable(error: OSError) -> None:
        raise InputError(f"{name_of(error.filename)}: {error.strerror}")

    found = []
    for parent, folders, names in os.walk(path, onerror=unreadable):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(parent, name) for name in names if not re.match(r"\.|_[^.]*$", name)]
    files = sorted(file for file in found if (suffix_of(file) in BY_SUFFIX or not suffix_of(file)) and file.is_file())
    if not files:
        raise InputError(f"{name_of(path)}: the folder holds no file ending in {', '.join(BY_SUFFIX)}")
    if others := sorted({suffix_of(file) for file in set(found) - set(files)}):
        say(f"{name_of(path)}: left out {len(found) - len(files)} file(s) of other kinds ({', '.join(others[:8])})")
    return files


def paths_of(sources: Sources) -> list[Path] | None:
    """Every file, if the sources are paths and nothing else."""
    items: Sequence[Any] = sources if isinstance(sources, list | tuple) else [sources]
    if all(isinstance(item, os.PathLike) for item in items):
        return [file for item in items for file in files_in(item)]
    return None


def _items(sources: Any) -> Iterator[Any]:
    if (paths := paths_of(sources)) is not None:
        yield from paths
    elif isinstance(sources, Mapping) and sources and all(hasattr(each, "features") for each in sources.values()):
        raise InputError(f"choose one split of the dataset: {', '.join(map(str, sources))}")
    elif isinstance(sources, Mapping) and _is_batch(sources):
        yield from (dict(zip(sources, row, strict=True)) for row in zip(*sources.values(), strict=True))
    elif isinstance(sources, str | bytes | Document | Mapping):
        yield sources
    elif hasattr(sources, "iter_rows"):  # Polars
        yield from sources.iter_rows(named=True)
    elif hasattr(sources, "itertuples"):  # pandas
        for start in range(0, len(sources), _ROWS):
            yield from sources.iloc[start : start + _ROWS].to_dict("records")
    elif hasattr(sources, "to_pylist"):  # Arrow
        for start in range(0, len(sources), _ROWS):
            yield from sources.slice(start, _ROWS).to_pylist()
    else:
        yield from sources if isinstance(sources, Iterable) else [sources]


def _is_batch(record: Mapping[str, Any]) -> bool:
    """Whether it holds whole columns, as a slice of a Hugging Face dataset does."""
    lengths = {len(column) if isinstance(column, list) else None for column in record.values()}
    return len(lengths) == 1 and None not in lengths


def _refuse_file_names(sources: Sources) -> None:
    """Opening a string would let a user's text read files; scoring a file's name is never what was meant."""
    texts = sources if isinstance(sources, list | tuple) else [sources]
    if texts and all(isinstance(text, str) and _is_file_name(text) for text in texts):
        raise InputError(f"a string is taken as text; for a file or folder, pass Path({texts[0]!r})")


def _is_file_name(text: str) -> bool:
    if not 0 < len(text) < 250 or "\n" in text or "\0" in text:
        return False
    if suffix_of(text) in BY_SUFFIX:
        return " " not in text or Path(text).is_file()
    return "/" in text and Path(text).exists()


def _read_file(path: Path, wanted: Wanted, options: ReadOptions) -> Iterator[Record | InputError]:
    try:
        with open_binary(path, promptly=True) as stream:
            chosen = choose(stream, suffix_of(path), options.get("format"), options.get("lines", False))
            yield from chosen.read(stream, wanted)
    except InputError as error:
        yield error


def records(sources: Sources, fields: Sequence[str] = (), **options: Unpack[ReadOptions]) -> Iterator[Record]:
    """Streams the documents in order, each with its place and these other fields of its record."""
    if unknown := options.keys() - ReadOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    if (named := options.get("format")) and named not in FORMATS:
        raise InputError(f"there is no format {named!r}; the formats are {', '.join(FORMATS)}")
    _refuse_file_names(sources)
    wanted = Wanted(options.get("text_column"), options.get("id_column"), fields)
    columns = Columns("documents", wanted)
    on_error = options.get("on_error")
    for number, item in enumerate(_items(sources), 1):
        found: Iterable[Record | InputError]
        if isinstance(item, os.PathLike):
            found = (record for file in files_in(item) for record in _read_file(file, wanted, options))
        elif isinstance(item, Document):
            found = [checked(item, f"document {number}")]
        else:
            found = [columns.record(item, f"document {number}", str(number))]
        for record in found:
            if isinstance(record, Record):
                yield record
            elif on_error:
                on_error(record)
            else:
                raise record


def read(sources: Sources, **options: Unpack[ReadOptions]) -> Iterator[Document]:
    return (record.document for record in records(sources, **options))
