"""The workspace's verbs on entity vectors."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from kgtoolkit.errors import NotReadyError
from kgtoolkit.kg.embeddings.report import Embedded, Ranked, Space
from kgtoolkit.kg.embeddings.spaces import Spaces
from kgtoolkit.workspace.graph import GraphVerbs

if TYPE_CHECKING:
    from pykeen.models import Model
    from pykeen.triples import TriplesFactory

    from kgtoolkit.kg.embeddings.vectors import Vectors

File = str | os.PathLike[str]
TOP = 10


class VectorVerbs(GraphVerbs):
    def embed(
        self,
        model: str | None = None,
        dim: int | None = None,
        *,
        seconds: float | None = None,
        epochs: float | None = None,
        seed: int | None = None,
        fresh: bool = False,
        valid: File | None = None,
        test: File | None = None,
        valid_negatives: File | None = None,
        test_negatives: File | None = None,
    ) -> Embedded:
        """Trains vectors, or brings those that there are up to date. The model is TransE unless they have another."""
        from filelock import FileLock, Timeout

        store, spaces = self.store, Spaces(self.vectors_folder)
        from kgtoolkit.kg.embeddings.embedding import Embedding, Request

        files = (None if file is None else Path(file) for file in (valid, test, valid_negatives, test_negatives))
        request = Request(model, dim, seconds, epochs, seed, fresh, *files)
        self.vectors_folder.mkdir(exist_ok=True)
        try:
            with FileLock(self.vectors_folder / "lock", blocking=False):
                embedded = Embedding(store, spaces, request).run()
                if embedded.space:
                    pinned = {path.read_text() for path in self.models_folder.glob("*/v-*/space")}
                    spaces.keep_only({embedded.space.id, *pinned})
        except Timeout:
            raise NotReadyError(f"another `embed` is running in {self.path}: wait for it to end") from None
        return embedded

    def vectors(self, space: str | None = None) -> Vectors | None:
        """The latest vectors, or those of the space that a detector pins."""
        from kgtoolkit.kg.embeddings.vectors import Vectors

        saved = Spaces(self.vectors_folder).get(space)
        return Vectors(saved, self.store) if saved else None

    def vector_summary(self) -> Space | None:
        saved = Spaces(self.vectors_folder).get()
        return saved.space if saved else None

    def _trained(self) -> Vectors:
        self._latest()
        if (vectors := self.vectors()) is None:
            raise NotReadyError(f"{self.path} has no vectors: run `kgtoolkit embed` first")
        return vectors

    def predict(
        self, entity: str, relation: str, top: int = TOP, *, inverse: bool = False, new_only: bool = False
    ) -> list[Ranked]:
        """The likeliest values, or with `inverse` the likeliest subjects. `new_only` leaves out the graph's own.

        If none of the graph's own is in the top, the best of them comes last, with its rank.
        """
        from kgtoolkit.kg.embeddings.queries import predict

        vectors = self._trained()
        return predict(vectors, self.resolve(entity), self.resolve(relation, relation=True), top, inverse, new_only)

    def similar(self, entity: str, top: int = TOP) -> list[Ranked]:
        """The nearest entities, by cosine."""
        from kgtoolkit.kg.embeddings.queries import similar

        return similar(self._trained(), self.resolve(entity), top)

    def plausibility(self, subject: str, relation: str, value: str) -> float:
        """The probability that a triple is true, by the vectors alone."""
        from kgtoolkit.kg.embeddings.queries import plausibility

        vectors = self._trained()
        return plausibility(vectors, self.resolve(subject), self.resolve(relation, relation=True), self.resolve(value))

    def export_vectors(self, path: File, relations: bool = False) -> int:
        """Writes `.parquet` or `.npz`, and returns the number of vectors."""
        from kgtoolkit.kg.embeddings.export import export

        return export(self._trained(), Path(path), relations)

    def pykeen(self) -> tuple[Model, TriplesFactory]:
        """The vectors as a PyKEEN model, and the triples that it learnt, which map ids to its rows."""
        from kgtoolkit.kg.embeddings.pykeen_models import as_pykeen

        return as_pykeen(self._trained())
