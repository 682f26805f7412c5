"""A claim, and what the graph makes of it."""

from enum import Enum

from msgspec import Struct

from kgtoolkit.kg.checking.relations import Relation
from kgtoolkit.kg.checking.stated import Stated
from kgtoolkit.kg.checking.view import Value

Fact = tuple[int, int, Value]


class Claim(Struct, frozen=True, gc=False):
    subject: int
    """-1 for a name that the graph lacks, here and as the value."""
    relation: Relation
    value: int | Stated
    wording: str = ""
    """The value as the text names it."""
    past: bool = False
    """Whether the text puts it in the past."""
    year: int | None = None
    """The year that its sentence speaks of."""


class Fit(Enum):
    """How a claimed value stands to the graph's, before asking whether the relation allows several."""

    HOLDS = "the graph holds it"
    DIFFERS = "the graph holds another value"
    COMPATIBLE = "may hold beside the graph's value"
    OTHER_TIME = "may have held at another time"
    SILENT = "graph silent"
    UNKNOWN_SUBJECT = "unknown subject"
    UNKNOWN_VALUE = "unknown value"


class Comparison(Struct, frozen=True, gc=False):
    fit: Fit
    held: tuple[Value, ...] = ()
    """The graph's values, best first."""
    evidence: tuple[Fact, ...] = ()
