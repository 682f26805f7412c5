"""KGTK's edge files, whose cells spell their own types, and whose qualifiers are edges from another edge's id."""

import re
from collections.abc import Iterator

from kgtoolkit.errors import InputError
from kgtoolkit.kg.readers import wikibase
from kgtoolkit.kg.readers.batch import BATCH_ROWS, LOOSE, STATEMENTS, Batch, Reading, Rows, name_in, readable
from kgtoolkit.kg.readers.plain_triples import TERMS, TRIPLE
from kgtoolkit.kg.store import NORMAL, PREFERRED
from kgtoolkit.kg.stores.manifest import TRIPLES
from kgtoolkit.kg.values import DAY, Kind, quantity_of, time_of
from kgtoolkit.tables import Table

_STRING = re.compile(r"""'(.*)'@([\w-]+)|"(.*)\"""")
_QUANTITY = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)(?:\[[^\]]*\])?(Q\d+|[a-z]{1,3})?")
_EDGE = re.compile(r"[QP]\d+-P\d+-.+")
_ID = re.compile(r"[QPL]\d+")
_LIST = re.compile(r"(?<!\\)\|")
_QUALIFIERS = {wikibase.START: "start", wikibase.END: "end", wikibase.AT: "at"}


class _Skip(Exception):
    """Carries the reason."""


def _value(cell: str, language: str) -> tuple[Kind, str]:
    if match := _STRING.fullmatch(cell):
        if match[2] not in (None, language, "mul"):
            raise _Skip(wikibase.FOREIGN)
        return Kind.TEXT, re.sub(r"\\(.)", lambda m: {"n": "\n", "t": "\t"}.get(m[1], m[1]), match[1] or match[3] or "")
    if cell.startswith("^"):
        stamp, _, precision = cell[1:].partition("/")
        kind, value = Kind.TIME, time_of(stamp, int(precision) if precision.isdecimal() else DAY)
    elif match := _QUANTITY.fullmatch(cell):
        kind, value = Kind.QUANTITY, quantity_of(match[1], wikibase.unit_of(match[2] or ""))  # type: ignore[assignment]
    elif cell.startswith(("@", "http://", "https://")):
        raise _Skip(wikibase.UNSPOKEN)
    elif cell in ("", "novalue", "somevalue"):
        raise _Skip(wikibase.NO_VALUE)
    else:
        return Kind.ENTITY, cell
    if value is None:
        raise _Skip(wikibase.UNREADABLE)
    return kind, str(value)


class _Edges:
    def __init__(self, language: str) -> None:
        self.rows, self._language = Rows(TRIPLES), language
        self._positions: dict[str, int | None] = {}
        self._guessed: set[str] = set()

    def is_qualifier(self, subject: str) -> bool:
        return subject in self._positions or bool(_EDGE.fullmatch(subject))

    def take(self) -> Batch:
        self._positions, self._guessed = {}, set()
        return self.rows.take()

    def add(self, id: str, subject: str, relation: str, cell: str, rank: str = "") -> None:
        qualifier = self.is_qualifier(subject)
        if id and id != subject:
            self._positions[id] = None
        try:
            if rank == "deprecated":
                raise _Skip(wikibase.DEPRECATED)
            kind, value = _value(cell, self._language)
            if qualifier:
                self._qualify(subject, relation, kind, value)
            elif relation.lower() in TERMS:
                self.rows.term(subject, TERMS[relation.lower()], value if kind == Kind.TEXT else cell)
            else:
                if id in self._positions:
                    self._positions[id] = len(self.rows.statements)
                fact = (subject, relation, kind, value, PREFERRED if rank == "preferred" else NORMAL)
                self.rows.statements.append((*fact, None, None, None, LOOSE, TRIPLES))
                for each in {subject, relation, value if kind == Kind.ENTITY else subject} - self._guessed:
                    self._guessed.add(each)
                    self.rows.guess(
                        each, None if _ID.fullmatch(each) else readable(each) if each == relation else name_in(each)
                    )
        except _Skip as reason:
            self.rows.skipped[str(reason)] += 1

    def _qualify(self, edge: str, relation: str, kind: Kind, value: str) -> None:
        if (position := self._positions.get(edge)) is None or relation not in _QUALIFIERS or kind != Kind.TIME:
            raise _Skip("qualifiers that are not times, or stand apart from their edge")
        fact = list(self.rows.statements[position])
        fact[STATEMENTS.names.index(_QUALIFIERS[relation])] = value
        self.rows.statements[position] = tuple(fact)


def read(table: Table, roles: dict[str, int], reading: Reading) -> Iterator[Batch]:
    header, edges = table.header or [], _Edges(reading.language)
    lifted = [
        (column, header.index(named), term)
        for column, (named, _, term) in enumerate(name.partition(";") for name in header)
        if term in TERMS and named in header
    ]
    for line, cells in table.rows():
        subject, relation, objects = (cells[roles[role]] for role in TRIPLE)
        id, rank = (cells[header.index(name)] if name in header else "" for name in ("id", "rank"))
        if not subject or not relation:
            raise InputError(f"{table.name}, line {line}: an edge needs its node1 and its label")
        if len(edges.rows) >= BATCH_ROWS and not edges.is_qualifier(subject):
            yield edges.take()
        for cell in _LIST.split(objects):
            edges.add(id, subject, relation, cell, rank)
        for column, named, term in lifted:
            for cell in filter(None, _LIST.split(cells[column])) if _ID.fullmatch(cells[named]) else ():
                edges.add("", cells[named], term, cell)
    yield edges.take()
