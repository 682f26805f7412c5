"""A user's own Neo4j graph, read in one read-only transaction: labels become types, and properties become values."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import neo4j
from neo4j.time import Date, DateTime

from kgtoolkit.errors import InputError
from kgtoolkit.kg.bolt import OWN_LABELS, Connection
from kgtoolkit.kg.options import OwnGraph
from kgtoolkit.kg.readers.batch import BATCH_ROWS, Batch, Rows, readable
from kgtoolkit.kg.readers.cells import Ambiguous, Spelling, names_a_value, takes_years
from kgtoolkit.kg.store import NORMAL
from kgtoolkit.kg.values import DAY, Kind, Time, quantity_of
from kgtoolkit.progress import track

_TYPE = "type"
_IDS = ("id", "uuid", "uri")
_NAMES = ("name", "title", "label")
_ALIASES = ("aliases", "alias", "synonyms")
_TIMES = (("start", "since", "from", "start date"), ("end", "until", "to", "end date"), ("at", "date", "year"))
_MAX_LIST = 100
"""A longer list of numbers is a vector, not so many facts."""


def _texts(value: Any) -> list[str]:
    return [
        text
        for each in (value if isinstance(value, list) else [value])
        if each is not None and (text := str(each).strip())
    ]


class Neo4jGraph:
    def __init__(self, address: str, options: OwnGraph) -> None:
        self._connection, self._options = Connection(address, options.database), options
        database = self._connection.read("CALL db.info() YIELD name RETURN name")[0][0]
        self.source = f"neo4j://{self._connection.server}/{database}"
        self._rows = Rows(self.source)
        self._relations: set[str] = set()
        self._types: set[str] = set()
        self._years: dict[str, bool] = {}

    def close(self) -> None:
        self._connection.close()

    def read(self) -> Iterator[Batch]:
        with self._connection.transaction(neo4j.READ_ACCESS) as transaction:
            labels = transaction.run("CALL db.labels()").value()
            self._check_options(transaction, labels)
            left_out = [label for label in labels if OWN_LABELS.fullmatch(label) or label in self._options.exclude]
            nodes = """MATCH (n) WHERE none(label IN labels(n) WHERE label IN $left_out)
                RETURN elementId(n), labels(n), properties(n)"""
            ids = self._survey(transaction.run(nodes, left_out=left_out))
            # A batch holds whole records, so each node comes with the relationships that leave it.
            query = f"{nodes}, [(n)-[r]->(m) WHERE NOT type(r) IN $exclude | [type(r), elementId(m), properties(r)]]"
            found = transaction.run(query, left_out=left_out, exclude=list(self._options.exclude))
            for element, labels, properties, relationships in track(found, "Reading Neo4j", len(ids)):
                if element in ids:
                    record = self._add_node(ids[element], labels, properties)
                    for name, target, details in relationships:
                        if target in ids:
                            self._add(ids[element], name, Kind.ENTITY, ids[target], record, self._times(details))
                if len(self._rows) >= BATCH_ROWS:
                    yield self._rows.take()
        yield self._rows.take()

    def _check_options(self, transaction: neo4j.Transaction, labels: list[str]) -> None:
        options, keys = self._options, transaction.run("CALL db.propertyKeys()").value()
        for name in (options.id_property, options.name_property, options.alias_property):
            if name and name not in keys:
                raise InputError(f"{self.source}: no node has the property {name!r}")
        known = {*keys, *labels, *transaction.run("CALL db.relationshipTypes()").value()}
        for name in options.exclude:
            if name not in known and (similar := [each for each in known if readable(each) == readable(name)]):
                raise InputError(f"{self.source}: there is no {name!r} to leave out; did you mean {similar[0]!r}?")

    def _first(self, properties: dict[str, Any], chosen: str | None, usual: tuple[str, ...]) -> str | None:
        """The name of the property that has a role."""
        names = [name for name in ([chosen] if chosen else usual) if name not in self._options.exclude]
        return next((name for name in names if _texts(properties.get(name))), None)

    def _survey(self, nodes: neo4j.Result) -> dict[str, str]:
        """Each node's id: its id property or else its name, with its label or Neo4j's own id if that is shared."""
        choices: dict[str, tuple[str, str]] = {}
        numbers: dict[str, set[str]] = {}
        for element, labels, properties in nodes:
            name = self._first(properties, self._options.id_property, _IDS)
            name = name or self._first(properties, self._options.name_property, _NAMES)
            id = _texts(properties[name])[0] if name else element
            choices[element] = id, f"{min(labels, default='')}:{id}"
            for key, value in properties.items():
                if isinstance(value, int | float) and len(seen := numbers.setdefault(key, set())) < 1000:
                    seen.add(str(value))
        self._years = {key: takes_years(key, cells) for key, cells in numbers.items()}
        counts = Counter(id for both in choices.values() for id in both)
        return {element: next((id for id in both if counts[id] == 1), element) for element, both in choices.items()}

    def _add_node(self, id: str, labels: list[str], properties: dict[str, Any]) -> int:
        options, rows = self._options, self._rows
        roles = [
            self._first(properties, options.name_property, _NAMES),
            self._first(properties, options.alias_property, _ALIASES),
            self._first(properties, None, ("description",)),
            self._first(properties, options.id_property, _IDS),
        ]
        names, aliases, descriptions, _ = (_texts(properties.get(role or "")) for role in roles)
        label, *more = names or [None]  # type: ignore[list-item]
        record = rows.name(id, label, " ".join(descriptions) or None, [*more, *aliases], whole=True)
        for each in labels:
            if each not in self._types:
                self._types.add(each)
                rows.name(f":{each}", readable(each), whole=True)
            self._add(id, _TYPE, Kind.ENTITY, f":{each}", record)
        for name in properties.keys() - {*roles, *options.exclude}:
            values = properties[name] if isinstance(properties[name], list) else [properties[name]]
            is_vector = len(values) > _MAX_LIST and isinstance(values[0], float)
            for value in [None] if is_vector else values:
                if read := self._value(name, value, self._years.get(name)):
                    self._add(id, name, *read, record)
                else:
                    rows.skipped["vectors, points, durations and other values that are no date, number or text"] += 1
        return record

    def _value(self, name: str, value: Any, years: bool | None) -> tuple[Kind, str] | None:
        if isinstance(value, Date | DateTime):
            return Kind.TIME, str(Time(value.year, value.month, value.day, DAY))
        if isinstance(value, bool):
            return Kind.TEXT, str(value).lower()
        if isinstance(value, int | float):
            read = Time(int(value)) if years and abs(value) < 10_000 else quantity_of(str(value))
        elif not isinstance(value, str) or not (value := value.strip()):
            return None
        else:
            try:
                read = Spelling().value(value, takes_years(name, [value]) and names_a_value(name))
            except Ambiguous:
                read = None
            if not isinstance(read, Time) and not (read and names_a_value(name)):
                return Kind.TEXT, value
        return (Kind.TIME if isinstance(read, Time) else Kind.QUANTITY, str(read)) if read else None

    def _times(self, properties: dict[str, Any]) -> list[str | None]:
        values = {readable(name): value for name, value in properties.items() if name not in self._options.exclude}
        found = ([self._value("year", values[name], True) for name in names if name in values] for names in _TIMES)
        return [next((read[1] for read in each if read and read[0] == Kind.TIME), None) for each in found]

    def _add(self, subject: str, relation: str, kind: Kind, value: str, record: int, times: Any = (None,) * 3) -> None:
        if relation not in self._relations:
            self._relations.add(relation)
            self._rows.guess(relation, readable(relation))
        self._rows.statements.append((subject, relation, kind, value, NORMAL, *times, record, self.source))
