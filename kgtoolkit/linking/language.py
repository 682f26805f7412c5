"""What the linker knows of a language: spaCy's stop words, a few closed classes, and tables fitted on public text."""

import importlib.util
import re
import runpy
import tomllib
from enum import IntEnum
from functools import cached_property
from pathlib import Path

import numpy as np

from kgtoolkit.linking.arrays import Array, Table, pair
from kgtoolkit.linking.vectors import Vectors
from kgtoolkit.linking.words import name_hashes, short

RESOURCES = Path(__file__).parent / "resources"
_CAPITALISES_NOUNS = ("de", "lb")
_SORTS = ("place", "town", "team", "party")


class Role(IntEnum):
    STOP = 1
    ARTICLE = 1 << 1
    PARTICLE = 1 << 2
    CONNECTOR = 1 << 3
    SUFFIX = 1 << 4
    MONTH = 1 << 5
    CALENDAR = 1 << 6
    ABBREVIATION = 1 << 7
    TITLE = 1 << 8
    HONOUR = 1 << 9
    BEFORE_LANGUAGE = 1 << 10
    AFTER_LANGUAGE = 1 << 11
    ABOUT_LANGUAGE = 1 << 12
    BEFORE_PLACE = 1 << 13
    LEGAL_FORM = 1 << 14
    GENERIC = 1 << 15
    EXTENSION = 1 << 16
    TEAM = 1 << 17
    HONORIFIC = 1 << 18
    LOCATIVE = 1 << 19
    SPORT = 1 << 20
    BEFORE_TEAM = 1 << 21
    AFTER_TEAM = 1 << 22
    INDEFINITE = 1 << 23
    POLITICS = 1 << 24
    CONJUNCTION = 1 << 25


def stop_words(code: str) -> list[str]:
    """spaCy's list, read as the plain data that it is: importing spaCy takes seconds."""
    spec = importlib.util.find_spec("spacy")
    if spec is None or spec.origin is None or not code.isalpha():
        return []
    path = Path(spec.origin).parent / "lang" / code / "stop_words.py"
    return sorted(runpy.run_path(str(path))["STOP_WORDS"]) if path.exists() else []


def _hashed(names: dict[str, str]) -> Table:
    codes = name_hashes(list(names))
    return Table(np.sort(codes), name_hashes(list(names.values()))[codes.argsort()])


class Language:
    def __init__(self, tag: str) -> None:
        self.code = tag.split("-")[0].lower()
        self.capitalises_nouns = self.code in _CAPITALISES_NOUNS
        classes = tomllib.loads((RESOURCES / "classes.toml").read_text(encoding="utf-8"))
        own = classes.get(self.code, {})
        self._endings: dict[str, list[str]] = own.pop("endings", {})
        sorts = own.pop("sorts", {})
        self.sorts = {sort: short(name_hashes(sorts.get(sort, "").split())) for sort in _SORTS}
        kinds = [(noun, 1 << bit) for bit, nouns in enumerate(own.pop("kinds", ())) for noun in nouns.split()]
        nouns = short(name_hashes([noun for noun, _ in kinds]))
        self._kinds = Table.of_sums(nouns, np.array([bit for _, bit in kinds]))
        self.dotted, self.short_regions = (set(own.pop(key, "").title().split()) for key in ("dotted", "short_region"))
        self._pluralised = tuple(own.pop("pluralised", "").split())
        demonyms = {form: place for name, place in own.pop("demonyms", {}).items() for form in self.with_plural(name)}
        self.demonyms = _hashed(demonyms)
        pets = [(name, pet) for name, short_forms in own.pop("pet_names", {}).items() for pet in short_forms.split()]
        self.pet_names = pair(*(short(name_hashes([each[side] for each in pets])) for side in (0, 1)))
        self._spellings: dict[str, str] = own.pop("spellings", {})
        lists = {role: words.split() for role, words in (classes["any"] | own).items()}
        lists["stop"] = stop_words(self.code)
        tables = [
            Table(
                hashes := np.array(list(set(name_hashes(words).tolist())), np.uint64),
                np.full(len(hashes), Role[role.upper()]),
            )
            for role, words in lists.items()
        ]
        self._roles = Table.total(tables)

    def _fitted(self, prefix: str) -> dict[str, Array]:
        if not (self.code.isalpha() and (path := RESOURCES / f"{self.code}.npz").exists()):
            return {}
        with np.load(path) as arrays:
            return {name: arrays[name] for name in arrays if name.startswith(prefix)}

    @cached_property
    def cases(self) -> Table | None:
        return Table.named(fitted, "cases") if (fitted := self._fitted("cases")) else None

    @cached_property
    def vectors(self) -> Vectors:
        return Vectors.of(self._fitted("vectors"))

    def known_names(self) -> tuple[list[str], list[str]]:
        """Names that Wikidata's items go by but seldom list, such as "Oscar", and each one's item."""
        path = RESOURCES / f"{self.code}.tsv"
        lines = path.read_text(encoding="utf-8").splitlines() if self.code.isalpha() and path.exists() else []
        return [line.split("\t")[0] for line in lines], [line.split("\t")[1] for line in lines]

    def with_plural(self, demonym: str) -> list[str]:
        return [demonym, f"{demonym}s"] if demonym.endswith(self._pluralised) else [demonym]

    def sources(self, adjective: str) -> list[str]:
        """The names that a word may be derived from, by its ending."""
        endings = (adjective[-size:] for size in range(1, 5))
        return [adjective[: -len(ending)] + new for ending in endings for new in self._endings.get(ending, ())]

    def respellings(self, names: list[str]) -> list[tuple[int, str]]:
        """(a name's number, another way to write it)."""
        lines = [" ".join(name.split()) for name in names]
        text, found = "\n".join(lines), []
        for pattern, replacement in self._spellings.items():
            if (changed := re.sub(pattern, replacement, text, flags=re.MULTILINE)) != text:
                found += [(number, line) for number, line in enumerate(changed.split("\n")) if line != lines[number]]
        return found

    def kinds(self, codes: Array) -> Array:
        """For each `short` hash, a bit for each kind of thing that the noun may mean."""
        return self._kinds[codes].astype(np.int32)

    def roles(self, hashes: Array) -> Array:
        return self._roles[hashes].astype(np.int32)
