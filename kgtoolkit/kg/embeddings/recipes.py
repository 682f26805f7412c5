"""The models by name, each with settings that need no tuning."""

from dataclasses import dataclass, replace

from kgtoolkit.errors import InputError
from kgtoolkit.kg.embeddings.geometry import COMPLEX, DISTMULT, ROTATE, TRANSE, Geometry

DEFAULT_MODEL = "transe"
MAX_DIM = 8192
MIN_EPOCHS = 5


@dataclass(frozen=True)
class Recipe:
    pykeen: str
    """The name of the PyKEEN model that it trains."""
    dim: int
    rate: float
    geometry: Geometry | None = None
    """None for a model that PyKEEN's own loop trains."""
    original: bool = False
    """Train by the margin loss and plain SGD of Bordes et al. (2013)."""
    visits: int = 7_000_000
    """Triples to show in all, which sets the number of epochs."""
    max_epochs: int = 60
    batch: int = 256
    negatives: int = 64
    """Drawn uniformly, and shared by the batch, whose own entities are negatives too."""
    relation_spread: float = 0.03
    """Of the first weights."""
    first_square: float = 0.01
    """Where Adagrad's accumulators start, so that a row's first step is not a full one whatever its gradient."""
    query_penalty: float = 0.0
    n3_penalty: float = 0.0

    def epochs(self, triples: int) -> float:
        return min(max(self.visits / triples, MIN_EPOCHS), self.max_epochs)

    def batch_for(self, triples: int) -> int:
        """Smaller on a small graph, so that it gets enough steps."""
        return min(max(triples // 16, 16), self.batch, triples)


_BILINEAR = Recipe(
    "complex", 512, 0.5, COMPLEX, negatives=256, relation_spread=0.5, first_square=0.001, n3_penalty=0.047
)

RECIPES = {
    "transe": Recipe("transe", 128, 0.7, TRANSE, visits=5_000_000, query_penalty=0.006),
    "transe-original": Recipe("transe", 50, 0.01, TRANSE, original=True, visits=30_000_000, max_epochs=300),
    "distmult": replace(_BILINEAR, pykeen="distmult", geometry=DISTMULT),
    "complex": _BILINEAR,
    "rotate": Recipe("rotate", 256, 0.7, ROTATE, visits=5_000_000, query_penalty=0.006),
}

_NO_TABLE = {"cooccurrencefiltered", "fixed", "nodepiece"}


def recipe_of(model: str, dim: int | None = None) -> Recipe:
    if (recipe := RECIPES.get(model)) is None:
        if model not in (others := other_models()):
            raise InputError(
                f"--model {model}: choose from {', '.join(RECIPES)}, or from PyKEEN's other models that have an entity "
                f"table and train on triples alone: {', '.join(others)}"
            )
        recipe = Recipe(model, 64, 0.01, visits=2_000_000, negatives=16)
    if dim is None:
        return recipe
    if not 2 <= dim <= MAX_DIM:
        raise InputError(f"--dim must be from 2 to {MAX_DIM}, and is {dim}")
    if dim % 2 and recipe.geometry and recipe.geometry.complex:
        raise InputError(f"--dim must be even for {model}, since two numbers make one complex number, and is {dim}")
    return replace(recipe, dim=dim)


def other_models() -> list[str]:
    from pykeen.models import model_resolver

    names = model_resolver.lookup_dict.keys() - RECIPES.keys() - _NO_TABLE
    return sorted(name for name in names if "literal" not in name and "inductive" not in name)
