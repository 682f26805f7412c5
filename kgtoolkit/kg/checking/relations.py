"""What is known of each relation, and what the user has said instead."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from kgtoolkit.kg.values import Kind
from kgtoolkit.publishing import read_record, write_atomically

Values = Literal["one", "complete", "partial"]
"""A subject has one value; or several, which the graph lists in full; or several, of which it may list a few."""

LISTED = 0.25
"""If more than this share of well-described subjects have several values, no list counts as complete."""


class Relation(Struct, frozen=True):
    key: int
    id: str
    label: str
    kind: Kind
    facts: int
    values: Values
    several: float = 0.0
    """The share of the best-described subjects that have several values."""
    breadth: float = 1.0
    """How many subjects share a value, on average."""
    symmetric: bool = False
    contains: bool = False
    """Whether the subject lies within the value, as a town in its country."""
    chains: bool = False
    """Whether it also holds of whatever contains its value: born in a town, so born in its country."""
    changes: bool = False
    """Whether the value changes over time, as a capital or a population does."""
    reverses: tuple[int, ...] = ()
    """The relations that state this one with subject and value the other way round."""
    regions: dict[int, tuple[int, int]] = {}
    """For each class, how many of its members contain one of this relation's values, and how many it has."""
    stated: int = 0
    """How often held-out normal text clearly stated it of a subject for which the graph has a value."""
    missed: int = 0
    """How many of those statements gave a value that could not hold beside the graph's."""
    overridden: bool = False

    @property
    def exclusive(self) -> bool:
        return self.values != "partial"


class Override(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    values: Values | None = None
    contains: bool | None = None
    chains: bool | None = None
    changes: bool | None = None


def read_overrides(path: Path) -> dict[str, Override]:
    """By relation id."""
    return read_record(path, dict[str, Override]) if path.exists() else {}


def write_overrides(path: Path, overrides: dict[str, Override]) -> None:
    write_atomically(path, msgspec.json.format(msgspec.json.encode(overrides)))


def apply_overrides(relations: Iterable[Relation], overrides: dict[str, Override]) -> list[Relation]:
    return [
        replace(relation, overridden=True, **msgspec.to_builtins(overrides[relation.id]))
        if relation.id in overrides
        else relation
        for relation in relations
    ]
