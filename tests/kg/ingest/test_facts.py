import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgtoolkit.kg.arrays import in_order, joined, scattered
from kgtoolkit.kg.ingest import facts
from kgtoolkit.kg.stores.stored import FACT_ORDER, STORED_FACTS


def some_facts(draw, count):
    def fact():
        kind = draw.choice([0, 0, 1, 2])
        return {
            "subject": draw.randrange(30),
            "relation": draw.choice([0, 1, 2**31 - 1]),
            "kind": kind,
            "object": -1 if kind else draw.choice([0, 5, 2**31 - 1]),
            "literal": draw.choice(["", "a", "B", "é"]) if kind else None,
            "rank": draw.choice([1, 2]),
            **{name: draw.choice([None] * 5 + ["1941", "-0044"]) for name in ("start", "end", "at")},
            "sources": 1 << draw.choice([0, 1, 62]),
        }

    return pa.Table.from_pylist([fact() for _ in range(count)], STORED_FACTS)


@pytest.mark.parametrize("count", [0, 1, 40, 3000])
def test_facts_come_in_order_and_once_with_their_best_rank_and_all_their_sources(count, monkeypatch):
    monkeypatch.setattr(facts, "_SORTED_ROWS", 64)
    table, merged = some_facts(random.Random(count), count), {}
    for row in table.to_pylist():
        first = merged.setdefault(tuple((row | {"rank": 0, "sources": 0}).values()), row)
        first.update(rank=max(first["rank"], row["rank"]), sources=first["sources"] | row["sources"])
    with ThreadPoolExecutor(2) as threads:
        assert facts.ordered(table.to_batches(7), threads) == pa.Table.from_pylist(
            [*merged.values()], STORED_FACTS
        ).sort_by(FACT_ORDER)


@pytest.mark.parametrize("held", [0, 5000, 10**9])
def test_a_spool_gives_each_segment_its_facts_however_few_fit_in_memory(tmp_path, monkeypatch, held):
    monkeypatch.setattr(facts, "HELD_BYTES", held)
    spool, tables = facts.Spool(tmp_path, 8), [some_facts(random.Random(seed), 40 * seed) for seed in range(5)]
    for table in tables:
        spool.add(table)
    rows = pa.concat_tables(tables).to_pylist()
    for start in range(0, 40, 8):
        assert joined(spool.take(start), STORED_FACTS).to_pylist() == [r for r in rows if 0 <= r["subject"] - start < 8]


@pytest.mark.parametrize("scale", [1, 2**60])
def test_in_order_is_a_stable_argsort(scale):
    numbers = np.random.default_rng(0).integers(-3, 4, 500) * scale
    assert (in_order(numbers) == numbers.argsort(kind="stable")).all()


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.tuples(st.booleans(), st.none() | st.text(max_size=3))), st.integers(0, 2))
def test_scattered_strings_stand_at_their_places(rows, offset):
    strings = pa.array(["skipped"] * offset + [text for placed, text in rows if placed], pa.string())[offset:]
    column = scattered(strings, np.array([placed for placed, _ in rows], bool))
    column.validate(full=True)
    assert column.to_pylist() == [text if placed else None for placed, text in rows]
