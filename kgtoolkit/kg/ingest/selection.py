"""Which rows of a batch one pass over a source keeps."""

from dataclasses import replace
from functools import lru_cache
from hashlib import blake2b
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from kgtoolkit.kg.readers.batch import STATEMENTS, Batch


def fingerprints(ids: list[str]) -> NDArray[np.int64]:
    """A set of ids as sorted numbers, which workers map from one file. A rare clash only keeps an entity too many."""
    return np.array([int.from_bytes(blake2b(id.encode(), digest_size=8).digest(), signed=True) for id in ids], np.int64)


@lru_cache(maxsize=1)
def _wanted(path: str) -> NDArray[np.int64]:
    return np.load(Path(path), mmap_mode="r")


class Selection(msgspec.Struct, frozen=True):
    """By default, everything. The records of relations pass every filter."""

    relations: tuple[str, ...] = ()
    """Keep the facts of these relations alone."""
    outline: bool = False
    """Leave descriptions out."""
    types: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()
    """Keep the entities that have one of these as the value of a relation in `types`."""
    min_sitelinks: int = 0
    wanted: str = ""
    """Keep the entities whose sorted `fingerprints` are in this file, and redirects to them."""

    def apply(self, batch: Batch) -> Batch:
        if self == Selection():
            return batch
        names, facts = batch.names, batch.statements.cast(STATEMENTS)
        relations = names["id"].filter(names["is_relation"]).combine_chunks()
        keep = []
        if self.classes:
            typed = pc.and_(_among(facts["relation"], self.types), _among(facts["value"], self.classes))
            keep.append(facts["subject"].filter(typed))
        if self.min_sitelinks:
            keep.append(names["id"].filter(pc.greater_equal(names["sitelinks"], self.min_sitelinks)))
        if self.wanted:
            ids = pa.chunked_array(names["id"].chunks + names["redirect"].chunks + facts["subject"].chunks, pa.string())
            ids, wanted = ids.unique().drop_null(), _wanted(self.wanted)
            marks = fingerprints(ids.to_pylist())
            found = np.searchsorted(wanted, marks, "right") > np.searchsorted(wanted, marks)
            keep.append(pa.chunked_array([ids.filter(found)]))
        for ids in keep:
            ids = pa.concat_arrays([*ids.chunks, relations])
            names = names.filter(pc.or_(pc.is_in(names["id"], ids), pc.is_in(names["redirect"], ids)))
            facts = facts.filter(pc.is_in(facts["subject"], ids))
        if self.relations:
            facts = facts.filter(
                pc.or_(_among(facts["relation"], self.relations), pc.is_in(facts["subject"], relations))
            )
        if self.outline:
            column = names.schema.get_field_index("description")
            names = names.set_column(column, "description", pa.nulls(len(names), pa.string()))
        return replace(batch, names=names, statements=facts)


def _among(column: pa.ChunkedArray, values: tuple[str, ...]) -> pa.ChunkedArray:
    return pc.is_in(column, pa.array(values, pa.string()))
