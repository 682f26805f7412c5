"""Wikibase's entities in JSON, as the dumps and the API give them, and its values, which its RDF shares."""

import re
from decimal import Decimal, InvalidOperation
from functools import cache
from typing import Any

import msgspec
from msgspec import Raw, Struct

from kgtoolkit.kg.readers.batch import Reading, Rows
from kgtoolkit.kg.store import NORMAL, PREFERRED
from kgtoolkit.kg.values import DAY, MONTH, YEAR, Kind, Quantity, Time

START, END, AT = "P580", "P582", "P585"
JULIAN = "Q1985786"
MAX_DIGITS = 400

DEPRECATED = "deprecated statements"
NO_ITEM = "lexemes and other entities that are no item or property"
NO_VALUE = "statements of no value or an unknown one"
UNSPOKEN = "identifiers, media, links and coordinates"
FOREIGN = "texts in other languages"
UNREADABLE = "dates and numbers that cannot be read"

_ENTITY, _TEXT, _TIME, _QUANTITY = map(int, Kind)
_RANKS = {"normal": NORMAL, "preferred": PREFERRED}
_STAMP = re.compile(r"([+-]?\d{1,16})(?:-(\d\d)(?:-(\d\d))?)?(?:[TZ+ ].*|-\d\d:\d\d)?")


def time_of(stamp: str, precision: int = DAY, julian: bool = False) -> Time | None:
    """Reads `+1941-05-24T00:00:00Z`. A month or day that is 00 or absent lowers the precision."""
    if not (match := _STAMP.fullmatch(stamp)):
        return None
    year, month, day = (int(part or 0) for part in match.groups())
    if month > 12 or day > 31:
        return None
    precision = max(0, min(precision, DAY if month and day else MONTH if month else YEAR))
    return Time(year, month * (precision >= MONTH), day * (precision == DAY), precision, julian and precision == DAY)


def quantity_of(amount: str, unit: str = "") -> Quantity | None:
    try:
        number = Decimal(amount)
    except InvalidOperation:
        return None
    return Quantity(number, unit) if number.is_finite() and abs(number.adjusted()) < MAX_DIGITS else None


def unit_of(iri: str) -> str:
    unit = iri.rpartition("/")[2]
    return "" if unit in ("1", "Q199") else unit


def record_version(revision: int, truthy: bool = False) -> int:
    """Orders an entity's records. Of two forms of one revision, the truthy one, which says less, is the older."""
    return revision and revision * 2 + (not truthy)


def site_of(language: str) -> str:
    """The Wikipedia of a language, as sitelinks name it."""
    return {"nb": "no"}.get(language, language.split("-")[0]) + "wiki"


class _Value(Struct, gc=False, rename={"number": "numeric-id", "entity_type": "entity-type"}):
    id: str = ""
    number: int = 0
    entity_type: str = "item"
    time: str = ""
    precision: int | float | None = DAY  # coordinates have one too
    calendarmodel: str = ""
    amount: str = ""
    unit: str = ""
    text: str = ""
    language: str = ""


class _DataValue(Struct, gc=False):
    value: _Value | str | None = None


class _Snak(Struct, gc=False):
    datavalue: _DataValue | None = None
    datatype: str | None = None


class _Qualifiers(Struct, gc=False, rename={"start": START, "end": END, "at": AT}):
    start: tuple[_Snak, ...] = ()
    end: tuple[_Snak, ...] = ()
    at: tuple[_Snak, ...] = ()


# PHP writes an empty map as [], so each map may be a list.
class _Statement(Struct, gc=False):
    mainsnak: _Snak
    rank: str = "normal"
    qualifiers: _Qualifiers | list[None] | None = None


class _Term(Struct, gc=False):
    value: str = ""


class _Sitelink(Struct, gc=False):
    title: str


class _Redirect(Struct, rename={"old": "from"}):
    old: str


@cache
def entity_type(language: str) -> Any:
    """Decodes one language and `mul`, and skips the others unread."""

    def terms(term: Any) -> Any:
        fields = [("own", term | None, None), ("mul", term | None, None)]
        named = msgspec.defstruct("Terms", fields, rename={"own": language}, gc=False)
        return named | list[None] | None

    fields: list[Any] = [
        ("id", str, ""),
        ("type", str, ""),
        ("lastrevid", int, 0),
        ("labels", terms(_Term), None),
        ("descriptions", terms(_Term), None),
        ("aliases", terms(list[_Term]), None),
        ("claims", dict[str, list[_Statement]] | list[None] | None, None),
        ("sitelinks", dict[str, Raw] | list[None] | None, None),
        ("missing", str | bool | None, None),
        ("redirects", _Redirect | None, None),
        ("entities", Raw, Raw()),
    ]
    return msgspec.defstruct("Entity", fields, gc=False)


