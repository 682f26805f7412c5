"""From the heads' probabilities to results: normality is 1/n Σ p_RTD + λ/m Σ p, for each entity head in the score."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from msgspec import Struct

from kgtoolkit.documents import Document
from kgtoolkit.lm.calibration import THRESHOLD, Calibration
from kgtoolkit.lm.detector import Knowledge
from kgtoolkit.lm.recipes.reading import Floats, Reader, Reading
from kgtoolkit.lm.recipes.recipe import Recipe
from kgtoolkit.publishing import read_record
from kgtoolkit.results import Finding, Result

RECORD = "recipe.json"


def pooled(head: str, reading: Reading, recipe: Recipe) -> float | None:
    """The head's term for a document; None if it judged nothing there."""
    judged = reading.heads[head][~np.isnan(reading.heads[head])]
    if not len(judged):
        return None
    return float(judged.min() if recipe.pooling == "worst" and head != "rtd" else judged.mean())


def usual_terms(readings: Sequence[Reading], recipe: Recipe) -> dict[str, float]:
    """Each head's mean term over normal documents. It stands in where the head has nothing to judge."""
    terms = {head: [pooled(head, reading, recipe) for reading in readings] for head in recipe.terms}
    return {head: float(np.mean([t for t in found if t is not None] or [1.0])) for head, found in terms.items()}


def normality(reading: Reading, recipe: Recipe, usual: Mapping[str, float]) -> dict[str, float]:
    """The score as `whole`, and those of its parts, `topic` and `fact`, that the recipe has."""
    terms = {head: usual[head] if (term := pooled(head, reading, recipe)) is None else term for head in recipe.terms}
    parts = {"topic": terms.pop("rtd")} if "rtd" in terms else {}
    if terms:
        parts["fact"] = sum(terms.values())
    return parts | {"whole": parts.get("topic", 0.0) + recipe.entity_weight * parts.get("fact", 0.0)}


def surprises(reading: Reading, recipe: Recipe) -> Floats:
    """For each mention, -log p summed over the score's entity heads."""
    heads = [reading.heads[head] for head in recipe.terms if head != "rtd"]
    return -np.log(np.maximum(np.nan_to_num(heads, nan=1.0), 1e-300)).sum(axis=0) if heads else np.empty(0)


class Trained(Struct, frozen=True):
    recipe: Recipe
    decoys: list[int]
    usual: dict[str, float]
    calibrations: dict[str, Calibration]
    """For each part of the score, and for a `mention`."""

    @classmethod
    def fit(cls, recipe: Recipe, decoys: list[int], held_out: Sequence[Reading], flag_share: float) -> "Trained":
        usual = usual_terms(held_out, recipe)
        scores = [normality(reading, recipe, usual) for reading in held_out]
        raw = {part: [-score[part] for score in scores] for part in scores[0]}
        raw["mention"] = [surprise for reading in held_out for surprise in surprises(reading, recipe)] or [np.log(2)]
        return cls(recipe, decoys, usual, {part: Calibration.fit(raw[part], None, flag_share) for part in raw})


class RecipeDetector:
    def __init__(self, trained: Trained, reader: Reader) -> None:
        self.trained, self.reader = trained, reader

    @classmethod
    def load(cls, folder: Path, knowledge: Knowledge | None) -> "RecipeDetector":
        trained = read_record(folder / RECORD, Trained)
        return cls(trained, Reader(folder, trained.recipe, trained.decoys, knowledge))

    def score(self, batches: Iterable[Sequence[Document]]) -> Iterator[list[Result]]:
        for documents in batches:
            readings = self.reader.read(documents, self.trained.recipe.terms)
            labels = self.reader.labels([mention for reading in readings for mention in reading.mentions])
            yield [self._result(d, reading, labels) for d, reading in zip(documents, readings, strict=True)]

    def _result(self, document: Document, reading: Reading, labels: Mapping[str, str]) -> Result:
        recipe, calibrations = self.trained.recipe, self.trained.calibrations
        scores = normality(reading, recipe, self.trained.usual)
        odd = {part: calibrations[part].anomaly(-score, 0) for part, score in scores.items()}
        findings = tuple(
            Finding(m.start, m.end, m.text, m.entity, calibrations["mention"].anomaly(surprise, 0))
            for m, surprise in zip(reading.mentions, surprises(reading, recipe), strict=False)
        )
        names = {each.entity: labels[each.entity] for each in findings if each.entity and each.entity in labels}
        whole = odd["whole"]
        return Result(
            document.id, whole, odd.get("topic"), odd.get("fact"), whole > THRESHOLD, mentions=findings, labels=names
        )
