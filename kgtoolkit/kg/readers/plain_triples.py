"""Columns of subjects, relations and objects, as ids or as names, made into facts."""

import re
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kgtoolkit.errors import InputError
from kgtoolkit.kg.readers.batch import LOOSE, STATEMENTS, WIKIDATA_IRI, Batch, Rows, name_in, readable
from kgtoolkit.kg.readers.cells import MAYBE_VALUE, Ambiguous, Spelling, are_day_numbers, names_a_value, takes_years
from kgtoolkit.kg.store import NORMAL
from kgtoolkit.kg.stores.manifest import TRIPLES
from kgtoolkit.kg.values import Kind, Time
from kgtoolkit.kg.vocabulary import WIKIDATA_ID, Vocabulary

TERMS = {
    **dict.fromkeys(("label", "name", "pref label"), "label"),
    **dict.fromkeys(("alias", "aliases", "alt label", "also known as", "synonym"), "alias"),
    **dict.fromkeys(("description", "comment"), "description"),
}
"""Relations that give a name rather than a fact."""
TRIPLE = ("subject", "relation", "object")
QUALIFIERS = ("start", "end", "at")
TEXT_RELATIONS = tuple(name.lower() for name in Vocabulary().demonym)
_WIKIDATA_ID = f"^{WIKIDATA_ID}$"


def as_ids(column: pa.Array) -> pa.Array:
    """Wikidata's IRIs become its ids, and other IRIs lose their angle brackets."""
    column = pc.replace_substring(column, "\N{NO-BREAK SPACE}", " ")
    if not pc.any(pc.match_substring(column, "://")).as_py():
        return column
    column = pc.replace_substring_regex(column, r"^<(\w+://[^ ]*)>$", r"\1")
    return pc.replace_substring_regex(column, f"^{WIKIDATA_IRI}$", r"\1")


@dataclass(frozen=True)
class _Relation:
    takes_values: bool = False
    takes_years: bool = False


