"""Sorted arrays as look-up tables, which work as well mapped from disk as in memory."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from kgtoolkit.kg.arrays import borders, expand, find

Array = NDArray[Any]


def find_all(ordered: Array, values: Array) -> tuple[Array, Array]:
    """Every place of each value in a sorted array, as (the value's number, the place)."""
    return expand(ordered.searchsorted(values), ordered.searchsorted(values, side="right"))


def largest(groups: Array, values: Array) -> Array:
    """For each row, the largest value of its group. A group's rows stand together."""
    starts = borders(groups)
    return np.maximum.reduceat(values, np.flatnonzero(starts))[starts.cumsum() - 1]


def pair(high: Array, low: Array) -> Array:
    """Two numbers below 2³² as one, which sorts by the first."""
    return (high.astype(np.int64) << 32) | low.astype(np.int64)


class Table(Struct, frozen=True):
    """A row of numbers for each code. A code that it lacks has zeros."""

    codes: Array  # (n,), sorted and distinct
    rows: Array  # (n, ...)

    def __getitem__(self, codes: Array) -> Array:
        positions = find(self.codes, codes)
        rows = np.zeros(codes.shape + self.rows.shape[1:], np.float32)
        rows[positions >= 0] = self.rows[positions[positions >= 0]]
        return rows

    @classmethod
    def of_sums(cls, codes: Array, rows: Array) -> "Table":
        order = codes.argsort(kind="stable")
        starts = np.flatnonzero(borders(codes[order]))
        return cls(codes[order[starts]], np.add.reduceat(rows[order], starts, dtype=np.float32))

    @classmethod
    def of_counts(cls, codes: Array) -> "Table":
        distinct, counts = np.unique(codes, return_counts=True)
        return cls(distinct, counts.astype(np.float32))

    @classmethod
    def total(cls, tables: Sequence["Table"]) -> "Table":
        return cls.of_sums(np.concatenate([t.codes for t in tables]), np.concatenate([t.rows for t in tables]))

    @classmethod
    def named(cls, arrays: Mapping[str, Array], name: str) -> "Table":
        return cls(arrays[f"{name}-codes"], arrays[f"{name}-rows"])

    def arrays(self, name: str) -> dict[str, Array]:
        return {f"{name}-codes": self.codes, f"{name}-rows": self.rows}


def save_arrays(folder: Path, arrays: Mapping[str, Array]) -> None:
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array, allow_pickle=False)


def map_arrays(folder: Path) -> dict[str, Array]:
    return {path.stem: np.asarray(np.load(path, mmap_mode="r")) for path in folder.glob("*.npy")}
