"""What training asks of a model, whichever loop trains it."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from kgtoolkit.kg.embeddings.recipes import Recipe
from kgtoolkit.kg.embeddings.triples import Mask, Rows, Triples

Pace = Callable[[], float]
"""Called before each step. Gives the share of the full learning rate to use, or 0 to stop."""
Ranker = Callable[[Tensor, Tensor], Tensor]
"""From heads and directed relations to (queries, candidates) numbers in the order of the scores."""


class Learner(Protocol):
    """Relations are directed, 2r or 2r + 1, except in the triples given to `train`."""

    device: torch.device
    slowness: int
    """Roughly how many times more a candidate costs to score than in one matrix product."""

    def steps(self, triples: int) -> float:
        """In an epoch."""

    def train(self, rows: Rows, pace: Pace) -> None: ...

    def free(self, entities: Mask, relations: Mask) -> None:
        """From now on only these rows change."""

    def ranker(self, candidates: Tensor | None) -> Ranker: ...

    def score(self, rows: Rows) -> NDArray[np.float32]: ...

    def state(self) -> dict[str, Tensor]:
        """The weights themselves, not copies. Those with a row for each entity or relation are named `entity_…` and
        `relation_…`."""

    def vectors(self) -> tuple[Tensor, Tensor]:
        """Of the entities and the directed relations."""


def make_learner(recipe: Recipe, triples: Triples, rows: Rows, seed: int) -> Learner:
    """An untrained model. A graph network reads `rows`; no other model does."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if recipe.geometry is None:
        from kgtoolkit.kg.embeddings.stock import StockLearner

        return StockLearner(recipe, triples, rows, seed, device)
    from kgtoolkit.kg.embeddings.fast import FastLearner
    from kgtoolkit.kg.embeddings.original import OriginalLearner

    kind = OriginalLearner if recipe.original else FastLearner
    return kind(recipe, len(triples.entities), len(triples.relations), seed, device)
