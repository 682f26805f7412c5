"""The fast loop: a sampled softmax over negatives that the batch shares, and Adagrad on the rows that it touches.

The gradients are written out, so a step is three matrix products and a few passes over the batch's own rows.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from kgtoolkit.devices import fast_bfloat16
from kgtoolkit.kg.embeddings.geometry import ROTATE, as_complex
from kgtoolkit.kg.embeddings.learner import Pace, Ranker
from kgtoolkit.kg.embeddings.recipes import Recipe
from kgtoolkit.kg.embeddings.triples import Mask, Rows

ENTITY_SPREAD = 0.03
RELATION_RATE = 0.5
CUDA_BATCH = 1024
_PADDING = 64  # of the candidates: few distinct shapes, so that the matrix kernels are compiled once
_NEVER = -1e4


def product_type(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware multiplies it. Weights and their updates are always float32."""
    return torch.bfloat16 if fast_bfloat16(device) else torch.float32


class Table:
    """Vectors, with one Adagrad accumulator a row."""

    def __init__(self, vectors: Tensor, first_square: float) -> None:
        self.vectors = vectors
        self.squares = vectors.new_full((len(vectors),), first_square)
        self.free = torch.ones_like(self.squares, dtype=torch.bool)

    def descend(self, rows: Tensor, values: Tensor, gradient: Tensor, rate: float) -> Tensor:
        """Moves `values`, which is a copy of these distinct rows."""
        squares = self.squares.index_select(0, rows) + gradient.norm(dim=1).square_() / gradient.shape[1]
        self.squares.index_copy_(0, rows, squares)
        return values.addcmul_(gradient, (squares.rsqrt_() * self.free.index_select(0, rows))[:, None], value=-rate)


