"""Questions that the vectors answer on their own."""

from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from kgtoolkit.errors import InputError, NotReadyError
from kgtoolkit.kg.arrays import find, to_numpy
from kgtoolkit.kg.embeddings.report import Ranked
from kgtoolkit.kg.embeddings.vectors import Vectors
from kgtoolkit.kg.lookup import labels
from kgtoolkit.kg.store import Keys

if TYPE_CHECKING:
    from kgtoolkit.kg.embeddings.learner import Learner


def similar(vectors: Vectors, entity: int, top: int) -> list[Ranked]:
    vector = _vector(vectors, entity)
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors.matrix, vectors.matrix)).clip(min=1e-12)
    cosines = vectors.matrix @ (vector / np.linalg.norm(vector)) / lengths
    return _best(vectors, cosines, top, without=np.array([entity]))[1]


def predict(vectors: Vectors, entity: int, relation: int, top: int, inverse: bool, new_only: bool) -> list[Ranked]:
    store, geometry = vectors.store, vectors.geometry
    directed = 2 * _row(vectors, vectors.triples.relations, relation) + inverse
    learner = None if geometry else _learner(vectors)
    if geometry:
        query = geometry.query(_vector(vectors, entity), vectors.directed[directed])
        parts = np.array_split(vectors.matrix, 1 + vectors.matrix.size // 2**18)
        scores = np.concatenate([geometry.score(query, part) for part in parts])
    elif learner:
        import torch

        pair = torch.tensor([[_row(vectors, vectors.triples.entities, entity)], [directed]], device=learner.device)
        scores = learner.ranker(None)(*pair)[0].cpu().numpy()
    facts = store.facts_to([entity], 2**31 - 1) if inverse else store.facts([entity])
    known = to_numpy(facts["subject" if inverse else "object"])[to_numpy(facts["relation"]) == relation]
    itself = np.setdiff1d([entity], known)  # always near its own query, and seldom an answer
    keys, best = _best(vectors, scores, top, np.append(itself, known) if new_only else itself, known)
    triples = np.stack(np.broadcast_arrays(entity, relation, keys), 1)
    probabilities = _plausibilities(vectors, triples[:, ::-1] if inverse else triples, learner).tolist()
    rows = zip(best, probabilities, np.isin(keys, known).tolist(), strict=True)
    return [replace(ranked, plausibility=probability, known=held) for ranked, probability, held in rows]


def plausibility(vectors: Vectors, subject: int, relation: int, value: int) -> float:
    _row(vectors, vectors.triples.relations, relation)
    for entity in (subject, value):
        if vectors.geometry:
            _vector(vectors, entity)
        else:
            _row(vectors, vectors.triples.entities, entity)
    learner = None if vectors.geometry else _learner(vectors)
    return float(_plausibilities(vectors, np.array([[subject, relation, value]]), learner)[0])


def _plausibilities(vectors: Vectors, keys: Keys, learner: "Learner | None") -> NDArray[np.float32]:
    if learner is None:
        return vectors.plausibility(*keys.T)
    return vectors.calibration.of(learner.score, vectors.triples.rows_of(keys), vectors.degrees)


def _learner(vectors: Vectors) -> "Learner":
    from kgtoolkit.kg.embeddings.learner import make_learner
    from kgtoolkit.kg.embeddings.recipes import recipe_of
    from kgtoolkit.kg.embeddings.updating import inherit

    summary, triples = vectors.summary, vectors.triples
    learner = make_learner(recipe_of(summary.model, summary.dim), triples, triples.rows, summary.seed)
    inherit(learner, triples, vectors)
    return learner


def _best(
    vectors: Vectors, scores: NDArray[np.float32], top: int, without: Keys, wanted: Keys | None = None
) -> tuple[Keys, list[Ranked]]:
    """The `top` best, and after them the best of `wanted` if it is not among them."""
    if top < 1:
        raise InputError(f"--top must be at least 1, and is {top}")
    rows = np.flatnonzero(~np.isin(vectors.triples.entities, without))
    rows = rows[np.argsort(-scores[rows])]
    keys, places = vectors.triples.entities[rows], np.arange(min(top, len(rows)))
    if wanted is not None:
        places = np.union1d(places, np.flatnonzero(np.isin(keys, wanted))[:1])
    names = labels(vectors.store, keys[places])
    return keys[places], [Ranked(i + 1, *names[keys[i]], float(scores[rows[i]])) for i in places.tolist()]


def _vector(vectors: Vectors, entity: int) -> NDArray[np.float32]:
    if not (vector := vectors.of([entity])[0]).any():
        raise _no_vector(vectors, entity)
    return vector


def _row(vectors: Vectors, table: Keys, key: int) -> int:
    if (row := int(find(table, np.array(key)))) < 0:
        raise _no_vector(vectors, key)
    return row


def _no_vector(vectors: Vectors, key: int) -> InputError | NotReadyError:
    _, label = labels(vectors.store, [key])[key]
    if vectors.summary.revision != vectors.store.refresh():
        return NotReadyError(f"{label} has no vector, and the graph has changed: run `kgtoolkit embed` first")
    return InputError(f"{label} has no vector, since it is in no fact that joins two entities")
