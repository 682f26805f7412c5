"""Wikibase's RDF, truthy or full.

A statement is spread over several nodes, which may lie far apart. So its triples are first staged as they are, under
sources that start with `~`, and `finish` joins them into records.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

import pyarrow.compute as pc
from pyoxigraph import BlankNode, Literal, NamedNode

from kgtoolkit.kg.readers import wikibase
from kgtoolkit.kg.readers.batch import BATCH_ROWS, LOOSE, Batch, Rows
from kgtoolkit.kg.store import NORMAL, PREFERRED
from kgtoolkit.kg.stores.manifest import TRIPLES, WIKIDATA
from kgtoolkit.kg.values import DAY, MONTH, YEAR, Kind, Time, quantity_of, time_of
from kgtoolkit.kg.vocabulary import WIKIDATA_ID

if TYPE_CHECKING:
    import duckdb

XSD = "http://www.w3.org/2001/XMLSchema#"
TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
_RDFS, _SKOS = "http://www.w3.org/2000/01/rdf-schema#", "http://www.w3.org/2004/02/skos/core#"
_SCHEMAS = ("http://schema.org/", "https://schema.org/")
TERMS = {
    **dict.fromkeys((f"{_RDFS}label", f"{_SKOS}prefLabel", "http://xmlns.com/foaf/0.1/name"), "label"),
    **dict.fromkeys((f"{_SKOS}altLabel", f"{_SKOS}hiddenLabel"), "alias"),
    **dict.fromkeys((f"{_RDFS}comment", f"{_SKOS}definition"), "description"),
    **{
        schema + name: role
        for schema in _SCHEMAS
        for name, role in (("name", "label"), ("alternateName", "alias"), ("description", "description"))
    },
}

_ONTOLOGY = re.compile(r"http://wikiba\.se/ontology(?:-beta|-0\.0\.1)?#(\w+)").fullmatch
_ENTITY = re.compile(r"(https?://[^/]+)(?:/entity)?/([QPL]\d+)(-[FS]\d+)?").fullmatch
_PROPERTY = re.compile(r"https?://[^/]+/prop/((?:[a-z-]+/)*)(P\d+)").fullmatch
_AUXILIARY = re.compile(
    r"https?://(?:[^/]+/(?:(?:entity/)?statement|value|reference|prop|wiki/Special:EntityData)/|wikiba\.se/|data\.|"
    r"[^/]*\.(?:wik[a-z]+|mediawiki)\.org/(?:wiki/|$))"
).match
_SAME_AS = "http://www.w3.org/2002/07/owl#sameAs"
_NODE_FIELDS = ("timeValue", "timePrecision", "timeCalendarModel", "quantityUnit")
_QUALIFIERS = (wikibase.START, wikibase.END, wikibase.AT)
_SPOKEN = ("WikibaseItem", "WikibaseProperty", "String", "Time", "Quantity", "Monolingualtext")
_UNKNOWN, _UNSPOKEN, _FOREIGN = -1, -2, -3
_REASONS = {_UNKNOWN: wikibase.NO_VALUE, _UNSPOKEN: wikibase.UNSPOKEN, _FOREIGN: wikibase.FOREIGN}
_RAW = "raw "
"""Marks a date that was not valid enough for Wikibase to convert, and so stands as in JSON."""


def in_language(tag: str | None, language: str) -> bool:
    return tag in (None, language, "mul")


def rdf_time(stamp: str, precision: int = DAY, julian: bool = False) -> Time | None:
    """RDF counts a year 0 and writes days as Gregorian; JSON and the canonical string do neither."""
    time = time_of(stamp.removeprefix(_RAW), precision, julian)
    if not time or stamp.startswith(_RAW) or time.precision < YEAR:
        return time
    year, month, day = _julian(time.year, time.month, time.day) if time.julian else (time.year, time.month, time.day)
    return Time(year - (year <= 0), month, day, time.precision, time.julian)


def _julian(year: int, month: int, day: int) -> tuple[int, int, int]:
    """The Julian date of a Gregorian one, through a count of days in years that start in March."""
    year, month = year - (month < 3), (month + 9) % 12
    days = 365 * year + year // 4 - year // 100 + year // 400 + (153 * month + 2) // 5 + day + 1
    year = (4 * days + 3) // 1461
    days -= 1461 * year // 4
    month = (5 * days + 2) // 153
    return year + month // 10, (month + 2) % 12 + 1, days - (153 * month + 2) // 5 + 1


class WikibaseTriples:
    """In a file that no Wikibase wrote, only Wikidata's own IRIs are taken for entities."""

    def __init__(self, rows: Rows, language: str, is_wikibase: bool) -> None:
        self._rows, self._language, self._is_wikibase = rows, language, is_wikibase
        self._articles = f"https://{wikibase.site_of(language).removesuffix('wiki')}.wikipedia.org/wiki/"

    def _entity(self, iri: str) -> str | None:
        match = _ENTITY(iri)
        return (
            match[2] + (match[3] or "")
            if match and (self._is_wikibase or match[1].endswith("//www.wikidata.org"))
            else None
        )

    def _stage(self, what: str, subject: str, relation: str, value: str, kind: int = Kind.TEXT) -> None:
        self._rows.statements.append((subject, relation, kind, value, NORMAL, None, None, None, LOOSE, f"~{what}"))

    def add(self, subject: NamedNode | BlankNode, relation: str, value: NamedNode | BlankNode | Literal) -> bool:
        """Returns whether the triple was Wikibase's."""
        if isinstance(subject, BlankNode):
            return self._is_wikibase and "/owl#" in relation + value.value
        if (id := self._entity(subject.value)) and "//data." not in subject.value:
            return id[0] == "L" or self._of_entity(id, relation, value)
        if not (self._is_wikibase or "wikidata.org/" in subject.value + value.value) or not _AUXILIARY(subject.value):
            return False
        self._of_node(subject.value, relation, value)
        return True

    def _value(self, value: NamedNode | BlankNode | Literal) -> tuple[str, int]:
        """The text and its kind, or a negative kind that says why there is none."""
        if not isinstance(value, Literal):
            if id := self._entity(value.value):
                return id, Kind.ENTITY
            return "", _UNKNOWN if isinstance(value, BlankNode) or "/genid/" in value.value else _UNSPOKEN
        datatype = value.datatype.value.removeprefix(XSD)
        if value.language or datatype == "string":
            return (value.value, Kind.TEXT) if in_language(value.language, self._language) else ("", _FOREIGN)
        if datatype in ("dateTime", "date", "decimal", "integer"):
            return value.value, Kind.TIME if datatype.startswith("date") else Kind.QUANTITY
        return "", _UNSPOKEN

    def _of_entity(self, id: str, relation: str, value: NamedNode | BlankNode | Literal) -> bool:
        if relation in TERMS and isinstance(value, Literal):
            if in_language(value.language, self._language):
                self._stage("name", id, TERMS[relation] + "@mul" * (value.language == "mul"), value.value)
        elif match := _PROPERTY(relation):
            if match[1] == "direct/":
                self._stage("direct", id, match[2], *self._value(value))
            elif not match[1]:
                self._stage("claim", id, match[2], value.value)
        elif relation == _SAME_AS and (target := self._entity(value.value)):
            self._rows.name(id, redirect=target)
        elif match := _ONTOLOGY(relation):
            if match[1] == "propertyType":
                self._stage("name", id, "type", value.value.rpartition("#")[2])
        else:
            return relation == TYPE and bool(_ONTOLOGY(value.value) or _PROPERTY(value.value))
        return True

    def _of_node(self, node: str, relation: str, value: NamedNode | BlankNode | Literal) -> None:
        if match := _PROPERTY(relation):
            if match[1] == "statement/":
                self._stage("value", node, "main", *self._value(value))
            elif match[1] == "statement/value/":
                self._stage("node", node, "main", value.value)
            elif match[1] == "qualifier/value/" and match[2] in _QUALIFIERS:
                self._stage("node", node, match[2], value.value)
        elif match := _ONTOLOGY(relation):
            if match[1] == "rank":
                self._stage("rank", node, "", value.value.rpartition("#")[2])
            elif match[1] in _NODE_FIELDS:
                is_raw = (
                    match[1] == "timeValue" and isinstance(value, Literal) and value.datatype.value == f"{XSD}string"
                )
                self._stage("field", node, match[1], _RAW * is_raw + value.value)
        elif relation == "http://schema.org/version" and value.value.isdecimal():
            self._stage("name", node.rpartition("/")[2], "version", value.value[:15])
        elif (
            relation == "http://schema.org/about" and (id := self._entity(value.value)) and not node.endswith(f"/{id}")
        ):
            title = (
                unquote(node.removeprefix(self._articles)).replace("_", " ") if node.startswith(self._articles) else ""
            )
            self._stage("name", id, "sitelink", title)


