"""Carrying a model over to a changed graph, in the same space."""

import numpy as np
import torch

from kgtoolkit.kg.arrays import find
from kgtoolkit.kg.embeddings.learner import Learner
from kgtoolkit.kg.embeddings.neighbours import from_neighbours
from kgtoolkit.kg.embeddings.triples import Mask, Rows, Triples, both_ways
from kgtoolkit.kg.embeddings.vectors import Vectors

MOVES_FROM = 0.02
"""An entity or a relation moves only if at least this share of its facts changed. The rest hold the space still."""
MIN_REPLAY = 256
_AT_ONCE = 1 << 16


def inherit(learner: Learner, triples: Triples, old: Vectors) -> None:
    """Gives the learner the old weights. A new entity starts where its neighbours put it."""
    entities = find(old.triples.entities, triples.entities)
    relations = find(old.triples.relations, triples.relations)
    for name, weights in learner.state().items():
        before = torch.from_numpy(old.arrays[name])
        sources = None
        if name.startswith("entity_") and weights.shape[:1] == entities.shape:
            sources = entities
        elif name.startswith("relation_") and weights.shape[:1] == relations.shape:
            sources = relations
        elif name.startswith("relation_") and weights.shape[:1] == (2 * len(relations),):
            sources = np.stack([2 * relations, 2 * relations + 1], 1).ravel()
        if sources is not None and before.shape[1:] == weights.shape[1:]:
            for rows in torch.from_numpy(np.flatnonzero(sources >= 0)).split(_AT_ONCE):
                weights[rows] = before[sources[rows.numpy()]].to(weights.device)
            if sources is entities and weights.dim() == 2:
                _place_new(weights, before.numpy(), triples, old, entities, relations)
        elif before.shape == weights.shape:
            weights.copy_(before)


def _place_new(
    table: torch.Tensor, before: np.ndarray, triples: Triples, old: Vectors, entities: Rows, relations: Rows
) -> None:
    new = entities < 0
    rows = triples.rows[new[triples.rows[:, 0]] != new[triples.rows[:, 2]]]
    edges = both_ways(np.stack([rows[:, 0], relations[rows[:, 1]], rows[:, 2]], 1))
    edges = edges[new[edges[:, 2]]]
    edges[:, 0] = entities[edges[:, 0]]
    placed, edges[:, 2] = np.unique(edges[:, 2], return_inverse=True)
    vectors = from_neighbours(old.geometry, before, old.directed, edges, len(placed))
    table[torch.from_numpy(placed)] = torch.from_numpy(vectors).to(table.device)


def focus(learner: Learner, triples: Triples, changed: Rows, seed: int) -> Mask:
    """Frees the rows that the added and removed triples bear on, and says which triples to train on."""
    changes, degrees = triples.degrees(changed), triples.degrees(triples.rows)
    entities, relations = (some >= MOVES_FROM * all for some, all in zip(changes, degrees, strict=True))
    learner.free(entities, relations)
    heads, kinds, tails = triples.rows.T
    chosen = entities[heads] | relations[kinds] | entities[tails]
    if chosen.any():  # other triples show the moving entities where they do not belong
        chosen[np.random.default_rng(seed).integers(len(chosen), size=max(chosen.sum(), MIN_REPLAY))] = True
    return chosen
