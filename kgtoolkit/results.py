"""What scoring says of a document. `msgspec.json.encode` of a `Result` is the line that `score --json` prints."""

from functools import cached_property
from typing import Any, Literal, Self

from msgspec import Struct, structs

from kgtoolkit.documents import Document, Mention

Verdict = Literal["supported", "contradicted", "unverified"]
Triple = tuple[str, str, str]


class Finding(Struct, frozen=True):
    """A mention with its score and, where it makes a claim, the claim's verdict."""

    start: int
    end: int
    text: str
    entity: str | None
    anomaly: float
    verdict: Verdict = "unverified"
    subject: str | None = None
    relation: str | None = None
    value: str | None = None
    """The claimed value: an entity's id, or a date or quantity in canonical form."""
    negated: bool = False
    expected: tuple[str, ...] = ()
    evidence: tuple[Triple, ...] = ()
    reason: str = "no claim"
    """Why the verdict is what it is, as one of a few fixed phrases."""
    explanation: str = ""
    """The same for people: "the graph gives Bob Dylan's place of birth as Duluth"."""


class Counts(Struct, frozen=True):
    """A document's claims by verdict. A mention that makes no claim is not counted."""

    supported: int = 0
    contradicted: int = 0
    unverified: int = 0


class Analysis(Struct, frozen=True, dict=True):
    """What was found in one document."""

    id: str

    @cached_property
    def text(self) -> str:
        """The text that the offsets index. A workspace fills it in; it is no part of the JSON."""
        return ""

    def of(self, document: Document) -> Self:
        vars(self)["text"] = document.text
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """Keeps the text on the way to another process."""
        return type(self), structs.astuple(self), vars(self)

    def with_text(self) -> dict[str, Any]:
        """The fields of the JSON, and the text."""
        return structs.asdict(self) | {"text": self.text}

    def _repr_html_(self) -> str:
        from kgtoolkit.outputs.html import notebook

        return notebook([self])


class Linked(Analysis, frozen=True):
    mentions: tuple[Mention, ...] = ()
    labels: dict[str, str] = {}
    descriptions: dict[str, str] = {}
    """Of the entities that had rivals, and of those rivals."""


class Result(Analysis, frozen=True):
    anomaly: float
    topic_anomaly: float | None
    fact_anomaly: float | None
    flagged: bool
    checked: bool = False
    """Whether the graph supported or contradicted any claim. An unchecked document is not known to be clean."""
    counts: Counts = Counts()
    mentions: tuple[Finding, ...] = ()
    labels: dict[str, str] = {}
