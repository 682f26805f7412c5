"""A trained `grounded` model's files."""

from msgspec import Struct

from kgtoolkit.kg.checking.relations import Relation
from kgtoolkit.lm.grounded.scale import Scale

RECORD = "grounded.json"
TOKENIZER = "tokenizer.json"
READER = "reader.onnx"
JUDGE = "judge.onnx"
ARRAYS = "arrays.safetensors"
WEIGHTS = "reader.safetensors"
"""The reader for torch, which scores on a GPU. The encoder's `config.json` stands beside it."""


class Model(Struct, frozen=True):
    tokens: int
    """The most that the encoder takes at once."""
    frozen: int
    scale: Scale
    relations: list[Relation] = []
    """In the order of the reader's outputs. Empty for a model that has only the topic score."""
    classes: list[int] = []
    """The classes that the reader knows, commonest first."""

    @property
    def class_rows(self) -> dict[int, int]:
        return {class_: row for row, class_ in enumerate(self.classes, 1)}
