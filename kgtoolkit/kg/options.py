"""What an ingest can be asked for, and what it reports."""

from msgspec import Struct


class Slice(Struct, frozen=True):
    """What to keep of a large graph. An entity must pass every filter that is given."""

    classes: tuple[str, ...] = ()
    """Instances of these classes, or of their subclasses."""
    min_sitelinks: int = 0
    entities: tuple[str, ...] = ()
    """These ids, besides those that a corpus names."""
    properties: tuple[str, ...] = ()
    """Facts of these relations alone."""


class OwnGraph(Struct, frozen=True):
    """How to read a user's own Neo4j graph."""

    database: str | None = None
    id_property: str | None = None
    name_property: str | None = None
    alias_property: str | None = None
    exclude: tuple[str, ...] = ()
    """Labels, relationship types and properties to leave out."""


class Ingested(Struct, frozen=True):
    """The graph's counts afterwards, how they changed, and what was left out, by reason."""

    entities: int
    relations: int
    facts: int
    added_entities: int
    added_facts: int
    skipped: dict[str, int]
