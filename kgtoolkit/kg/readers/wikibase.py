"""Wikibase's entities in JSON, as the dumps and the API give them."""

from functools import cache, lru_cache
from itertools import chain
from operator import attrgetter
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Meta, Raw, Struct
from numpy.typing import NDArray

from kgtoolkit.kg.arrays import from_numpy, scattered, to_numpy
from kgtoolkit.kg.readers.batch import STATEMENTS, Batch, Rows
from kgtoolkit.kg.store import NORMAL, PREFERRED
from kgtoolkit.kg.stores.manifest import WIKIDATA
from kgtoolkit.kg.values import DAY, Kind, quantity_of, time_of

START, END, AT = "P580", "P582", "P585"
JULIAN = "Q1985786"
MORE_SITELINKS = "sitelinks cut out"
"""The key under which an abridged entity counts those that it no longer lists."""

DEPRECATED = "deprecated statements"
MISSING = "missing entities"
NO_ITEM = "lexemes and other entities that are no item or property"
NO_VALUE = "statements of no value or an unknown one"
UNSPOKEN = "identifiers, media, links and coordinates"
FOREIGN = "texts in other languages"
UNREADABLE = "dates and numbers that cannot be read"

# A statement is noted as the number of the item that is its value, the kind of its text, or why it is left out.
_ENTITY, _TEXT, _TIME, _QUANTITY = (-kind for kind in Kind)
_REASONS = DEPRECATED, NO_VALUE, UNSPOKEN, FOREIGN, UNREADABLE
_DEPRECATED, _NO_VALUE, _UNSPOKEN, _FOREIGN, _UNREADABLE = (-len(Kind) - n for n in range(len(_REASONS)))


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
    number: Annotated[int, Meta(ge=0, lt=10**18)] = 0
    entity_type: str = "item"
    time: str = ""
    precision: int | float | None = DAY  # coordinates have one too
    calendarmodel: str = ""
    amount: str = ""
    unit: str = ""
    text: str = ""
    language: str = ""


class _DataValue(Struct, gc=False, frozen=True):
    value: _Value | str | None = None


class _Snak(Struct, gc=False):
    datavalue: _DataValue = _DataValue()
    datatype: str | None = None


class _Qualifiers(Struct, gc=False, rename={"start": START, "end": END, "at": AT}):
    start: tuple[_Snak, ...] = ()
    end: tuple[_Snak, ...] = ()
    at: tuple[_Snak, ...] = ()


# PHP writes an empty map as [], so each map may be a list.
class _Statement(Struct, gc=False):
    mainsnak: _Snak
    rank: Literal["normal", "preferred", "deprecated"] = "normal"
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
        ("more_sitelinks", int, 0),
        ("missing", str | bool | None, None),
        ("redirects", _Redirect | None, None),
        ("entities", Raw, Raw()),
    ]
    return msgspec.defstruct("Entity", fields, rename={"more_sitelinks": MORE_SITELINKS}, gc=False)


_value_of = attrgetter("value")
_sitelink = msgspec.json.Decoder(_Sitelink).decode


@lru_cache(maxsize=1 << 16)
def _time(stamp: str, precision: float | None, calendar: str) -> str | None:
    time = time_of(stamp, int(DAY if precision is None else precision), JULIAN in calendar)
    return str(time) if time else None


def _qualifier(snaks: tuple[_Snak, ...]) -> str | None:
    value = snaks[0].datavalue.value
    return _time(value.time, value.precision, value.calendarmodel) if type(value) is _Value else None


def _quantity(amount: str, unit: str) -> str | None:
    if unit == "1" and (digits := amount[1:]).isdecimal() and amount[0] == "+" and "1" <= digits[0] <= "9":
        return digits  # most are plain counts
    quantity = quantity_of(amount, unit_of(unit))
    return str(quantity) if quantity else None


