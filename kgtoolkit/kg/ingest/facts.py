"""Facts as keys, on their way into the store: kept apart by segment, then put in order."""

from collections.abc import Callable
from concurrent.futures import Executor
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from kgtoolkit.kg.arrays import distinct, from_numpy, in_order, joined, to_numpy
from kgtoolkit.kg.store import PREFERRED
from kgtoolkit.kg.stores.stored import STORED_FACTS

HELD_BYTES = 1 << 28
_SORTED_ROWS = 1 << 17
"""So many facts are sorted at a time, within the processor's cache."""
Numbers = NDArray[np.integer]


class Spool:
    """Takes `STORED_FACTS` in any order, and gives them back by segment. What outgrows memory waits on disk."""

    def __init__(self, folder: Path, segment: int) -> None:
        self._folder, self._segment = folder, segment
        self._held: list[pa.RecordBatch] = []
        self._bytes = 0

    def _path(self, number: int) -> Path:
        return self._folder / f"{number}.facts"

    def _numbers(self, facts: pa.Table | pa.RecordBatch) -> Numbers:
        return to_numpy(facts["subject"]) // self._segment

    def add(self, facts: pa.Table) -> None:
        self._held += facts.to_batches()
        self._bytes += facts.get_total_buffer_size()
        if self._bytes > HELD_BYTES:
            self._spill()

    def _spill(self) -> None:
        facts, self._held, self._bytes = joined(self._held, STORED_FACTS), [], 0
        numbers = self._numbers(facts)
        for number, rows in enumerate(np.split(in_order(numbers), np.bincount(numbers).cumsum())):
            if len(rows):
                with self._path(number).open("ab") as file:
                    file.write(facts.take(from_numpy(rows)).to_batches()[0].serialize())

    def take(self, start: int) -> list[pa.RecordBatch]:
        """The facts of the segment that starts at this key."""
        number = start // self._segment
        if any((self._numbers(batch) != number).any() for batch in self._held):
            self._spill()
        batches, self._held, self._bytes = self._held, [], 0
        if (path := self._path(number)).exists():
            messages = pa.ipc.MessageReader.open_stream(path.read_bytes())
            batches += (pa.ipc.read_record_batch(message, STORED_FACTS) for message in messages)
            path.unlink()
        return batches


def _remade(facts: list[pa.RecordBatch], make: Callable[[pa.ChunkedArray], pa.Array], threads: Executor) -> pa.Table:
    """Empties the list. Each column is freed once it is remade, as memory is far quicker to reuse than to get anew."""
    columns = dict(enumerate(pa.Table.from_batches(facts, STORED_FACTS).columns))
    facts.clear()

    def remade(number: int) -> pa.Array:
        column = make(columns.pop(number))
        pa.default_memory_pool().release_unused()
        return column

    return pa.table(list(threads.map(remade, list(columns))), schema=STORED_FACTS)


def combined(batches: list[pa.RecordBatch], threads: Executor) -> pa.Table:
    """`STORED_FACTS` in one chunk. Empties the list."""
    return _remade(batches, pa.ChunkedArray.combine_chunks, threads)


def _values(facts: pa.Table, rows: Numbers) -> Numbers:
    kinds, objects = (to_numpy(facts[name]).take(rows).astype(np.int64) for name in ("kind", "object"))
    return np.where(kinds == 0, objects, objects.max() + 1 + kinds)


def _string_ranks(name: str, facts: pa.Table, rows: Numbers) -> Numbers:
    coded = facts[name].chunk(0).take(from_numpy(rows)).dictionary_encode(null_encoding="encode")
    return to_numpy(pc.rank(coded.dictionary)).astype(np.int64).take(to_numpy(coded.indices))


def _demotion(facts: pa.Table, rows: Numbers) -> Numbers:
    return (to_numpy(facts["rank"]).take(rows) != PREFERRED).view(np.int8)


_TIE_BREAKERS: list[Callable[[pa.Table, Numbers], Numbers]] = [
    _values,
    *(partial(_string_ranks, name) for name in ("literal", "start", "end", "at")),
    _demotion,
]
"""What orders the facts of one subject and relation, as numbers from 0."""


def _pairs(first: Numbers, second: Numbers) -> Numbers:
    return (first - first.min()).astype(np.int64) * (int(second.max()) + 1) + second


def _sorted(facts: pa.Table, rows: Numbers) -> tuple[Numbers, Numbers, Numbers]:
    """The rows of some subjects' distinct facts in order; the rows that repeat one; and the row that each repeats.

    Each column sorts only the rows that the columns before it leave tied, so few strings are ever compared.
    """
    pairs = _pairs(*(to_numpy(facts[name]).take(rows) for name in ("subject", "relation")))
    order = in_order(pairs)
    rows, pairs = rows[order], pairs[order]
    differs = np.concatenate([[True], pairs[1:] != pairs[:-1], [True]])  # from the row before
    groups = differs[:-1].cumsum()
    for breaker in _TIE_BREAKERS:
        starts = differs[:-1].copy()  # the last breaker only puts the best of equal facts first
        if len(tied := np.flatnonzero(~(differs[:-1] & differs[1:]))):
            pairs = _pairs(differs[tied].cumsum(), breaker(facts, rows[tied]))
            order = in_order(pairs)
            rows[tied], pairs = rows[tied[order]], pairs[order]
            differs[tied[1:]] = pairs[1:] != pairs[:-1]
    firsts, repeats = np.flatnonzero(starts), np.flatnonzero(~starts)
    originals = rows[firsts[firsts.searchsorted(repeats) - 1]]
    firsts = firsts[(groups[firsts] * 2 + _demotion(facts, rows[firsts])).argsort(kind="stable")]
    return rows[firsts].astype(np.int32), rows[repeats], originals


def ordered(batches: list[pa.RecordBatch], threads: Executor) -> pa.Table:
    """One chunk of facts in `FACT_ORDER`, each once. Empties the list."""
    if not len(facts := combined(batches, threads)):
        return facts
    subjects = to_numpy(facts["subject"])
    rows = in_order(subjects)
    firsts = distinct(subjects[rows[::_SORTED_ROWS]])[1:].astype(subjects.dtype)
    pieces = np.split(rows, subjects.searchsorted(firsts, sorter=rows))
    rows, repeats, originals = map(np.concatenate, zip(*threads.map(partial(_sorted, facts), pieces), strict=True))
    del pieces
    if len(repeats):
        sources = to_numpy(facts["sources"]).copy()
        np.bitwise_or.at(sources, originals, sources[repeats])
        facts = facts.drop_columns("sources").append_column("sources", from_numpy(sources))
    batches = facts.to_batches()
    del facts, subjects
    return _remade(batches, lambda column: column.take(from_numpy(rows)), threads)
