"""What the verbs on vectors return."""

from typing import Literal

from msgspec import Struct, field

Action = Literal["trained", "resumed", "updated", "kept", "nothing"]


class Ranks(Struct, frozen=True, omit_defaults=True):
    """Filtered link prediction, over both sides."""

    mrr: float
    hits_at_1: float = field(name="hits@1")
    hits_at_3: float = field(name="hits@3")
    hits_at_10: float = field(name="hits@10")
    tail_mrr: float
    head_mrr: float
    triples: int
    skipped: int
    """Triples with an entity or a relation that training did not see."""
    kinds: "dict[str, Ranks] | None" = None
    """The same for the relations of each kind: 1-1, 1-N, N-1 and N-N."""


class Space(Struct, frozen=True):
    """A set of vectors. Updates keep its id, and leave its vectors comparable with those before."""

    id: str
    model: str
    dim: int
    entities: int
    relations: int
    triples: int
    seed: int
    epochs: float | None
    """As asked for; None leaves it to the model."""
    finished: bool
    """False if a time cap cut training short."""
    revision: str
    """Of the graph."""


class Embedded(Struct, frozen=True):
    action: Action
    """`kept`: the vectors were up to date. `nothing`: the graph has no facts between entities."""
    space: Space | None = None
    train_seconds: float = 0.0
    epochs: float = 0.0
    stopped: Literal["epochs", "validation", "seconds"] | None = None
    valid: Ranks | None = None
    test: Ranks | None = None
    accuracy: float | None = None
    """Of plausibility above a half, on the test triples and the false ones given with them."""


class Ranked(Struct, frozen=True, omit_defaults=True):
    """An entity in a list of predictions or of neighbours."""

    rank: int
    id: str
    label: str
    score: float
    plausibility: float | None = None
    known: bool | None = None
    """Whether the graph holds the predicted fact."""