_sitelink = msgspec.json.Decoder(_Sitelink).decode


def _time(value: _Value) -> str | None:
    time = time_of(value.time, int(DAY if value.precision is None else value.precision), JULIAN in value.calendarmodel)
    return str(time) if time else None


def _qualifier(snaks: tuple[_Snak, ...]) -> str | None:
    value = snaks[0].datavalue.value if snaks and snaks[0].datavalue else None
    return _time(value) if isinstance(value, _Value) else None


def add_entity(rows: Rows, entity: Any, reading: Reading) -> None:
    """Adds a decoded `entity_type`, or each entity of an API reply. Raises ValueError for anything else."""
    if entity.entities:
        decoded = entity_type(reading.language)
        several = msgspec.json.decode(entity.entities, type=dict[str, decoded] | list[decoded])  # type: ignore[valid-type]
        for each in several.values() if isinstance(several, dict) else several:
            add_entity(rows, each, reading)
    elif entity.missing is not None:
        rows.skipped["missing entities"] += 1
    elif not entity.id or not (entity.type or entity.labels is not None or entity.claims is not None):
        raise ValueError("not a Wikidata entity, which has an id and a type, labels or claims")
    elif entity.type not in ("item", "property", ""):
        rows.skipped[NO_ITEM] += 1
    else:
        record = _add_names(rows, entity, reading.language)
        if entity.claims:
            _add_statements(rows, entity, record, reading)


def _add_names(rows: Rows, entity: Any, language: str) -> int:
    labels, descriptions, aliases, links = entity.labels, entity.descriptions, entity.aliases, entity.sitelinks
    names = [term.value for term in (labels.own, labels.mul) if term] if labels else []
    label = names[0] if names else None
    if aliases:
        names += [term.value for terms in (aliases.own, aliases.mul) if terms for term in terms]
    link = links.get(site_of(language)) if links else None
    if entity.redirects:
        rows.name(entity.redirects.old, redirect=entity.id)
    return rows.name(
        entity.id,
        label,
        descriptions.own.value if descriptions and descriptions.own else None,
        [name for name in dict.fromkeys(names) if name != label],
        _sitelink(link).title if link else None,
        len(links or ()),
        is_relation=entity.type == "property",
        version=record_version(entity.lastrevid),
        whole=True,
    )


def _add_statements(rows: Rows, entity: Any, record: int, reading: Reading) -> None:
    subject, source, skipped, append = entity.id, rows.source, rows.skipped, rows.statements.append
    for relation, statements in entity.claims.items():
        for statement in statements:
            snak = statement.mainsnak
            value = snak.datavalue.value if snak.datavalue else None
            text: str | None
            if not (rank := _RANKS.get(statement.rank)):
                skipped[DEPRECATED] += 1
                continue
            if value is None:
                skipped[NO_VALUE] += 1
                continue
            if isinstance(value, str):
                kind, text, reason = _TEXT, value if snak.datatype in ("string", None) else None, UNSPOKEN
            elif value.id or value.number:
                kind, text = _ENTITY, value.id or f"{'P' if value.entity_type == 'property' else 'Q'}{value.number}"
            elif value.time:
                kind, text, reason = _TIME, _time(value), UNREADABLE
            elif value.amount:
                quantity = quantity_of(value.amount, unit_of(value.unit))
                kind, text, reason = _QUANTITY, str(quantity) if quantity else None, UNREADABLE
            elif value.text:
                kind, text, reason = _TEXT, value.text if value.language in (reading.language, "mul") else None, FOREIGN
            else:
                text, reason = None, UNSPOKEN
            if not text:
                skipped[reason] += 1
            elif times := statement.qualifiers:
                start, end, at = _qualifier(times.start), _qualifier(times.end), _qualifier(times.at)
                append((subject, relation, kind, text, rank, start, end, at, record, source))
            else:
                append((subject, relation, kind, text, rank, None, None, None, record, source))
