"""TransE as Bordes et al. (2013) trained it: one corrupted triple for each true one, a margin, and plain SGD."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from kgtoolkit.kg.embeddings.fast import FastLearner

MARGIN = 1.0


class OriginalLearner(FastLearner):
    """It learns no inverse relations: the inverse of r is -r."""

    def initialise(self) -> None:
        bound = 6 / self.recipe.dim**0.5
        for table in (self.entities, self.relations):
            normalize(table.vectors.uniform_(-bound, bound, generator=self.random), out=table.vectors)
        self.relations.vectors[1::2] = -self.relations.vectors[::2]

    def step(self, batch: Tensor, boosts: Tensor, rate: float) -> None:
        entities, relations = self.entities.vectors, self.relations.vectors
        corrupted = batch.clone()
        side = 2 * torch.randint(2, (len(batch), 1), generator=self.random, device=self.device)
        corrupted.scatter_(1, side, self.draw(len(batch))[:, None])
        heads, kinds, tails = torch.cat([batch, corrupted]).T.contiguous()
        gaps = entities.index_select(0, heads) + relations.index_select(0, 2 * kinds) - entities.index_select(0, tails)
        true, false = gaps.norm(dim=1).chunk(2)
        violated = (MARGIN + true - false > 0) * rate
        moves = normalize(gaps) * torch.cat([violated, -violated])[:, None]
        for table, rows, sign in (
            (self.entities, heads, -1),
            (self.entities, tails, 1),
            (self.relations, 2 * kinds, -1),
            (self.relations, 2 * kinds + 1, 1),
        ):
            table.vectors.index_add_(0, rows, moves * (sign * table.free[rows, None]))
        touched = torch.cat([heads, tails]).unique()  # the other rows still have length 1
        entities.index_copy_(0, touched, normalize(entities.index_select(0, touched)))
