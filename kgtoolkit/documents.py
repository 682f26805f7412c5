"""Documents, and the mentions of entities in them. Offsets index the text as a Python string."""

from typing import Literal

from msgspec import Struct

Form = Literal["name", "short", "demonym", "concept", "given", "unknown"]
"""How a mention names its entity: by a label or alias, a short form of an earlier name, a demonym, a common noun
("singer") or a given link. An `unknown` mention is a name that the graph lacks."""


class Link(Struct, frozen=True):
    """A span whose entity is given, as a hyperlink's is: an id, or a Wikipedia title."""

    start: int
    end: int
    entity: str


class Document(Struct, frozen=True):
    id: str
    text: str
    links: tuple[Link, ...] = ()
    subject: str | None = None


class Candidate(Struct, frozen=True):
    entity: str
    key: int
    confidence: float


class Mention(Struct, frozen=True):
    start: int
    end: int
    text: str
    entity: str | None
    key: int = -1
    confidence: float = 0.0
    form: Form = "name"
    runners_up: tuple[Candidate, ...] = ()

    def candidates(self) -> list[Candidate]:
        """Its entity, if it has one, then the runners-up."""
        return (
            [Candidate(self.entity, self.key, self.confidence), *self.runners_up] if self.entity else [*self.runners_up]
        )