class Entities:
    """Collects decoded entities into a batch. Only what differs from one statement to the next is kept for each."""

    def __init__(self, language: str) -> None:
        self.rows, self._language = Rows(WIKIDATA), language
        self._site = site_of(language)
        self._subjects: list[str | None] = []
        self._records: list[int] = []
        self._subject_sizes: list[int] = []  # how many relations each subject has
        self._relations: list[str] = []
        self._relation_sizes: list[int] = []  # how many statements each of those has
        self._items: list[int] = []  # one for each statement
        self._texts: list[str] = []
        self._preferred: list[int] = []
        self._times: tuple[dict[int, str | None], ...] = ({}, {}, {})  # start, end and at, by row

    def add(self, entity: Any) -> None:
        """Adds an `entity_type`, or each entity of an API reply. Raises ValueError for anything else."""
        if entity.entities:
            decoded = entity_type(self._language)
            several = msgspec.json.decode(entity.entities, type=dict[str, decoded] | list[decoded])  # type: ignore[valid-type]
            for each in several.values() if isinstance(several, dict) else several:
                self.add(each)
        elif entity.missing is not None:
            self.rows.skipped[MISSING] += 1
        elif not entity.id or not (entity.type or entity.labels is not None or entity.claims is not None):
            raise ValueError("not a Wikidata entity, which has an id and a type, labels or claims")
        elif entity.type not in ("item", "property", ""):
            self.rows.skipped[NO_ITEM] += 1
        else:
            self._records.append(self._add_names(entity))
            self._subjects.append(entity.id)
            self._add_statements(entity.claims or {})

    def _add_names(self, entity: Any) -> int:
        labels, descriptions, aliases = entity.labels, entity.descriptions, entity.aliases
        names = []
        if labels and labels.own:
            names.append(labels.own.value)
        if labels and labels.mul:
            names.append(labels.mul.value)
        label = names[0] if names else None
        if aliases:
            names += map(_value_of, chain(aliases.own or (), aliases.mul or ()))
        others = dict.fromkeys(names)
        others.pop(label, None)
        links = entity.sitelinks or {}
        if entity.redirects:
            self.rows.name(entity.redirects.old, redirect=entity.id)
        return self.rows.name(
            entity.id,
            label,
            descriptions.own.value if descriptions and descriptions.own else None,
            list(others),
            _sitelink(links[self._site]).title if self._site in links else None,
            len(links) + entity.more_sitelinks,
            is_relation=entity.type == "property",
            version=record_version(entity.lastrevid),
            whole=True,
        )

    def _add_statements(self, claims: dict[str, list[_Statement]]) -> None:
        self._subject_sizes.append(len(claims))
        self._relations += claims
        self._relation_sizes += map(len, claims.values())
        items, texts, (starts, ends, ats) = self._items, self._texts, self._times
        for statement in chain.from_iterable(claims.values()):
            if statement.rank != "normal":
                if statement.rank == "deprecated":
                    items.append(_DEPRECATED)
                    continue
                self._preferred.append(len(items))
            if times := statement.qualifiers:
                if times.start:  # type: ignore[union-attr]
                    starts[len(items)] = _qualifier(times.start)  # type: ignore[union-attr]
                if times.end:  # type: ignore[union-attr]
                    ends[len(items)] = _qualifier(times.end)  # type: ignore[union-attr]
                if times.at:  # type: ignore[union-attr]
                    ats[len(items)] = _qualifier(times.at)  # type: ignore[union-attr]
            value = statement.mainsnak.datavalue.value
            if type(value) is not _Value:
                if type(value) is not str:
                    items.append(_NO_VALUE)
                elif statement.mainsnak.datatype in ("string", None):
                    items.append(_TEXT)
                    texts.append(value)
                else:
                    items.append(_UNSPOKEN)
                continue
            if value.number and value.entity_type == "item":
                items.append(value.number)
                continue
            if value.time:
                code, text = _TIME, _time(value.time, value.precision, value.calendarmodel)
            elif value.amount:
                code, text = _QUANTITY, _quantity(value.amount, value.unit)
            elif value.text:
                code, text = (_TEXT, value.text) if value.language in (self._language, "mul") else (_FOREIGN, None)
            elif value.id or value.number:
                code, text = _ENTITY, value.id or f"{'P' if value.entity_type == 'property' else 'Q'}{value.number}"
            else:
                code, text = _UNSPOKEN, None
            if text is None:
                items.append(code if code <= _DEPRECATED else _UNREADABLE)
            else:
                items.append(code)
                texts.append(text)

    def batch(self) -> Batch:
        size, items = len(self._items), np.fromiter(self._items, np.int64, len(self._items))
        left_out = np.bincount(_DEPRECATED - items[items <= _DEPRECATED]).tolist()
        self.rows.skipped += dict(zip(_REASONS, left_out, strict=False))
        items = items[kept := np.flatnonzero(is_kept := items > _DEPRECATED)]
        is_text = items <= 0
        numbers = from_numpy(items[~is_text]).dictionary_encode()
        ids = pc.binary_replace_slice(numbers.dictionary.cast(pa.string()), 0, 0, "Q")
        values = is_text.cumsum(dtype=np.int32) + (len(ids) - 1)
        values[~is_text] = to_numpy(numbers.indices)
        kinds, ranks = (-items.clip(max=0)).astype(np.int8), np.full(size, NORMAL, np.int8)
        ranks[self._preferred] = PREFERRED
        runs = np.repeat(np.arange(len(self._relations)), np.fromiter(self._relation_sizes, np.int64))[kept]
        subjects = np.repeat(np.arange(len(self._subjects), dtype=np.int32), self._subject_sizes)[runs]
        relations = pa.array(self._relations, pa.string()).dictionary_encode()

        def coded(places: NDArray[np.int32], texts: pa.Array) -> pa.Array:
            return pa.DictionaryArray.from_arrays(from_numpy(places), texts, safe=False)

        def sparse(times: dict[int, str | None]) -> pa.Array:
            stated = np.zeros(size, bool)
            stated[list(times)] = True
            texts = pa.array(list(times.values()), pa.string()).filter(from_numpy(is_kept[stated]))
            return scattered(texts, stated[kept])

        columns = [
            coded(subjects, pa.array(self._subjects, pa.string())),
            coded(to_numpy(relations.indices)[runs], relations.dictionary),
            from_numpy(kinds),
            coded(values, pa.concat_arrays([ids, pa.array(self._texts, pa.string())])),
            from_numpy(ranks[kept]),
            *map(sparse, self._times),
            from_numpy(np.array(self._records, np.int32)[subjects]),
            coded(np.zeros(len(kept), np.int32), pa.array([WIKIDATA])),
        ]
        batch = self.rows.take()
        batch.statements = pa.table(columns, STATEMENTS.names)
        return batch
