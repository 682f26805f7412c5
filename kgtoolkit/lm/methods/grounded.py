"""`grounded`, the default: a model reads what the text claims, and the graph says whether it holds."""

from collections.abc import Sequence
from pathlib import Path

from kgtoolkit.documents import Document
from kgtoolkit.lm.detector import Detector, Knowledge, Method, TrainSettings


def train(corpus: Sequence[Document], knowledge: Knowledge | None, settings: TrainSettings, folder: Path) -> None:
    from kgtoolkit.lm.grounded.training import train_grounded

    train_grounded(corpus, knowledge, settings, folder)


def load(folder: Path, knowledge: Knowledge | None) -> Detector:
    from kgtoolkit.lm.grounded.detector import Grounded

    return Grounded(folder, knowledge)


GROUNDED = Method(train, load, uses_graph=True, uses_vectors=True, needs_corpus=False)
