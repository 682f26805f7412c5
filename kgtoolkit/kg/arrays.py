"""Searching arrays, and moving them between Arrow and NumPy.

`pyarrow.array` and `to_numpy` import pandas, which would slow a cold start.
"""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

_MANY = 500


def find(ordered: NDArray[Any], values: NDArray[Any]) -> NDArray[np.int64]:
    """Where each value is in a sorted array; -1 if it is not."""
    if not len(ordered):
        return np.full(np.shape(values), -1)
    if min(len(ordered), np.size(values)) < _MANY:
        places = np.searchsorted(ordered, values)
    else:  # searches in order keep to the processor's cache, and take a third of the time
        order, places = np.argsort(values, axis=None), np.empty(np.shape(values), np.int64)
        places.put(order, np.searchsorted(ordered, np.take(values, order)))
    places = places.clip(max=len(ordered) - 1)
    return np.where(ordered[places] == values, places, -1)


def to_numpy(column: pa.Array | pa.ChunkedArray) -> NDArray[Any]:
    """A read-only view of a column of numbers or booleans without nulls."""
    if not len(column):
        return np.empty(0, "bool" if column.type == pa.bool_() else str(column.type))
    if isinstance(column, pa.ChunkedArray):
        column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    return np.from_dlpack(column.cast(pa.uint8())).view(bool) if column.type == pa.bool_() else np.from_dlpack(column)


def from_numpy(numbers: NDArray[Any]) -> pa.Array:
    data = np.packbits(numbers, bitorder="little") if numbers.dtype == bool else np.ascontiguousarray(numbers)
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), [None, pa.py_buffer(data)])


def from_strings(strings: list[str | None]) -> pa.Array:
    encoded = [text.encode() if text else b"" for text in strings]
    ends = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    valid = np.packbits(np.array([text is not None for text in strings], bool), bitorder="little")
    return pa.Array.from_buffers(pa.string(), len(strings), list(map(pa.py_buffer, (valid, ends, b"".join(encoded)))))


def scattered(strings: pa.Array, places: NDArray[np.bool_]) -> pa.Array:
    """The strings at the true places, and nulls between them. No character is copied."""
    if not len(strings):
        return pa.nulls(len(places), pa.string())
    _, ends, characters = strings.buffers()
    ends = np.frombuffer(ends, np.int32)[strings.offset :].take(np.append(0, places).cumsum())
    valid = places.copy()
    valid[places] = to_numpy(strings.is_valid())
    return pa.Array.from_buffers(
        pa.string(), len(places), [from_numpy(valid).buffers()[1], pa.py_buffer(ends), characters]
    )


def joined(batches: list[pa.RecordBatch], schema: pa.Schema) -> pa.Table:
    """One table of one chunk, even if there are no batches."""
    batches = batches or [pa.record_batch([pa.nulls(0, field.type) for field in schema], schema=schema)]
    return pa.Table.from_batches(batches, schema).combine_chunks()


def expand(starts: NDArray[Any], stops: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Every position in the half-open ranges, as (the range's number, the position)."""
    sizes = np.maximum(stops - starts, 0)
    owners = np.repeat(np.arange(len(sizes)), sizes)
    return owners, np.arange(len(owners)) + (starts - sizes.cumsum() + sizes)[owners]


def borders(*columns: NDArray[Any]) -> NDArray[Any]:
    """Whether each row differs from the one before it."""
    changed = np.zeros(len(columns[0]), bool)
    changed[:1] = True
    for column in columns:
        changed[1:] |= column[1:] != column[:-1]
    return changed


def distinct(ordered: NDArray[Any]) -> NDArray[np.int64]:
    """`np.unique` for numbers that are sorted already."""
    return ordered[borders(ordered)].astype(np.int64)


def in_order(numbers: NDArray[Any]) -> NDArray[np.int64]:
    """A stable argsort. It is far quicker where each number leaves room for its row in the low bits."""
    bits = len(numbers).bit_length()
    if not len(numbers) or max(int(numbers.max()), -int(numbers.min())).bit_length() + bits > 63:
        return numbers.argsort(kind="stable")
    packed = np.left_shift(numbers, bits, dtype=np.int64)
    packed |= np.arange(len(numbers), dtype=np.uint32)
    packed.sort()
    packed &= (1 << bits) - 1
    return packed
