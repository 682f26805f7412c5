"""Vectors with their ids and labels, as Parquet or NumPy files."""

from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa

from kgtoolkit.errors import InputError
from kgtoolkit.kg.arrays import from_numpy
from kgtoolkit.kg.embeddings.neighbours import Matrix
from kgtoolkit.kg.embeddings.vectors import Vectors
from kgtoolkit.kg.store import Keys, Store
from kgtoolkit.publishing import check_destination, replacing

_AT_ONCE = 1 << 16


def _parquet(file: IO[bytes], store: Store, keys: Keys, matrix: Matrix) -> None:
    from pyarrow.parquet import ParquetWriter

    schema = pa.schema({"id": pa.string(), "label": pa.string(), "vector": pa.list_(pa.float32(), matrix.shape[1])})
    with ParquetWriter(file, schema, use_dictionary=False) as writer:
        for start in range(0, len(keys), _AT_ONCE):
            names, part = store.entities(keys[start : start + _AT_ONCE]), matrix[start : start + _AT_ONCE]
            vectors = pa.FixedSizeListArray.from_arrays(from_numpy(part.ravel()), matrix.shape[1])
            writer.write_table(pa.table([names["id"], names["label"], vectors], schema=schema))


def _npz(file: IO[bytes], store: Store, keys: Keys, matrix: Matrix) -> None:
    names = store.entities(keys)
    ids, labels = (np.array([text or "" for text in names[column].to_pylist()]) for column in ("id", "label"))
    np.savez(file, ids=ids, labels=labels, vectors=matrix)


WRITERS = {".parquet": _parquet, ".npz": _npz}


def export(vectors: Vectors, path: Path, relations: bool) -> int:
    if (write := WRITERS.get(path.suffix.lower())) is None:
        raise InputError(f"{path}: the name must end in {' or '.join(WRITERS)}")
    check_destination(path)
    triples = vectors.triples
    keys, matrix = (triples.relations, vectors.directed[::2]) if relations else (triples.entities, vectors.matrix)
    with replacing(path) as aside, aside.open("wb") as file:
        write(file, vectors.store, keys, matrix)
    return len(keys)