def _pivot(value: str, relations: tuple[str, ...]) -> str:
    return ", ".join(f"min({value}) FILTER (relation = '{name}') AS {name}" for name in relations)


_JOINED = f"""
    WITH nodes AS (
        SELECT subject AS node, {_pivot("value", _NODE_FIELDS)} FROM statements WHERE source = '~field' GROUP BY subject
    ), details AS (
        SELECT subject AS statement, {_pivot(f"concat_ws('|', {', '.join(_NODE_FIELDS)})", ("main", *_QUALIFIERS))}
        FROM statements JOIN nodes ON node = value WHERE source = '~node' GROUP BY subject
    ), claims AS (FROM statements WHERE source = '~claim'), facts AS (
        SELECT c.subject, 'full' AS what, c.relation, coalesce(v.kind, {_UNKNOWN}) AS kind, v.value, r.value AS rank,
            details.* EXCLUDE statement
        FROM claims c LEFT JOIN (FROM statements WHERE source = '~value') v ON v.subject = c.value
        LEFT JOIN (FROM statements WHERE source = '~rank') r ON r.subject = c.value
        LEFT JOIN details ON statement = c.value
        UNION ALL BY NAME SELECT subject, 'truthy' AS what, relation, kind, value
        FROM statements ANTI JOIN claims USING (subject, relation) WHERE source = '~direct'
    ), unspoken AS (
        SELECT subject FROM statements WHERE source = '~name' AND relation = 'type' AND value NOT IN {_SPOKEN}
    )
    SELECT * REPLACE (if(relation IN (FROM unspoken), {_UNSPOKEN}, kind) AS kind) FROM facts
    UNION ALL BY NAME SELECT subject, 'name' AS what, relation, value
    FROM statements WHERE source = '~name'
    ORDER BY subject"""


