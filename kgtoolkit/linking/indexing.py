"""Compiles a graph, or the part of it that has changed, into the arrays of a name index."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kgtoolkit.batching import ahead
from kgtoolkit.kg.arrays import borders, expand, find, from_numpy, from_strings, to_numpy
from kgtoolkit.kg.store import Scannable
from kgtoolkit.kg.vocabulary import Vocabulary
from kgtoolkit.linking.arrays import Array, Table, pair
from kgtoolkit.linking.language import Language, Role
from kgtoolkit.linking.records import ENTITY, LONGEST_NAME, NAME, Kind, Trait, blank, fame, is_fragment
from kgtoolkit.linking.words import (
    ACCENT,
    BRACKET,
    COMMA,
    DIGIT,
    HYPHEN,
    LOWER,
    SPACE,
    UPPER,
    Words,
    short,
    within,
)

FACT_COLUMNS = ["subject", "relation", "object", "literal"]
_KNOWN = 1.0  # the least fame of a thing that goes by a fragment of its name
_EARLY = 2_000_000  # Wikidata's first items are known, however few facts they have here
_STEP = 8192  # entities at a time, so that their characters stay in the processor's cache


_PERSON_TYPES = ["Q5", "human", "person", "Person", "http://schema.org/Person", "http://xmlns.com/foaf/0.1/Person"]
_CALENDAR_TYPES = ["Q47018901", "Q41825", "Q47150325", "Q14795564", "Q3186692", "Q577"]  # months, days and years
_EMPTY = from_strings([""])[0]
_TAILS = np.frombuffer(b".!?+#*)", np.uint8)


class _Texts(NamedTuple):
    keys: Array
    labels: Words
    aliases: Words
    alias_keys: Array
    descriptions: Words
    size: int  # with the relations, which have no names here


def _joined(texts: pa.Array, between: str) -> str:
    as_list = pa.ListArray.from_arrays(from_numpy(np.array([0, len(texts)], np.int32)), texts)
    return pc.binary_join(as_list, from_strings([between])[0])[0].as_py()


def _words(texts: pa.Array) -> Words:
    """Arrow joins the texts, which spares making a string of each. A null has no words."""
    texts = pc.coalesce(texts, _EMPTY)
    return Words([_joined(texts, "\n")] if len(texts) else [], to_numpy(pc.utf8_length(texts)))


def _keep_ends(ends: Array, rows: Array, values: Array) -> None:
    """Keeps the first and the last value that each row is given, over all calls."""
    fresh = np.flatnonzero(ends[0][rows] < 0)[::-1]
    ends[0][rows[fresh]], ends[1][rows] = values[fresh], values


class Compiler:
    """Feed it the facts, then the entities. `keys` are the sorted keys of a part, or None for the whole graph."""

    def __init__(self, store: Scannable, vocabulary: Vocabulary, language: Language, keys: Array | None = None) -> None:
        def known(ids: Sequence[str]) -> Array:
            found = store.keys(list(ids))
            return found[found >= 0]

        self.language, self.keys = language, keys
        self.entities = blank(store.size() if keys is None else len(keys))
        self.personal_relations = np.zeros(0, np.int64)
        self._type_relations, self._demonym_relations = known(vocabulary.type), known(vocabulary.demonym)
        self._person_types, self._calendar_types = known(_PERSON_TYPES), known(_CALENDAR_TYPES)
        self._edges = np.zeros(0, np.int64)
        self._known_names, ids = language.known_names()
        self._known_keys = store.keys(ids)
        self._hashes, self._names = [np.zeros(0, np.uint64)], [np.zeros(0, NAME)]
        self._ids: list[Array] = [np.zeros(0, np.uint8)]
        self._id_sizes = np.zeros(len(self.entities) + 1, np.int64)
        self._reach = np.zeros(1 << max(12, len(self.entities).bit_length() + 2), np.uint8)
        self._tables: dict[str, list[Table]] = {
            "cases": [],
            "name_words": [],
            "forenames": [],
            "surnames": [],
            "qualifiers": [],
        }
        self._demonyms: list[tuple[int, str]] = []

    def _rows(self, keys: Array) -> Array:
        return keys if self.keys is None else find(self.keys, keys)

    def _mark(self, keys: Array, trait: Trait) -> None:
        rows = self._rows(keys)
        self.entities["traits"][rows[rows >= 0]] |= trait.value

    def add_facts(self, batches: Iterable[pa.RecordBatch]) -> None:
        nothing = np.zeros(0, np.int64)
        edges, typings, uses = [nothing], [nothing], [nothing]
        facts = np.zeros(len(self.entities), np.int64)
        own, held = np.full((2, 2, len(self.entities)), -1)
        for batch in batches:
            subjects, relations, objects = (to_numpy(batch[column]) for column in FACT_COLUMNS[:3])
            np.add.at(facts, self._rows(subjects), 1)
            linked = objects >= 0
            edges.append(pair(subjects[linked], objects[linked]))
            typings.append(edges[-1][np.isin(relations[linked], self._type_relations)])
            runs = borders(subjects, relations)
            uses.append(pair(relations[runs], subjects[runs]))
            _keep_ends(own, self._rows(subjects[runs]), relations[runs])
            if self.keys is None:
                _keep_ends(held, objects[linked], pair(relations, subjects)[linked])
            if len(rows := np.flatnonzero(np.isin(relations, self._demonym_relations) & ~linked)):
                demonyms = batch["literal"].take(from_numpy(rows)).to_pylist()
                self._demonyms += zip(subjects[rows].tolist(), demonyms, strict=True)
        self.entities["facts"] = np.minimum(facts, 0xFFFF)
        self.entities["relations"] = own.T
        if self.keys is None:
            self.entities["roles"], self.entities["holders"] = held.T >> 32, held.T.astype(np.int32)
        del own, held
        self._edges = np.concatenate(edges)
        edges.clear()
        self._edges.sort()
        self._edges = self._edges[borders(self._edges)]
        counts = np.zeros(len(self.entities) + 1, np.int64)  # the last is for those outside a part
        np.add.at(counts, self._rows(self._edges.astype(np.int32)), 1)
        self.entities["uses"] = np.maximum(self.entities["uses"], counts[:-1])
        self._mark(np.array([key for key, _ in self._demonyms], np.int64), Trait.NATION)
        self._add_types(np.concatenate(typings))
        self._find_people(uses)

    def _add_types(self, typings: Array) -> None:
        subjects, types = typings >> 32, typings & 0xFFFFFFFF
        order = Table.of_counts(types)[types].argsort(kind="stable")
        self.entities["type"][self._rows(subjects[order])] = types[order]
        self._mark(types, Trait.CLASS)
        self._mark(subjects[np.isin(types, self._person_types)], Trait.PERSON)
        self._mark(subjects[np.isin(types, self._calendar_types)], Trait.CALENDAR)

    def _find_people(self, uses: list[Array]) -> None:
        """An entity with no type is a person if it has a relation that hardly any but people have."""
        typed, people = self.entities["type"] >= 0, self.entities["traits"] & Trait.PERSON > 0
        if self.keys is None:
            counts = np.zeros((2, len(self.entities)), np.int64)
            for part in uses:
                for row, among in zip(counts, (typed, people), strict=True):
                    np.add.at(row, (part >> 32)[among[part & 0xFFFFFFFF]], 1)
            self.personal_relations = np.flatnonzero(counts[1] > 0.9 * counts[0] + 1)
        for part in uses:
            subjects = part[np.isin(part >> 32, self.personal_relations, kind="table")] & 0xFFFFFFFF
            self._mark(subjects[~typed[self._rows(subjects)]], Trait.PERSON)

    def add_entities(self, batches: Iterable[pa.RecordBatch], advance: Callable[[float], None]) -> None:
        parts = (batch.slice(start, _STEP) for batch in batches for start in range(0, len(batch), _STEP))
        for keys, labels, aliases, alias_keys, descriptions, size in ahead(map(self._read, parts)):
            cores = self._add_labels(labels, keys)
            self._add_spellings(aliases, alias_keys, Kind.ALIAS)
            self._describe(keys, descriptions, labels, cores)
            advance(size)

    def _read(self, batch: pa.RecordBatch) -> _Texts:
        """Notes these entities' ids and counts. It writes to no other entity, so it may run ahead."""
        keys, size = to_numpy(batch["key"]), len(batch)
        self._ids.append(np.frombuffer(_joined(batch["id"], "").encode(), np.uint8))
        self._id_sizes[self._rows(keys) + 1] = to_numpy(pc.binary_length(batch["id"]))
        items = ~to_numpy(batch["is_relation"])
        relations = _words(batch["label"].filter(from_numpy(~items)))
        self._keep_words("label", keys[~items], relations.owners, relations.hashes)
        batch, keys = batch.filter(from_numpy(items)), keys[items]
        rows = self._rows(keys)
        numbered = to_numpy(pc.match_substring_regex(batch["id"], r"^Q\d+$"))
        self._mark(keys[numbered], Trait.WIKIDATA)
        numbers = pc.utf8_slice_codeunits(batch["id"].filter(from_numpy(numbered)), 1).cast(pa.float64())
        self.entities["item"][rows[numbered]] = to_numpy(numbers).clip(1, 0xFFFFFFFF)
        self.entities["sitelinks"][rows] = to_numpy(batch["sitelinks"]).clip(0, 0xFFFF)
        alias_counts = to_numpy(pc.list_value_length(batch["aliases"]))
        self.entities["aliases"][rows] = alias_counts.clip(0, 0xFFFF)

        # An entity of a plain table of triples has no label: its id is its name, for as long as a fact holds it.
        plain = ~to_numpy(pc.match_substring_regex(batch["id"], r"^[QPL]\d+$|://|^_:"))
        plain &= (self.entities["facts"][rows] > 0) | (self.entities["uses"][rows] > 0)
        titles = pc.coalesce(batch["title"], _EMPTY)
        names = pc.if_else(from_numpy(plain), batch["id"], _EMPTY)
        for better in (titles, pc.coalesce(batch["label"], _EMPTY)):
            names = pc.if_else(pc.equal(better, _EMPTY), names, better)
        titled = to_numpy(pc.and_(pc.not_equal(titles, _EMPTY), pc.not_equal(titles, names)))
        aliases = _words(pa.concat_arrays([batch["aliases"].flatten(), titles.filter(from_numpy(titled))]))
        alias_keys = np.append(np.repeat(keys, alias_counts), keys[titled])
        return _Texts(keys, _words(names), aliases, alias_keys, _words(batch["description"]), size)

    def _add_spellings(self, words: Words, keys: Array, kind: Kind) -> Array:
        """Indexes each name, whole and trimmed. Returns where each ends without its qualifier."""
        first, last = words.bounds[:-1], words.bounds[1:]
        self._add_names(words, first, last, keys, kind)
        cuts = np.flatnonzero((words.gaps & (BRACKET | COMMA) > 0) & (words.gaps & SPACE > 0))
        cores = np.minimum(np.append(cuts, len(words))[cuts.searchsorted(first, side="right")], last)
        people = self.entities["traits"][self._rows(keys)] & Trait.PERSON > 0
        comma = words.gaps[cores] & COMMA > 0
        trimmed = (cores < last) & ((kind == Kind.LABEL) | ~comma)
        self._add_names(words, first[trimmed], cores[trimmed], keys[trimmed], Kind.TRIMMED)
        places = (cores < last) & comma & ~people
        self._tables["qualifiers"].append(Table.of_counts(words.span_hashes(cores[places], last[places])))
        led = cores - first > 1
        led[led] = self.language.roles(words.hashes[first[led]]) & Role.ARTICLE > 0
        self._add_names(words, first[led] + 1, cores[led], keys[led], Kind.TRIMMED)
        return cores

    def _add_labels(self, words: Words, keys: Array) -> Array:
        first, cores = words.bounds[:-1], self._add_spellings(words, keys, Kind.LABEL)
        rows, roles = self._rows(keys), self.language.roles(words.hashes)
        capitals = words.flags & UPPER > 0
        self._tables["name_words"].append(Table.of_counts(words.hashes[capitals]))
        cased = within(words.flags & LOWER > 0, first, cores) > 0
        self._mark(keys[cased & (within(capitals, first, cores) == 0)], Trait.COMMON)

        # The head is the last word before any stop word.
        stops = np.flatnonzero(roles & Role.STOP > 0)
        heads = np.minimum(np.append(stops, len(words))[stops.searchsorted(first, side="right")], cores)
        named = cores > first
        self.entities["head"][rows[named]] = short(words.hashes[heads[named] - 1])
        self.entities["initial"][rows[named]] = words.first_letters(first[named])
        if self.language.capitalises_nouns:
            nouns = named & (self.entities["traits"][rows] & Trait.CLASS > 0)
            self._tables["cases"].append(
                Words([words.spelling(h - 1, h).lower() for h in heads[nouns]] * 99).case_counts()
            )

        people, long = self.entities["traits"][rows] & Trait.PERSON > 0, cores - first > 1
        self._add_parts_of_names(words, roles, first[people & long], cores[people & long], keys[people & long])
        things = long & (self.entities["traits"][rows] & (Trait.PERSON | Trait.COMMON) == 0)
        start, end = self._add_clipped(words, roles, first[things], cores[things], keys[things])
        entities = self.entities[rows[things]]
        known = (fame(entities) >= _KNOWN) | ((entities["item"] > 0) & (entities["item"] < _EARLY))
        self._add_fragments(words, roles, start[known], end[known], keys[things][known])
        self._add_initials(words, first[things][known], cores[things][known], keys[things][known])
        owners, places = expand(first, cores)
        self._keep_words("label", keys, owners, words.hashes[places])
        return cores

    def _add_clipped(self, words: Words, roles: Array, first: Array, last: Array, keys: Array) -> tuple[Array, Array]:
        """Indexes each name without its "FC", "Inc" or "River". Returns what is left of each."""
        initials = (
            (words.flags & ~ACCENT == UPPER)
            & (words.ends - words.starts == 1)
            & (words.characters[words.ends] == ord("."))
        )
        spare = initials | (roles & (Role.LEGAL_FORM | Role.GENERIC) > 0)
        founded = (words.flags[last - 1] == DIGIT) & spare[last - 2]  # "Bologna FC 1909"
        start, end = first.copy(), last - founded
        for _ in range(3):
            end -= spare[end - 1] & (end - 1 > start)
            start += (spare[start] | ((start > first) & (roles[start] & Role.CONNECTOR > 0))) & (start + 1 < end)
        teams = np.flatnonzero((roles & Role.TEAM > 0) & (words.flags & UPPER == 0))
        team = np.append(teams, len(words))[teams.searchsorted(start, side="right")]
        long = (team + 2 < last) & np.isin(short(words.hashes[last - 1]), self.language.sorts["team"])
        self._add_names(words, first[long], last[long], keys[long], Kind.CLIPPED, team[long] + 1)  # "national team"
        end = np.minimum(end, team)
        clipped = (end - start < last - first) & ~spare[start] & (words.flags[start] & UPPER > 0)
        self._add_names(words, start[clipped], end[clipped], keys[clipped], Kind.CLIPPED)
        return start, end

    def _add_fragments(self, words: Words, roles: Array, first: Array, last: Array, keys: Array) -> None:
        capital = words.initials & UPPER > 0
        telling = capital & (roles & Role.STOP == 0)
        owners, cuts = expand(first + 1, np.where((last - first <= 6) & telling[first], last, 0))
        spaced = words.gaps[cuts] == SPACE
        opening = spaced & telling[cuts - 1] & (cuts - first[owners] <= 3)
        self._add_names(words, first[owners[opening]], cuts[opening], keys[owners[opening]], Kind.OPENING)
        led = capital[cuts - 1] | (roles[cuts - 1] & Role.CONNECTOR > 0) & (cuts - first[owners] == 2)
        closing = spaced & telling[cuts] & led & (last[owners] - cuts <= 3)
        self._add_names(words, cuts[closing], last[owners[closing]], keys[owners[closing]], Kind.CLOSING)

    def _add_initials(self, words: Words, first: Array, last: Array, keys: Array) -> None:
        capital = (words.initials & UPPER > 0) & (self.language.roles(words.hashes) & Role.ARTICLE == 0)
        counts = within(capital, first, last)
        usable = (counts >= 2) & (counts <= 6) & (self.entities["traits"][self._rows(keys)] & Trait.WORK == 0)
        names = np.zeros(usable.sum(), NAME)
        names["key"], names["kind"], names["flags"], names["capitals"] = keys[usable], Kind.INITIALS, UPPER, 1
        self._names.append(names)
        self._hashes.append(words.initials_hashes(first[usable], last[usable], capital))

    def _add_parts_of_names(self, words: Words, roles: Array, first: Array, last: Array, keys: Array) -> None:
        self._add_names(words, first, first + 1, keys, Kind.FORENAME)
        long = np.flatnonzero(last - first > 2)
        long = long[roles[first[long] + 2] & (Role.CONNECTOR | Role.SUFFIX) > 0]  # "Henry VI of England"
        self._add_names(words, first[long], first[long] + 2, keys[long], Kind.OPENING)
        self._tables["forenames"].append(Table.of_counts(words.hashes[first]))
        last = last - (roles[last - 1] & Role.SUFFIX > 0)
        start = last - 1 - (words.gaps[last - 1] == HYPHEN)
        plain = (start > first) & (roles[start - 1] & (Role.CONNECTOR | Role.ARTICLE) == 0)
        plain &= words.flags[last - 1] & LOWER > 0
        self._add_names(words, start[plain], last[plain], keys[plain], Kind.SURNAME)
        noble = plain & (start - 1 > first) & (roles[start - 1] & Role.PARTICLE > 0)
        self._add_names(words, start[noble] - 1, last[noble], keys[noble], Kind.SURNAME)
        middle = plain & (last - first == 3) & (words.flags[first + 1] & UPPER > 0) & (start == last - 1)
        self._add_names(words, first[middle] + 1, last[middle], keys[middle], Kind.CLOSING)  # "Lloyd George"
        self._add_names(words, first[middle], last[middle], keys[middle], Kind.CLIPPED, first[middle] + 1)
        self._tables["surnames"].append(Table.of_counts(words.hashes[last[plain] - 1]))

    def _add_names(
        self, words: Words, first: Array, last: Array, keys: Array, kind: Kind, cut: Array | None = None
    ) -> None:
        """From `cut` on, only the last word counts."""
        usable = (first < last) & (last - first <= LONGEST_NAME)
        usable &= self.entities["traits"][self._rows(keys)] & Trait.CALENDAR == 0
        first, last = first[usable], last[usable]
        names = np.zeros(len(first), NAME)
        names["key"], names["kind"] = keys[usable], kind
        names["flags"] = words.span_flags(first, last) & 0xFFFF
        capitals, end = words.flags & UPPER > 0, last - 1 if cut is None else cut[usable]
        names["capitals"] = within(capitals, first, end) + capitals[last - 1]
        tails = words.characters[words.ends[last - 1]]
        names["tail"] = np.where(np.isin(tails, _TAILS), tails, 0)
        self._names.append(names)
        self._hashes.append(words.span_hashes(first, last) if cut is None else words.elided_hashes(first, end, last))
        np.maximum.at(self._reach, words.hashes[first] % len(self._reach), (last - first).astype(np.uint8))

    def _describe(self, keys: Array, descriptions: Words, labels: Words, cores: Array) -> None:
        """An entity's descriptors are the words of its label's qualifier, then those of its description."""
        self._tables["cases"].append(descriptions.case_counts())
        described = np.diff(descriptions.bounds) > 0
        self._mark(keys[described], Trait.DESCRIBED)
        for words, starts, has in (
            (descriptions, descriptions.bounds[:-1], described),
            (labels, cores, cores < labels.bounds[1:]),
        ):
            years = (words.flags == DIGIT) & (words.ends - words.starts == 4) & (words.gaps[1:] == SPACE)
            self._mark(keys[has][years[starts[has]]], Trait.WORK)
        qualified, positions = expand(cores, labels.bounds[1:])
        owners = np.append(qualified, descriptions.owners)
        self._keep_words("words", keys, owners, np.append(labels.hashes[positions], descriptions.hashes))

    def _keep_words(self, field: str, keys: Array, owners: Array, hashes: Array) -> None:
        order = np.flatnonzero(self.language.roles(hashes) & Role.STOP == 0)
        order = order[owners[order].argsort(kind="stable")]
        owners, hashes = owners[order], hashes[order]
        places = np.arange(len(owners)) - owners.searchsorted(owners)
        kept = places < ENTITY[field].shape[0]
        self.entities[field][self._rows(keys)[owners[kept]], places[kept]] = short(hashes[kept])

    def _add_demonyms(self) -> None:
        demonyms = [(key, form) for key, name in self._demonyms for form in self.language.with_plural(name)]
        words = Words([name for _, name in demonyms])
        keys = np.array([key for key, _ in demonyms], np.int64)
        self._add_names(words, words.bounds[:-1], words.bounds[1:], keys, Kind.DEMONYM)

    def _add_known_names(self) -> None:
        words, keys = Words(self._known_names), self._known_keys
        held = (keys >= 0) & (self._rows(keys) >= 0)
        self._add_names(words, words.bounds[:-1][held], words.bounds[1:][held], keys[held], Kind.TAUGHT)

    def arrays(self) -> dict[str, Array]:
        self._add_demonyms()
        self._add_known_names()
        hashes, names = np.concatenate(self._hashes), np.concatenate(self._names)
        self._hashes, self._names = [], []
        # Each name's bearers stand best known first, so that a look-up may stop early.
        ranks = np.empty(len(self.entities), np.int64)
        ranks[(-fame(self.entities)).argsort(kind="stable")] = np.arange(len(ranks))
        fragments = is_fragment(names["kind"]).astype(np.int64)
        order = ((fragments << 40) | (ranks[self._rows(names["key"])] << 4) | names["kind"]).argsort()
        order = order[hashes[order].argsort(kind="stable")]
        hashes, names = hashes[order], names[order]
        distinct = borders(hashes, names["key"], names["flags"])
        arrays = {
            "hashes": hashes[distinct],
            "names": names[distinct],
            "reach": self._reach,
            "entities": self.entities,
            "edges": self._edges,
            "ids": np.concatenate(self._ids),
            "id_ends": self._id_sizes.cumsum(),
            "personal_relations": self.personal_relations,
        }
        nothing = Words([])
        empty = {"cases": nothing.case_counts()}
        for name, tables in self._tables.items():
            arrays |= Table.total([empty.get(name, Table.of_counts(nothing.hashes)), *tables]).arrays(name)
        return arrays
