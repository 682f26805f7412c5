"""The models that benchmarks/methods.py trains, the published figures beside them, and how a cell is kept."""

from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec

from kgtoolkit import Result

T = TypeVar("T")

WORK = Path(__file__).parent / "work" / "methods"
TASKS = ("semantic", "entities", "typed", "contradiction")
GROUPS = {"comp": 92.1, "rec": 83.4, "sci": 69.7, "misc": 86.0, "pol": 81.9, "rel": 86.1}  # DATE's paper


class Model(NamedTuple):
    method: str
    options: dict[str, object] = {}
    seed: int = 0


DEFAULTS = ("date", "date-wklm", "date-ernie", "date-wklm-ernie", "date-wklm-coke", "nmf", "vae")
MODELS = {
    **{method: Model(method) for method in DEFAULTS},
    "rtd+dea": Model("date-ernie", {"rtd": 1}),
    "rtd+red+dea": Model("date-wklm-ernie", {"rtd": 1, "red": 1}),
    "no-dea": Model("date-wklm-ernie", {"dea": 0}),
    "date-wklm-seed-1": Model("date-wklm", seed=1),
    "grounded": Model("grounded"),
}

PUBLISHED = {  # the seminar's loss weights: our model, and its semantic and entities AUROC
    "RTD": ("date", 93.5, 66.8),
    "RTD + RED": ("date-wklm", 86.6, 69.9),
    "RTD + dEA": ("rtd+dea", 90.4, 61.6),
    "10 RTD + dEA": ("date-ernie", 87.0, 69.5),
    "RTD + RED + dEA": ("rtd+red+dea", 87.1, 71.3),
    "10 RTD + 10 RED + dEA": ("date-wklm-ernie", 84.8, 72.5),
}

PROBED = ("plain", "plain-whole", *DEFAULTS[:5])


class Cell(msgspec.Struct):
    train_cpu_seconds: float
    results: dict[str, list[Result]]


def path_of(name: str) -> Path:
    return WORK / "cells" / f"{name.replace(':', '.')}.json"


def finished(name: str, kind: type[T]) -> T | None:
    return msgspec.json.decode(path_of(name).read_bytes(), type=kind) if path_of(name).exists() else None