def finish(batches: Iterable[Batch], db: "duckdb.DuckDBPyConnection") -> Iterator[Batch]:
    for batch in batches:
        batch.statements = batch.statements.filter(pc.field("source") == TRIPLES)
        yield batch
    reader = db.sql(_JOINED).to_arrow_reader(BATCH_ROWS)
    joined = (row for batch in reader for row in zip(*(column.to_pylist() for column in batch.columns), strict=True))
    rows = Rows(TRIPLES)
    for id, group in groupby(joined, itemgetter(0)):
        _add_entity(rows, id, list(group))
        if len(rows) >= BATCH_ROWS:
            yield rows.take()
    yield rows.take()


def _add_entity(rows: Rows, id: str, group: list[tuple[Any, ...]]) -> None:
    """An entity with a version is a whole record. Without one it is a stub or an extract, which only adds."""
    said: dict[str, list[str]] = {}
    for _, _, field, _, value, *_ in (row for row in group if row[1] == "name"):
        said.setdefault(field, []).append(value)
    if not re.fullmatch(WIKIDATA_ID, id):
        rows.skipped[wikibase.NO_ITEM] += 1
        return
    fields = ("label", "label@mul", "alias", "alias@mul")
    names = list(dict.fromkeys(name for field in fields for name in sorted(said.get(field, ()))))
    label = names.pop(0) if said.keys() & fields[:2] else None
    version = wikibase.record_version(max(map(int, said.get("version", "0"))), all(row[1] != "full" for row in group))
    rows.source = WIKIDATA if version else TRIPLES
    links = said.get("sitelink", [])
    description, title = (max(texts, default="") or None for texts in (said.get("description", []), links))
    record = rows.name(
        id, label, description, names, title, len(links), is_relation=id[0] == "P", version=version, whole=bool(version)
    )
    for _, _, relation, kind, value, rank, details, *times in (row for row in group if row[1] != "name"):
        if rank == "DeprecatedRank" or kind < 0:
            rows.skipped[wikibase.DEPRECATED if rank == "DeprecatedRank" else _REASONS[kind]] += 1
            continue
        if details and "|" in details:
            kind, value = Kind.TIME, _time(details)
        elif kind == Kind.TIME:
            value = _truthy_time(value)
        elif kind == Kind.QUANTITY:
            value = quantity_of(value, wikibase.unit_of(details or ""))
        if value:
            when = (str(time) if each and (time := _time(each)) else None for each in times)
            rank = PREFERRED if rank == "PreferredRank" else NORMAL
            rows.statements.append((id, relation, kind, str(value), rank, *when, record, rows.source))
        else:
            rows.skipped[wikibase.UNREADABLE] += 1


def _time(details: str) -> Time | None:
    stamp, precision, *_ = *details.split("|"), ""
    return rdf_time(stamp, int(precision) if precision.isdecimal() else DAY, details.endswith(wikibase.JULIAN))


def _truthy_time(stamp: str) -> Time | None:
    """The truthy form writes a year as its 1 January, and a month as its first day. The coarser reading is safe."""
    return rdf_time(stamp, YEAR if "-01-01T" in stamp else MONTH if "-01T" in stamp else DAY)