class PlainTriples:
    """Reads one table, batch by batch. The first batch that has a relation settles what its objects are."""

    def __init__(self, name: str, separator: str) -> None:
        self._name, self._spelling = name, Spelling(separator)
        self._relations: dict[str, _Relation] = {}
        self._first_spellings: dict[str, str] = {}

    def ids(self, table: pa.RecordBatch) -> tuple[pa.Array, pa.Array, pa.Array]:
        """Subjects, relations and objects. A relation in another letter case is spelt as it first was."""
        for column in TRIPLE:
            if (row := pc.index(table[column], "").as_py()) >= 0:
                raise InputError(f"{self._name}, line {table['line'][row]}: the {column} is missing")
        relations = as_ids(table["relation"]).dictionary_encode()
        spelt = [self._first_spellings.setdefault(each.lower(), each) for each in relations.dictionary.to_pylist()]
        return as_ids(table["subject"]), pa.array(spelt, pa.string()).take(relations.indices), as_ids(table["object"])

    def batch(self, table: pa.RecordBatch, rows: Rows) -> Batch:
        """`table` has the `TRIPLE` columns, "line" and perhaps `QUALIFIERS`; `rows` has names to go with them."""
        for column, ids in zip(TRIPLE, self.ids(table), strict=True):
            table = table.set_column(table.schema.get_field_index(column), column, ids)
        names = {relation: readable(relation) for relation in table["relation"].unique().to_pylist()}
        terms = self._under(table, [relation for relation, name in names.items() if name in TERMS])
        for id, relation, text in zip(*(table[each].filter(terms).to_pylist() for each in TRIPLE), strict=True):
            rows.term(id, TERMS[names[relation]], text)
            rows.guess(id, None if re.match(_WIKIDATA_ID, id) else name_in(id))
        table = table.filter(pc.invert(terms))
        kinds, values = self._values(table)
        kinds[np.asarray(self._under(table, [each for each, name in names.items() if name in TEXT_RELATIONS]))] = (
            Kind.TEXT
        )
        properties = [relation for relation in names if re.fullmatch(r"P\d+", relation)]
        for relation, name in names.items():
            if relation not in properties and name not in TERMS:
                rows.guess(relation, relation if " " in relation else name, is_relation=True)
        # Beside a Wikidata property, Q7 is an id; elsewhere it may be a car.
        by_property = self._under(table, properties)
        for column, entities in ((table["subject"], True), (values, pa.array(kinds == Kind.ENTITY))):
            opaque = pc.and_(by_property, pc.match_substring_regex(column, _WIKIDATA_ID))
            for id in column.filter(pc.and_not(entities, opaque)).unique().to_pylist():
                rows.guess(id, name_in(id))
        batch = rows.take()
        rank, record, source = (pa.repeat(each, len(table)) for each in (NORMAL, LOOSE, TRIPLES))
        times = [self._times(table, column) for column in QUALIFIERS]
        columns = [table["subject"], table["relation"], kinds, values, rank, *times, record, source]
        batch.statements = pa.table(columns, STATEMENTS.names).cast(STATEMENTS)
        return batch

    @staticmethod
    def _under(table: pa.RecordBatch, relations: list[str]) -> pa.Array:
        return pc.is_in(table["relation"], pa.array(relations, pa.string()))

    def _values(self, table: pa.RecordBatch) -> tuple[np.ndarray, pa.Array]:
        maybe = table.filter(pc.match_substring_regex(table["object"], MAYBE_VALUE))
        self._spelling.learn(maybe["object"].unique().to_pylist())
        self._settle(table, maybe)
        valued = self._under(table, [name for name, relation in self._relations.items() if relation.takes_values])
        read: dict[tuple[str, bool], tuple[Kind, str]] = {}
        found = []
        for relation, cell, line in zip(
            *(table[c].filter(valued).to_pylist() for c in ("relation", "object", "line")), strict=True
        ):
            if (key := (cell, self._relations[relation].takes_years)) not in read:
                read[key] = self._value(*key, line)
            found.append(read[key])
        kinds = np.zeros(len(table), np.int8)
        kinds[np.asarray(valued)] = [kind for kind, _ in found]
        return kinds, pc.replace_with_mask(table["object"], valued, pa.array([text for _, text in found], pa.string()))

    def _value(self, cell: str, years: bool, line: int) -> tuple[Kind, str]:
        try:
            value = self._spelling.value(cell, years)
        except Ambiguous as error:
            raise InputError(f"{self._name}, line {line}: {error}") from None
        if value is None:
            return (Kind.ENTITY if re.match(_WIKIDATA_ID, cell) else Kind.TEXT), cell
        return Kind.TIME if isinstance(value, Time) else Kind.QUANTITY, str(value)

    def _is_value(self, cell: str) -> bool:
        try:
            return self._spelling.value(cell, years=False) is not None
        except Ambiguous:
            return True

    def _settle(self, table: pa.RecordBatch, maybe: pa.RecordBatch) -> None:
        """A relation takes values if most of its objects read as such, unless they are numbered entities."""
        counts = {row["values"]: row["counts"] for row in table["relation"].value_counts().to_pylist()}
        maybe = maybe.filter(self._under(maybe, [each for each in counts if each not in self._relations]))
        cells: defaultdict[str, list[str]] = defaultdict(list)
        for relation, cell in zip(maybe["relation"].to_pylist(), maybe["object"].to_pylist(), strict=True):
            if self._is_value(cell):
                cells[relation].append(cell)
        subjects = set(table["subject"].unique().to_pylist()) if cells else set()
        numbered = sum(map(str.isdigit, subjects)) > len(subjects) / 2
        for relation in counts.keys() - self._relations.keys():
            values = cells[relation]
            entities = 2 * sum(cell in subjects for cell in values) > len(values) or (
                numbered and all(map(str.isdigit, values))
            )
            takes_values = 2 * len(values) >= counts[relation] and (names_a_value(relation) or not entities)
            if takes_values and are_day_numbers(relation, values):
                line = table["line"][pc.index(table["relation"], relation).as_py()]
                cause = f"{values[0]!r} under {relation!r} looks like a spreadsheet's number for a day"
                raise InputError(f"{self._name}, line {line}: {cause}; write dates as 2019-05-24")
            self._relations[relation] = _Relation(takes_values, takes_values and takes_years(relation, values))

    def _times(self, table: pa.RecordBatch, column: str) -> pa.Array:
        if column not in table.schema.names:
            return pa.nulls(len(table), pa.string())
        self._spelling.learn(cells := table[column].to_pylist())
        times = []
        for cell, line in zip(cells, table["line"].to_pylist(), strict=True):
            kind, text = self._value(cell, True, line) if cell else (Kind.TIME, None)
            if kind != Kind.TIME:
                raise InputError(f"{self._name}, line {line}: {cell!r} under {column!r} is not a date")
            times.append(text)
        return pa.array(times, pa.string())
