"""From a record with named fields, whatever its format, to a document."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypedDict, TypeVar

import msgspec

from kgtoolkit.documents import Document, Link
from kgtoolkit.errors import InputError
from kgtoolkit.files import not_text
from kgtoolkit.progress import say
from kgtoolkit.tables import column_name

T = TypeVar("T")

TEXT_NAMES = ("text", "body", "content", "contents", "document", "article", "sentence", "abstract", "message")
ID_NAMES = ("id", "doc id", "docid", "document id")
MAX_CHARACTERS = 30_000_000
_PROSE_WORDS = 4


class ReadOptions(TypedDict, total=False):
    format: str | None
    """One of `FORMATS`, in place of what the extension or the content suggests."""
    lines: bool
    """Read text files as one document a line."""
    text_column: str | None
    id_column: str | None
    on_error: Callable[[InputError], None] | None
    """Is given each bad record, which is then left out. Without it, the first is raised."""


@dataclass(frozen=True)
class Wanted:
    """What a reader is to take from each record."""

    text_column: str | None = None
    id_column: str | None = None
    fields: Sequence[str] = ()

    @property
    def text_names(self) -> Sequence[str]:
        return (column_name(self.text_column),) if self.text_column else TEXT_NAMES

    @property
    def id_names(self) -> Sequence[str]:
        return (column_name(self.id_column),) if self.id_column else ID_NAMES


class Record(msgspec.Struct, frozen=True):
    document: Document
    place: str
    """The file and line, for messages."""
    fields: dict[str, Any] = {}
    """Those of the fields asked for that the record has. A CSV file's are strings."""


def checked(document: Document, place: str, fields: dict[str, Any] | None = None) -> Record | InputError:
    text = document.text
    if len(text) > MAX_CHARACTERS:
        return too_long(place)
    try:
        msgspec.json.encode(document)
    except UnicodeEncodeError:
        return not_text(place)
    for link in document.links:
        if not 0 <= link.start < link.end <= len(text):
            return InputError(f"{place}: the link {link.start}-{link.end} is not within the {len(text)} characters")
    return Record(document, place, fields or {})


def too_long(place: str) -> InputError:
    return InputError(f"{place}: a document may have {MAX_CHARACTERS:,} characters; split it, or use --lines")


@lru_cache(maxsize=64)
def _by_name(keys: tuple[Any, ...]) -> dict[str, Any]:
    """Each key under its `column_name`. An exact spelling comes before the others."""
    return {column_name(str(key)): key for key in reversed(keys)} | {key: key for key in keys if key in TEXT_NAMES}


def _identifier(value: Any) -> str:
    """Data frames turn whole numbers into floats, and missing values into NaN."""
    if isinstance(value, float):
        return "" if value != value else str(int(value) if value.is_integer() else value)
    return "" if value is None else str(value)


class Columns:
    """Reads the records of one file or table, which keep their text under one name."""

    def __init__(self, name: str, wanted: Wanted) -> None:
        self._name, self._wanted = name, wanted
        self._text: str | None = None

    def needed(self, keys: Iterable[str]) -> list[str]:
        """The keys that `record` looks at, once `find_text` has run."""
        names = {self._text, "links", "subject", *self._wanted.id_names, *self._wanted.fields}
        return [key for key in keys if column_name(key) in names]

    def find_text(self, keys: Iterable[Any], sample: Sequence[Mapping[Any, Any]], place: str) -> None:
        """Takes the column with a usual name, else the only one that holds sentences."""
        names = _by_name(tuple(keys))
        self._text = next((name for name in self._wanted.text_names if name in names), None)
        if self._text:
            return
        if not self._wanted.text_column:
            prose = [
                name
                for name, key in names.items()
                if any(isinstance(row.get(key), str) and len(row[key].split()) >= _PROSE_WORDS for row in sample)
            ]
            if len(prose) == 1:
                self._text = prose[0]
                say(f"{self._name}: taking the text from {names[prose[0]]!r}")
                return
        raise self._lacks(self._wanted.text_column or "text", names, place, "; name it with --text-column")

    def record(self, row: Any, place: str, default_id: str) -> Record | InputError:
        if isinstance(row, str):
            return checked(Document(default_id, str(row)), place)
        if not isinstance(row, Mapping):
            return InputError(f"{place}: expected a text, or an object with one, and found {row!r:.40}")
        try:
            return self._record(row, place, default_id)
        except InputError as error:
            return error

    def _record(self, row: Mapping[Any, Any], place: str, default_id: str) -> Record | InputError:
        names = _by_name(tuple(row))
        if self._text not in names:
            if self._text and not any(name in names for name in self._wanted.text_names):
                raise self._lacks(self._text, names, place)
            self.find_text(row, [row], place)

        def value(name: str | None) -> Any:
            return row[names[name]] if name in names else None

        if isinstance(text := value(self._text), float) and text != text:  # how pandas reads an empty cell
            text = ""
        if not isinstance(text, str):
            raise InputError(f"{place}: {self._text!r} is {'null' if text is None else f'{text!r:.40}'}, not a text")
        id_name = next((name for name in self._wanted.id_names if name in names), None)
        if self._wanted.id_column and not id_name:
            raise self._lacks(self._wanted.id_column, names, place)
        identifier = _identifier(value(id_name)) or default_id
        links = value("links")
        # A column of that name may hold something else, such as addresses.
        is_list = links.startswith("[") if isinstance(links, str) else isinstance(links, Iterable)
        given = spans_in(links, Link, "links", place) if is_list else ()
        document = Document(identifier, str(text), given, _identifier(value("subject")) or None)
        return checked(document, place, {name: value(name) for name in self._wanted.fields if name in names})

    @staticmethod
    def _lacks(name: str, names: Mapping[str, Any], place: str, cure: str = "") -> InputError:
        found = ", ".join(sorted(f"{key!r:.30}" for key in names.values())[:12]) or "nothing"
        return InputError(f"{place}: found no {name!r}, only {found}{cure}")


def spans_in(value: Any, kind: type[T], field: str, place: str) -> tuple[T, ...]:
    """A field that lists spans of the text. A table's cell holds the list as JSON."""
    try:
        listed = msgspec.json.decode(value) if isinstance(value, str) else list(value)
        return tuple(msgspec.convert(listed, list[kind]))  # type: ignore[valid-type]
    except (msgspec.DecodeError, TypeError) as error:
        raise InputError(f'{place}: "{field}" must be a list of {{"start", "end", "entity"}}: {error}') from None
