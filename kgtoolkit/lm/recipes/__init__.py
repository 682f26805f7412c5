"""DATE, WKLM, ERNIE and CokeBERT, as recipes over shared corruptions, heads, fusion and scores."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from kgtoolkit.documents import Document
from kgtoolkit.lm.detector import DEFAULT_ENCODER, Detector, Knowledge, Method, TrainSettings
from kgtoolkit.lm.options import parse_options
from kgtoolkit.lm.recipes.recipe import Recipe

__all__ = ["Recipe", "from_recipe"]


def from_recipe(defaults: Recipe) -> Method:
    """The method that trains this recipe. Every field of the recipe becomes one of its options."""

    def train(
        documents: Sequence[Document], knowledge: Knowledge | None, settings: TrainSettings, folder: Path
    ) -> None:
        named = settings.encoder != DEFAULT_ENCODER  # whoever names an encoder means its weights too
        recipe = parse_options(replace(defaults, scratch=False) if named else defaults, settings.options)
        recipe.check(has_graph=knowledge is not None, has_vectors=bool(knowledge and knowledge.vectors is not None))

        from kgtoolkit.lm.recipes.training import train_recipe

        train_recipe(recipe, documents, knowledge, settings, folder)

    def load(folder: Path, knowledge: Knowledge | None) -> Detector:
        from kgtoolkit.lm.recipes.scoring import RecipeDetector

        return RecipeDetector.load(folder, knowledge)

    graph = defaults.reads_mentions
    return Method(train, load, needs_graph=graph, uses_graph=graph, uses_vectors=defaults.fusion != "none")
