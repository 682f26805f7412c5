"""The batch of names and facts, in ids, that every reader yields."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from urllib.parse import unquote

import pyarrow as pa
from msgspec import Struct

from kgtoolkit.kg.store import NORMAL
from kgtoolkit.kg.stores.manifest import GUESS

LOOSE = -1
"""The `record` of a row that adds to the graph, being no part of a whole record."""
BATCH_ROWS = 200_000

NAMES = pa.schema(
    [
        ("id", pa.string()),
        ("label", pa.string()),
        ("description", pa.string()),
        ("aliases", pa.list_(pa.string())),
        ("title", pa.string()),
        ("sitelinks", pa.int32()),
        ("is_relation", pa.bool_()),
        ("redirect", pa.string()),  # the id that this one stands for
        ("version", pa.int64()),
        ("record", pa.int32()),  # numbers a whole record within its batch
        ("source", pa.string()),
    ]
)
STATEMENTS = pa.schema(
    [
        ("subject", pa.string()),
        ("relation", pa.string()),
        ("kind", pa.int8()),
        ("value", pa.string()),  # an entity's id, or a canonical string
        ("rank", pa.int8()),
        ("start", pa.string()),
        ("end", pa.string()),
        ("at", pa.string()),
        ("record", pa.int32()),
        ("source", pa.string()),
    ]
)

WIKIDATA_IRI = r"https?://www\.wikidata\.org/(?:entity|wiki|prop|prop/direct)/(?:Property:)?([QP]\d+)"
_WORDS = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[_\s]+")


def readable(relation: str) -> str:
    """`MADE_BY`, `madeBy` and `http://example.org/terms#made_by` all read "made by"."""
    is_path = re.fullmatch(r"(?:/|\w+:)\S+", relation)
    name = re.split(r"[/#:]", relation.rstrip("/#"))[-1] if is_path else relation
    return " ".join(_WORDS.sub(" ", name).lower().split()) or relation


def name_in(id: str) -> str | None:
    """The name that an entity's id spells, if it spells one."""
    if " " in id:
        return id
    if "://" in id and (id := unquote(re.split(r"[/#]", id.rstrip("/#"))[-1])).isdigit():
        return None
    return None if id.startswith(("/", "_:")) else id.replace("_", " ").strip() or None


class Reading(Struct, frozen=True):
    """What a reader is asked for."""

    language: str = "en"


@dataclass
class Batch:
    names: pa.Table
    statements: pa.Table
    """Its ids, values and sources may be dictionary-coded."""
    skipped: Counter[str] = field(default_factory=Counter)
    """How many things were left out, by reason."""
    lines: int = 0
    """How many lines its `Block` had."""


def _table(rows: list[tuple], schema: pa.Schema) -> pa.Table:
    columns = zip(*rows, strict=True) if rows else [()] * len(schema)
    return pa.table([pa.array(cells, each.type) for cells, each in zip(columns, schema, strict=True)], schema=schema)


class Rows:
    """Collects a batch row by row. A hot loop may append tuples, in the schemas' order, to the lists."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.names: list[tuple] = []
        self.statements: list[tuple] = []
        self.skipped: Counter[str] = Counter()

    def __len__(self) -> int:
        return len(self.names) + len(self.statements)

    def name(
        self,
        id: str,
        label: str | None = None,
        description: str | None = None,
        aliases: Sequence[str] = (),
        title: str | None = None,
        sitelinks: int = 0,
        *,
        is_relation: bool = False,
        redirect: str | None = None,
        version: int = 0,
        whole: bool = False,
    ) -> int:
        """Returns the `record` to give with the entity's facts."""
        record = len(self.names) if whole else LOOSE
        named = (id, label, description, aliases, title, sitelinks)
        self.names.append((*named, is_relation, redirect, version, record, self.source))
        return record

    def guess(self, id: str, label: str | None, is_relation: bool = False) -> None:
        if label:
            self.names.append((id, label, None, (), None, 0, is_relation, None, 0, LOOSE, GUESS))

    def term(self, id: str, role: str, text: str) -> None:
        """Adds a label, an alias or a description."""
        label, description = (text if role == each else None for each in ("label", "description"))
        self.name(id, label, description, [text] if role == "alias" else ())

    def fact(self, subject: str, relation: str, kind: int, value: str, record: int = LOOSE) -> None:
        self.statements.append((subject, relation, kind, value, NORMAL, None, None, None, record, self.source))

    def take(self) -> Batch:
        batch = Batch(_table(self.names, NAMES), _table(self.statements, STATEMENTS), self.skipped)
        self.names, self.statements, self.skipped = [], [], Counter()
        return batch
