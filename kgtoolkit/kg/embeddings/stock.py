"""PyKEEN's other models, trained by PyKEEN's own loop."""

import gc
from contextlib import ExitStack, suppress
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from pykeen.training import LCWATrainingLoop, SLCWATrainingLoop, TrainingCallback
from torch import Tensor

from kgtoolkit.kg.embeddings.learner import Pace, Ranker
from kgtoolkit.kg.embeddings.pykeen_models import factory_of, make_model, quietly, weights_of
from kgtoolkit.kg.embeddings.recipes import Recipe
from kgtoolkit.kg.embeddings.triples import Mask, Rows, Triples

_ALL_TAILS = {"conve", "ermlpe", "proje", "tucker"}
"""Models whose query is costly and whose tails are cheap, so that they train against every tail at once."""
_AT_ONCE = 1024
_SLICE = 1 << 13


class _Stop(Exception):
    pass


class _Pacing(TrainingCallback):
    def __init__(self, pace: Pace, rate: float, held_still: list[tuple[Tensor, Tensor]]) -> None:
        super().__init__()
        self.pace, self.rate, self.held_still = pace, rate, held_still

    def pre_batch(self, **kwargs: Any) -> None:
        if not (share := self.pace()):
            raise _Stop
        self.model.train()  # validation leaves it in evaluation mode
        self.optimizer.param_groups[0]["lr"] = share * self.rate

    def pre_step(self, **kwargs: Any) -> None:
        for weights, rows in self.held_still:
            if weights.grad is not None:
                weights.grad[rows] = 0


class StockLearner:
    slowness = 64

    def __init__(self, recipe: Recipe, triples: Triples, rows: Rows, seed: int, device: torch.device) -> None:
        self.recipe, self.triples, self.device = recipe, triples, device
        self.model: Any = make_model(recipe, factory_of(recipe, triples, rows), seed).to(device)
        self._held_still: list[tuple[Tensor, Tensor]] = []

    def steps(self, triples: int) -> float:
        return (1 + self.model.use_inverse_triples) * triples / self.recipe.batch_for(triples)

    def train(self, rows: Rows, pace: Pace) -> None:
        factory = factory_of(self.recipe, self.triples, rows)
        optimizer = torch.optim.Adam(self.model.get_grad_params(), self.recipe.rate)
        optimizer.state[optimizer.param_groups[0]["params"][0]] = {}  # PyKEEN continues only if there is a state
        parts: dict[str, Any] = {"model": self.model, "triples_factory": factory, "optimizer": optimizer}
        if self.recipe.pykeen in _ALL_TAILS:
            loop: Any = LCWATrainingLoop(**parts, automatic_memory_optimization=False)
        else:
            sampler = {"num_negs_per_pos": self.recipe.negatives, "corruption_scheme": ("head", "tail")}
            loop = SLCWATrainingLoop(**parts, negative_sampler_kwargs=sampler, automatic_memory_optimization=False)
        with suppress(_Stop), quietly(), ExitStack() as stack:
            gc.freeze()  # PyKEEN collects garbage after each epoch, which takes longer than a small graph's epoch
            stack.callback(gc.unfreeze)
            loop.train(
                factory,
                num_epochs=2**31,
                batch_size=max(self.recipe.batch_for(len(rows)), 2),
                continue_training=True,
                use_tqdm=False,
                callbacks=_Pacing(pace, self.recipe.rate, self._held_still),
            )

    def free(self, entities: Mask, relations: Mask) -> None:
        """Weights that all entities share are held still too."""
        self._held_still = []
        for name, weights in self.model.named_parameters():
            masks = {"entity": [entities], "relation": [relations, relations.repeat(2)]}.get(name.partition("_")[0], [])
            free = next((mask for mask in masks if mask.shape == weights.shape[:1]), np.False_)
            self._held_still.append((weights, torch.tensor(~free, device=self.device)))

    def ranker(self, candidates: Tensor | None) -> Ranker:
        @torch.no_grad()
        def rank(heads: Tensor, directed: Tensor) -> Tensor:
            self.model.eval()
            if self.model.use_inverse_triples:
                return self.model.score_t(torch.stack([heads, directed], 1), tails=candidates, slice_size=_SLICE)
            pairs = torch.stack([heads, directed // 2], 1)
            tails = self.model.score_t(pairs, tails=candidates, slice_size=_SLICE)
            subjects = self.model.score_h(pairs.flip(1), heads=candidates, slice_size=_SLICE)
            return torch.where(directed[:, None] % 2 == 0, tails, subjects)

        return rank

    @torch.no_grad()
    def score(self, rows: Rows) -> NDArray[np.float32]:
        self.model.eval()
        if not self.model.use_inverse_triples:
            rows = np.where(rows[:, 1:2] % 2, rows[:, ::-1], rows) // [1, 2, 1]
        parts = torch.from_numpy(rows).to(self.device).split(_AT_ONCE)
        return torch.cat([self.model.score_hrt(part) for part in parts]).ravel().cpu().numpy()

    def state(self) -> dict[str, Tensor]:
        self.model.post_parameter_update()  # a graph network drops the vectors that it has cached
        return weights_of(self.model)

    @torch.no_grad()
    def vectors(self) -> tuple[Tensor, Tensor]:
        """Each row joins all of the model's representations."""

        def joined(representations: Any, rows: int) -> Tensor:
            parts = [each(indices=None) for each in representations]
            parts = [(torch.view_as_real(part) if part.is_complex() else part).reshape(rows, -1) for part in parts]
            return torch.cat(parts, 1) if parts else torch.zeros(rows, 1)

        self.model.eval()
        entities = joined(self.model.entity_representations, self.model.num_entities)
        relations = joined(self.model.relation_representations, self.model.num_relations)
        return entities, relations if self.model.use_inverse_triples else relations.repeat_interleave(2, 0)
