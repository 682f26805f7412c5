"""What a store says of its graph as a whole. Replacing it publishes a revision."""

import uuid

from msgspec import Struct, structs

from kgtoolkit.errors import InputError

TRIPLES, WIKIDATA, EDIT, GUESS = "triples", "wikidata", "edit", "guess"
"""The kinds of source that every graph knows. A guess is a label made from an id; any real label replaces it."""

MAX_SOURCES = 63
MAX_LISTED = 20_000
"""How many changed keys the history holds, over all its revisions."""
_MAX_REVISIONS = 200


class Triple(Struct, frozen=True, array_like=True):
    """A fact in ids. The value is an entity's id or a canonical string, as its kind says."""

    subject: str
    relation: str
    kind: int
    value: str


class Counts(Struct, frozen=True):
    entities: int = 0
    relations: int = 0
    facts: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(self.entities + other.entities, self.relations + other.relations, self.facts + other.facts)


class Manifest(Struct, frozen=True):
    revision: str = ""
    """Empty until a graph is published."""
    language: str = "en"
    size: int = 0
    counts: Counts = Counts()
    sources: tuple[str, ...] = (TRIPLES, WIKIDATA, EDIT, GUESS)
    """Bit n of a stored row's `sources` stands for the nth of these."""
    removed: tuple[Triple, ...] = ()
    """What the user removed, and no ingest brings back."""
    history: tuple[tuple[str, tuple[int, ...]], ...] = ()
    """Earlier revisions, oldest first, each with the keys that changed after it."""
    copied_at: str = ""
    """The revision at which the graph was last copied from one store to the other."""
    unfinished: bool = False
    """A write to a server began and has not ended."""

    def bit(self, source: str) -> int:
        return 1 << self.sources.index(source)

    def with_sources(self, sources: list[str]) -> "Manifest":
        known = tuple(dict.fromkeys((*self.sources, *sources)))
        if len(known) > MAX_SOURCES:
            raise InputError(
                f"{known[-1]}: a graph takes at most {MAX_SOURCES} different databases and kinds of source"
            )
        return structs.replace(self, sources=known)

    def revised(self, changed: list[int] | None) -> "Manifest":
        """The next revision, in which these keys changed; None if they are unknown or too many."""
        history = [] if changed is None else [*self.history, (self.revision, tuple(changed))][-_MAX_REVISIONS:]
        while sum(len(keys) for _, keys in history) > MAX_LISTED:
            del history[0]
        return structs.replace(self, revision=uuid.uuid4().hex, history=tuple(history))
