"""The name index: arrays mapped from disk, and over them a small patch for what has changed in the graph since."""

from collections.abc import Callable
from pathlib import Path

import msgspec
import numpy as np

from kgtoolkit.kg.arrays import expand, find
from kgtoolkit.kg.store import Scannable, Store
from kgtoolkit.kg.vocabulary import Vocabulary
from kgtoolkit.linking.arrays import Array, Table, map_arrays, save_arrays
from kgtoolkit.linking.indexing import FACT_COLUMNS, Compiler
from kgtoolkit.linking.language import Language
from kgtoolkit.linking.records import Trait, blank
from kgtoolkit.progress import bar
from kgtoolkit.publishing import current, publish, read_record

FORMAT = 6  # raise it whenever the same graph would give other arrays, as after a change to the resources
MOST_BEARERS = 24
MOST_NEIGHBOURS = 64
_LARGEST_PATCH = 2000  # entities; it is compiled at each start


class _Stamp(msgspec.Struct, frozen=True):
    revision: str
    format: int
    vocabulary: Vocabulary
    language: str

    @classmethod
    def of(cls, revision: str, vocabulary: Vocabulary, language: Language) -> "_Stamp":
        return cls(revision, FORMAT, vocabulary, language.code)


class NameIndex:
    """One revision of the graph. It never changes, so threads may share it."""

    def __init__(self, store: Store, revision: str, folder: Path, vocabulary: Vocabulary, language: Language) -> None:
        self.revision, self.language = revision, language
        self.key_limit = store.size()  # the store may move on while this is in use
        version = current(folder)
        changed = _changes(store, version, _Stamp.of(revision, vocabulary, language))
        if version is None or changed is None:
            with bar("Indexing names", store.size()) as advance:
                version = build(store, revision, folder, vocabulary, language, advance)
            changed = np.zeros(0, np.int64)
        self._base, self._changed = map_arrays(version), changed
        self._patch = self._compile_patch(store, vocabulary) if len(changed) else None
        self.size = len(self._base["entities"])
        self.cases, self.name_words, self.forenames, self.surnames, self.qualifiers = (
            Table.named(self._base, name) for name in ("cases", "name_words", "forenames", "surnames", "qualifiers")
        )

    def _compile_patch(self, store: Store, vocabulary: Vocabulary) -> dict[str, Array]:
        compiler = Compiler(store, vocabulary, self.language, self._changed)
        # What other entities' facts say of these is taken from the whole.
        old = self._base["entities"][self._changed[self._changed < len(self._base["entities"])]]
        for field in ("uses", "roles", "holders"):
            compiler.entities[field][: len(old)] = old[field]
        compiler.entities["traits"][: len(old)] = old["traits"] & Trait.CLASS.value
        compiler.personal_relations = self._base["personal_relations"]
        compiler.add_facts(store.facts(self._changed).to_batches())
        compiler.add_entities(store.entities(self._changed).to_batches(), lambda _: None)
        return compiler.arrays()

    def reach(self, word_hashes: Array) -> Array:
        """No name that starts with each word has more words than this."""
        parts = [part["reach"] for part in (self._base, self._patch) if part]
        return np.maximum.reduce([reach[word_hashes % len(reach)] for reach in parts])

    def bearers(self, hashes: Array) -> tuple[Array, Array]:
        """The best-known bearers of each name, as (the name's number, a `NAME` row), in the order of the names."""
        owners, names = _bearers(self._base, hashes)
        if self._patch is None:
            return owners, names
        kept = find(self._changed, names["key"]) < 0
        new_owners, new_names = _bearers(self._patch, hashes)
        owners, names = np.append(owners[kept], new_owners), np.append(names[kept], new_names)
        order = owners.argsort(kind="stable")
        return owners[order], names[order]

    def entities(self, keys: Array) -> Array:
        """An `ENTITY` row for each key; a blank one for -1."""
        indexed = (keys >= 0) & (keys < self.size)
        if indexed.all():
            entities = self._base["entities"].take(keys)
        else:
            entities = blank(len(keys))
            entities[indexed] = self._base["entities"].take(keys[indexed])
        if self._patch:
            rows = find(self._changed, keys)
            entities[rows >= 0] = self._patch["entities"][rows[rows >= 0]]
        return entities

    def neighbours(self, keys: Array, most: int = MOST_NEIGHBOURS) -> tuple[Array, Array]:
        """The values of each entity's facts, as (the entity's number, the value's key)."""
        if self._patch is None:
            return _neighbours(self._base, keys, most)
        owners, values = _neighbours(self._base, np.where(find(self._changed, keys) < 0, keys, -1), most)
        new_owners, new_values = _neighbours(self._patch, keys, most)
        return np.append(owners, new_owners), np.append(values, new_values)

    def ids(self, keys: Array) -> list[str]:
        ids = []
        for key, row in zip(keys.tolist(), find(self._changed, keys).tolist(), strict=True):
            part, row = (self._patch, row) if self._patch and row >= 0 else (self._base, key)
            ids.append(part["ids"][part["id_ends"][row] : part["id_ends"][row + 1]].tobytes().decode())
        return ids


def _bearers(part: dict[str, Array], hashes: Array) -> tuple[Array, Array]:
    named = np.flatnonzero((starts := find(part["hashes"], hashes)) >= 0)
    stops = np.minimum(part["hashes"].searchsorted(hashes[named], side="right"), starts[named] + MOST_BEARERS)
    owners, positions = expand(starts[named], stops)
    return named[owners], part["names"].take(positions)


def _neighbours(part: dict[str, Array], keys: Array, most: int) -> tuple[Array, Array]:
    starts, stops = (part["edges"].searchsorted((keys.astype(np.int64) + n) << 32) for n in (0, 1))
    owners, positions = expand(starts, np.minimum(stops, starts + most))
    return owners, part["edges"][positions] & 0xFFFFFFFF


def _changes(store: Store, version: Path | None, wanted: _Stamp) -> Array | None:
    """The sorted keys that a published index has out of date, or None if it must be built anew."""
    if version is None or not (version / "index.json").exists():
        return None
    found = read_record(version / "index.json", _Stamp)
    if found == wanted:
        return np.zeros(0, np.int64)
    if msgspec.structs.replace(found, revision=wanted.revision) != wanted:
        return None
    changed = store.changed_since(found.revision)
    return None if changed is None or len(changed) > _LARGEST_PATCH else np.sort(changed)


def build(
    graph: Scannable,
    revision: str,
    folder: Path,
    vocabulary: Vocabulary,
    language: Language,
    advance: Callable[[float], None] = lambda _: None,
) -> Path:
    compiler = Compiler(graph, vocabulary, language)
    with publish(folder) as version:
        compiler.add_facts(graph.scan_facts(FACT_COLUMNS))
        compiler.add_entities(graph.scan_entities(), advance)
        save_arrays(version, compiler.arrays())
        (version / "index.json").write_bytes(msgspec.json.encode(_Stamp.of(revision, vocabulary, language)))
    return version
