"""Any recipe, and any saved space, as a real PyKEEN model."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from pykeen.models import Model, model_resolver
from pykeen.triples import CoreTriplesFactory, TriplesFactory

from kgtoolkit.kg.embeddings.recipes import Recipe, recipe_of
from kgtoolkit.kg.embeddings.triples import Rows, Triples
from kgtoolkit.kg.embeddings.vectors import Vectors

_OWN_INVERSES = {"rgcn"}
_UNCONSTRAINED: dict[str, dict[str, object]] = {
    "transe": {"scoring_fct_norm": 2, "entity_constrainer": None},
    "distmult": {"entity_constrainer": None},
}


@contextmanager
def quietly() -> Iterator[None]:
    """PyKEEN's advice is on options that are not the user's to set here."""
    logger = logging.getLogger("pykeen")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)


def factory_of(recipe: Recipe, triples: Triples, rows: Rows) -> CoreTriplesFactory:
    counts = len(triples.entities), len(triples.relations)
    return CoreTriplesFactory(torch.from_numpy(rows).long(), *counts, recipe.pykeen not in _OWN_INVERSES)


def make_model(recipe: Recipe, factory: CoreTriplesFactory, seed: int) -> Model:
    dim = recipe.dim // 2 if recipe.geometry and recipe.geometry.complex else recipe.dim
    options = {"embedding_dim": dim, "loss": "crossentropy", **_UNCONSTRAINED.get(recipe.pykeen, {})}
    with quietly():
        return model_resolver.make(recipe.pykeen, options, triples_factory=factory, random_seed=seed)


def weights_of(model: Model) -> dict[str, torch.Tensor]:
    """What it learns: its parameters and running statistics, without a graph network's copy of the triples."""
    statistics = {name: each for name, each in model.named_buffers() if "running_" in name}
    return {name: each.detach() for name, each in model.named_parameters()} | statistics


def as_pykeen(vectors: Vectors) -> tuple[Model, TriplesFactory]:
    triples, recipe = vectors.triples, recipe_of(vectors.summary.model, vectors.summary.dim)
    core = factory_of(recipe, triples, triples.rows)
    model = make_model(recipe, core, vectors.summary.seed)
    for name, weights in weights_of(model).items():
        saved = name if recipe.geometry is None else f"{name.partition('_')[0]}_vectors"
        weights.copy_(torch.from_numpy(vectors.arrays[saved]))
    entities, relations = (
        dict(zip(vectors.store.entities(keys)["id"].to_pylist(), range(len(keys)), strict=True))
        for keys in (triples.entities, triples.relations)
    )
    return model.eval(), TriplesFactory(core.mapped_triples, entities, relations, core.create_inverse_triples)
