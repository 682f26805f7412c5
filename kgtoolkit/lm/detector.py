"""What a detection method is given, and what it must give back."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from kgtoolkit.documents import Document
from kgtoolkit.kg.vocabulary import Vocabulary
from kgtoolkit.results import Result

if TYPE_CHECKING:
    from kgtoolkit.kg.embeddings.vectors import Vectors
    from kgtoolkit.kg.store import Store
    from kgtoolkit.linking.linker import Linker

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


@dataclass(frozen=True)
class Knowledge:
    """The workspace's graph and what is built on it."""

    store: "Store"
    linker: "Linker"
    vocabulary: Vocabulary
    vectors: "Vectors | None"
    overrides: Path
    """The file of what the user has said about relations."""


@dataclass(frozen=True)
class TrainSettings:
    encoder: str = DEFAULT_ENCODER
    seed: int = 0
    epochs: float | None = None
    """None leaves the length of training to the method."""
    flag_share: float = 0.05
    """The share of normal documents that the threshold flags."""
    options: Mapping[str, str] = field(default_factory=dict)
    """The method's own settings, from `--set NAME=VALUE`."""


class Detector(Protocol):
    def score(self, batches: Iterable[Sequence[Document]]) -> Iterator[list[Result]]:
        """One list of results for each batch, in order. Follows changes to the graph between batches."""


@dataclass(frozen=True)
class Method:
    """Both functions import what they need when called, so that listing the methods is cheap."""

    train: Callable[[Sequence[Document], Knowledge | None, TrainSettings, Path], None]
    """Writes the model into the folder. Under `accelerate launch` every process calls it, and the first writes."""
    load: Callable[[Path, Knowledge | None], Detector]
    needs_graph: bool = False
    uses_graph: bool = False
    """Whether it takes a graph when there is one."""
    uses_vectors: bool = False
    needs_corpus: bool = True