class FastLearner:
    slowness = 1

    def __init__(self, recipe: Recipe, entities: int, relations: int, seed: int, device: torch.device) -> None:
        assert recipe.geometry is not None
        self.recipe = replace(recipe, batch=CUDA_BATCH) if device.type == "cuda" else recipe
        self.geometry, self.device = recipe.geometry, device
        self.products = product_type(device)
        self.random = torch.Generator(device).manual_seed(seed)
        tables = (torch.empty(rows, recipe.dim, device=device) for rows in (entities, 2 * relations))
        self.entities, self.relations = (Table(vectors, recipe.first_square) for vectors in tables)
        self.initialise()

    def initialise(self) -> None:
        self.entities.vectors.normal_(0, ENTITY_SPREAD, generator=self.random)
        self._constrain(self.relations.vectors.normal_(0, self.recipe.relation_spread, generator=self.random))

    def steps(self, triples: int) -> float:
        return triples // self.recipe.batch_for(triples)

    def train(self, rows: Rows, pace: Pace) -> None:
        triples = torch.from_numpy(rows).to(self.device)
        size, count = self.recipe.batch_for(len(rows)), len(self.entities.vectors)
        # A candidate stands for all the times that it is not drawn, so the sampled softmax estimates the full one.
        degrees = torch.bincount(triples[:, 0], minlength=count) + torch.bincount(triples[:, 2], minlength=count)
        draws = degrees * (size / len(rows)) + self.recipe.negatives / count
        boosts = -torch.log(-torch.expm1(-draws))
        batches = self._batches(triples, size)
        while rate := pace():
            self.step(next(batches), boosts, rate * self.recipe.rate)

    def _batches(self, triples: Tensor, size: int) -> Iterator[Tensor]:
        while True:
            order = torch.randperm(len(triples), generator=self.random, device=self.device)
            for start in range(0, len(order) - size + 1, size):
                yield triples.index_select(0, order[start : start + size]).long()

    def draw(self, count: int) -> Tensor:
        return torch.randint(len(self.entities.vectors), (count,), generator=self.random, device=self.device)

    def step(self, batch: Tensor, boosts: Tensor, rate: float) -> None:
        """B triples are 2B queries, one each way. The candidates are the C entities in them or in the draw."""
        geometry, size = self.geometry, len(batch)
        drawn = torch.cat([batch[:, 0], batch[:, 2], self.draw(self.recipe.negatives)])
        entity_rows, places = torch.unique(drawn, return_inverse=True)
        head_of = places[: 2 * size]  # (2B,) into the candidates
        forward = 2 * batch[:, 1]
        relation_rows, relation_of = torch.unique(torch.cat([forward, forward + 1]), return_inverse=True)

        real = len(entity_rows)
        padded = torch.nn.functional.pad(entity_rows, (0, -real % _PADDING))
        candidates = self.entities.vectors.index_select(0, padded)  # (C, dim)
        boosts = boosts.index_select(0, padded)
        boosts[real:] = _NEVER
        used = self.relations.vectors.index_select(0, relation_rows)
        heads, relations = candidates.index_select(0, head_of), used.index_select(0, relation_of)
        queries = geometry.query(heads, relations)  # (2B, dim)

        to_queries, to_candidates = self.gradients(queries, candidates, head_of.roll(size), boosts)
        to_candidates.index_add_(0, head_of, geometry.pull_back(to_queries, relations))
        to_used = torch.zeros_like(used).index_add_(0, relation_of, geometry.pull_back(to_queries, heads))
        if penalty := self.recipe.n3_penalty:
            self._add_n3(to_candidates, candidates, head_of, 2 * penalty)  # each head is also a tail
            self._add_n3(to_used, used, relation_of, penalty)

        moved = self.entities.descend(entity_rows, candidates[:real], to_candidates[:real], rate)
        self.entities.vectors.index_copy_(0, entity_rows, moved)
        moved = self.relations.descend(relation_rows, used, to_used, rate * RELATION_RATE)
        self.relations.vectors.index_copy_(0, relation_rows, self._constrain(moved))

    def gradients(self, queries: Tensor, candidates: Tensor, tail_of: Tensor, boosts: Tensor) -> tuple[Tensor, Tensor]:
        """Of the summed cross-entropy and the query penalty, for the queries and for the candidates."""
        q, c, boosts = queries.to(self.products), candidates.to(self.products), boosts.to(self.products)
        if self.geometry.distance:
            squares = torch.addmm(candidates.norm(dim=1).square_().to(q.dtype), q, c.T, alpha=-2)
            distances = squares.add_(queries.norm(dim=1, keepdim=True).square_().to(q.dtype)).clamp_(min=0.01).sqrt_()
            logits = boosts - distances  # (2B, C)
        else:
            logits = torch.addmm(boosts, q, c.T)
        targets = tail_of[:, None]
        logits.scatter_(1, targets, logits.gather(1, targets) - boosts[targets])  # the tail is always there
        errors = logits.softmax(1)
        errors.scatter_(1, targets, errors.gather(1, targets) - 1)
        if self.geometry.distance:
            errors /= distances
        to_queries, to_candidates = (errors @ c).float(), (errors.T @ q).float()
        if self.geometry.distance:
            to_queries.addcmul_(queries, self.recipe.query_penalty - errors.sum(1, keepdim=True).float())
            to_candidates.addcmul_(candidates, errors.sum(0).float()[:, None], value=-1)
        return to_queries, to_candidates

    def _add_n3(self, gradient: Tensor, vectors: Tensor, uses: Tensor, weight: float) -> None:
        """The gradient of Σ|x|³ (Lacroix et al., 2018), once for each use of a row."""
        if self.geometry.complex:
            z = as_complex(vectors)
            slopes = (z * (z.real.square() + z.imag.square()).sqrt_()).view(vectors.dtype)
        else:
            slopes = vectors * vectors.abs()
        gradient.addcmul_(slopes, torch.bincount(uses, minlength=len(vectors)).float()[:, None], value=3 * weight)

    def _constrain(self, relations: Tensor) -> Tensor:
        if self.geometry == ROTATE:
            as_complex(relations).sgn_()
        return relations

    def free(self, entities: Mask, relations: Mask) -> None:
        self.entities.free = torch.from_numpy(entities).to(self.device)
        self.relations.free = torch.from_numpy(relations.repeat(2)).to(self.device)

    def _queries(self, heads: Tensor, relations: Tensor) -> Tensor:
        return self.geometry.query(self.entities.vectors[heads], self.relations.vectors[relations])

    def ranker(self, candidates: Tensor | None) -> Ranker:
        tails = self.entities.vectors if candidates is None else self.entities.vectors[candidates]
        bias = tails.norm(dim=1).square_() / -2 if self.geometry.distance else tails.new_zeros(len(tails))
        return lambda heads, relations: torch.addmm(bias, self._queries(heads, relations), tails.T)

    def score(self, rows: Rows) -> NDArray[np.float32]:
        parts = torch.from_numpy(rows).to(self.device).split(math.ceil(2**21 / self.recipe.dim))
        scores = [self.geometry.score(self._queries(p[:, 0], p[:, 1]), self.entities.vectors[p[:, 2]]) for p in parts]
        return torch.cat(scores).cpu().numpy()

    def state(self) -> dict[str, Tensor]:
        return {
            "entity_vectors": self.entities.vectors,
            "entity_squares": self.entities.squares,
            "relation_vectors": self.relations.vectors,
            "relation_squares": self.relations.squares,
        }

    def vectors(self) -> tuple[Tensor, Tensor]:
        return self.entities.vectors, self.relations.vectors
