"""Turns a user's edits, in ids or names, into rows to add and removals that outlast every ingest."""

import re
from collections.abc import Sequence

from msgspec import Struct

from kgtoolkit.errors import InputError
from kgtoolkit.kg.lookup import Fact, NotFound, as_id, described, labels, resolve
from kgtoolkit.kg.readers.batch import Batch, Rows, name_in, readable
from kgtoolkit.kg.readers.cells import Ambiguous, Spelling, names_a_value, takes_years
from kgtoolkit.kg.readers.plain_triples import TERMS, TEXT_RELATIONS
from kgtoolkit.kg.stores.manifest import EDIT, Triple
from kgtoolkit.kg.stores.stored import StoredGraph
from kgtoolkit.kg.values import Kind, Time
from kgtoolkit.kg.vocabulary import WIKIDATA_ID

Edit = tuple[str, str, str]


class Edited(Struct, frozen=True):
    """What an edit did, in ids."""

    added: list[Edit]
    removed: list[Edit]
    created: list[str]
    """The entities and relations that the graph did not have."""


class Plan:
    def __init__(self, store: StoredGraph, add: Sequence[Edit], remove: Sequence[Edit]) -> None:
        self._store, self._rows = store, Rows(EDIT)
        self._created: list[str] = []
        self._removed = [triple for each in remove for triple in self._removal(*_checked(each))]
        self._added = [self._addition(*_checked(each)) for each in add]
        added, removed = ([(t.subject, t.relation, t.value) for t in each] for each in (self._added, self._removed))
        self.edited = Edited(added, list(dict.fromkeys(removed)), self._created)

    def rows(self) -> tuple[Batch, list[Triple]]:
        """What to add, and all the removals that then stand."""
        earlier = self._store.manifest.removed
        ids = sorted({id for triple in earlier for id in (triple.subject, triple.value)})
        keys = self._store.keys(ids).tolist()
        names = labels(self._store, keys)
        now = {id: names[key][0] if key >= 0 else id for id, key in zip(ids, keys, strict=True)}
        followed = [
            Triple(now[t.subject], t.relation, t.kind, now[t.value] if t.kind == Kind.ENTITY else t.value)
            for t in earlier
        ]
        return self._rows.take(), [each for each in dict.fromkeys(followed + self._removed) if each not in self._added]

    def _find(self, name: str, relation: bool | None) -> tuple[int, str, str]:
        key = resolve(self._store, name, relation)
        return key, *labels(self._store, [key])[key]

    def _find_or_create(self, name: str, relation: bool | None) -> tuple[int, str, str]:
        try:
            return self._find(name, relation)
        except NotFound:
            id, label = as_id(name), readable(name) if relation else name_in(name) or name
            self._rows.guess(id, None if re.fullmatch(WIKIDATA_ID, id) else label)
            self._created += [id] * (id not in self._created)
            return -1, id, label

    def _facts(self, subject: int, relation: int) -> list[Fact]:
        return described(
            self._store, [r for r in self._store.facts([subject]).to_pylist() if r["relation"] == relation]
        )

    def _removal(self, subject: str, relation: str, value: str) -> list[Triple]:
        (key, _, name), (relation_key, _, label) = self._find(subject, None), self._find(relation, True)
        facts = self._facts(key, relation_key)
        spellings = {value, as_id(value), *(str(_read(value, years) or value) for years in (True, False))}
        found = [fact for fact in facts if fact.value in spellings]
        if not found and any(fact.kind == "entity" for fact in facts):
            keys = [*self._store.named(value), *self._store.keys([as_id(value)])]
            ids = {id for id, _ in labels(self._store, keys).values()}
            found = [fact for fact in facts if fact.kind == "entity" and fact.value in ids]
        found = found or [fact for fact in facts if fact.value_label == value]
        if len({fact.value for fact in found}) != 1:
            held = ", ".join(
                f"{f.value_label} ({f.value})" if f.value != f.value_label else f.value for f in found or facts
            )
            cause = "names several values" if found else "is not a value"
            raise InputError(f"{value!r} {cause} of {name}'s {label}; the graph has {held or 'none'}")
        return [Triple(fact.subject, fact.relation, int(Kind[fact.kind.upper()]), fact.value) for fact in found]

    def _addition(self, subject: str, relation: str, value: str) -> Triple:
        key, id, _ = self._find_or_create(subject, None)
        if readable(relation) in TERMS:
            self._rows.term(id, TERMS[readable(relation)], value)
            return Triple(id, relation, int(Kind.TEXT), value)
        relation_key, relation_id, label = self._find_or_create(relation, True)
        kind, text = self._value(value, label, {Kind[fact.kind.upper()] for fact in self._facts(key, relation_key)})
        self._rows.fact(id, relation_id, kind, text)
        return Triple(id, relation_id, int(kind), text)

    def _value(self, value: str, relation: str, kinds: set[Kind]) -> tuple[Kind, str]:
        """`kinds` are those of the values that the subject already has for the relation."""
        if kinds == {Kind.TEXT} or relation.lower() in TEXT_RELATIONS:
            return Kind.TEXT, value
        read = _read(value, Kind.TIME in kinds if kinds else takes_years(relation, [value]))
        is_literal = bool(kinds - {Kind.ENTITY}) if kinds else names_a_value(relation)
        if read and (is_literal or not (kinds or len(self._store.named(value)) or self._store.keys([value])[0] >= 0)):
            return Kind.TIME if isinstance(read, Time) else Kind.QUANTITY, str(read)
        if kinds and Kind.ENTITY not in kinds:
            raise InputError(f"{relation} takes a date such as 1941-05-24 or a number, and got {value!r}")
        return Kind.ENTITY, self._find_or_create(value, None)[1]


def _checked(edit: Edit) -> list[str]:
    parts = [] if isinstance(edit, str) else [str(part).strip() for part in edit]
    if len(parts) != 3 or not all(part and part == part.encode(errors="replace").decode() for part in parts):
        raise InputError(f"an edit is a subject, a relation and a value, and got {edit!r}")
    return parts


def _read(value: str, years: bool) -> object:
    try:
        return Spelling().value(value, years)
    except Ambiguous as error:
        raise InputError(str(error)) from None
