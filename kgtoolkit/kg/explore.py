"""Paths between entities, and neighbourhoods as networkx graphs."""

from typing import TYPE_CHECKING

import numpy as np

from kgtoolkit.kg.arrays import to_numpy
from kgtoolkit.kg.lookup import Fact, described
from kgtoolkit.kg.store import Store
from kgtoolkit.kg.values import Kind

if TYPE_CHECKING:
    import networkx as nx

_FAN_IN = 2_000
_FRONTIER = 50_000
"""A search follows this many of the facts that point at an entity, from at most this many entities a step."""


def path(store: Store, start: int, end: int, max_hops: int, types: set[int]) -> list[Fact] | None:
    """A shortest chain of facts, each followed in either direction.

    That two entities share a type says little, so facts of the `types` relations are a last resort.
    """
    for avoided in (types, set()) if types else (types,):
        if (rows := _search(store, start, end, max_hops, avoided)) is not None:
            return described(store, rows)
    return None


def _search(store: Store, start: int, end: int, max_hops: int, avoided: set[int]) -> list[dict] | None:
    # For each side: how every entity seen so far was reached.
    reached: list[dict[int, list[dict]]] = [{start: []}, {end: []}]
    frontiers = [[start], [end]]
    for hops in range(max_hops + 1):
        if meetings := sorted(reached[0].keys() & reached[1].keys()):
            pointed_at = to_numpy(store.facts_to(meetings[:_FAN_IN], _FAN_IN)["object"])
            fan_in = dict(zip(*(each.tolist() for each in np.unique(pointed_at, return_counts=True)), strict=True))
            best = min(
                meetings[:_FAN_IN], key=lambda key: (sum(len(side[key]) for side in reached), fan_in.get(key, 0))
            )
            return reached[0][best] + reached[1][best][::-1]
        if hops == max_hops or not any(frontiers):
            break
        side = min((0, 1), key=lambda each: len(frontiers[each]) or _FRONTIER + 1)
        seen, other, keys = reached[side], reached[1 - side], frontiers[side][:_FRONTIER]
        limit = min(_FAN_IN, max(10, 4 * _FRONTIER // len(keys)))
        steps = [(row["subject"], row["object"], row) for row in store.facts(keys).to_pylist()]
        steps += [(row["object"], row["subject"], row) for row in store.facts_to(keys, limit).to_pylist()]
        # A hub's incoming facts are cut short, so look for it among the other side's own facts too.
        here = set(keys)
        theirs = store.facts(list(other)[:_FRONTIER])
        theirs = theirs.filter(np.isin(to_numpy(theirs["object"]), list(here)))
        steps += [(row["object"], row["subject"], row) for row in theirs.to_pylist()]
        frontiers[side] = []
        for source, target, row in steps:
            if row["kind"] == Kind.ENTITY and row["relation"] not in avoided and target not in seen:
                seen[target] = [*seen[source], row]
                frontiers[side].append(target)
    return None


def neighbourhood(store: Store, centres: list[int], hops: int, incoming: int) -> list[Fact]:
    """The facts within so many steps: all of each entity's own, and the first `incoming` that point at it."""
    seen, frontier = set(centres), centres
    rows: dict[tuple, dict] = {}
    for _ in range(hops):
        found = store.facts(frontier).to_pylist() + store.facts_to(frontier, incoming).to_pylist()
        rows.update((tuple(row.values()), row) for row in found)
        frontier = sorted({row[end] for row in found for end in ("subject", "object")} - seen - {-1})
        seen.update(frontier)
    return described(store, list(rows.values()))


def as_networkx(facts: list[Fact], centres: dict[str, str]) -> "nx.MultiDiGraph":
    """Entities are nodes, by id. A date, number or text is a node of its own, whose `kind` says which."""
    import networkx as nx

    graph = nx.MultiDiGraph()
    graph.add_nodes_from((id, {"label": label, "kind": "entity"}) for id, label in centres.items())
    for fact in facts:
        target = fact.value if fact.kind == "entity" else f"{fact.subject} {fact.relation} {fact.value}"
        graph.add_node(fact.subject, label=fact.subject_label, kind="entity")
        graph.add_node(target, label=fact.value_label, kind=fact.kind)
        details = {name: value for name in ("rank", "start", "end", "at", "source") if (value := getattr(fact, name))}
        graph.add_edge(fact.subject, target, relation=fact.relation, label=fact.relation_label, **details)
    return graph
