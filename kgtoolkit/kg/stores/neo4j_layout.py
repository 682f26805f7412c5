"""How a graph lies in Neo4j: a named node for each entity, and a typed relationship for each fact."""

import re
from collections.abc import Iterable
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from kgtoolkit.kg.store import NORMAL
from kgtoolkit.kg.values import Kind

NODE = {
    "key": "key",
    "id": "id",
    "label": "name",
    "description": "description",
    "aliases": "aliases",
    "title": "title",
    "sitelinks": "sitelinks",
    "is_relation": "is_relation",
    "home": "home",
    "version": "version",
    "sources": "sources",
    "said": "said",
}
"""The property for each column of `STORED_ENTITIES`. Empty values, zeros and a `home` of its own are left out."""


class Labels:
    """Several graphs share a database by having labels of their own."""

    def __init__(self, graph: str) -> None:
        suffix = f"_{graph}" if graph else ""
        self.entity, self.value, self.graph, self.lock = (
            f"Kg{kind}{suffix}" for kind in ("Entity", "Value", "Graph", "Lock")
        )
        self.ours = f"r.relation IS NOT NULL AND (b:{self.entity} OR b:{self.value})"
        """Tells a fact `(a)-[r]->(b)` from a relationship that a user has drawn."""


def relationship_type(id: str, label: str | None) -> str:
    """`PLACE_OF_BIRTH`. Only letters, digits and `_`, so it is safe between backticks."""
    return "_".join(re.findall(r"[^\W_]+", (label or id).upper()))[:100] or "RELATED_TO"


def properties(entities: pa.Table) -> pa.Table:
    """Each property's value for every entity; null where it is left out."""
    kept = {name: entities[name].cast(pa.bool_()) for name in ("sitelinks", "is_relation", "version", "sources")}
    kept["aliases"] = pc.list_value_length(entities["aliases"]).cast(pa.bool_())
    kept["home"] = pc.not_equal(entities["home"], entities["key"])
    columns = {name: entities[column] for column, name in NODE.items()}
    for name, mask in kept.items():
        columns[name] = pc.if_else(mask, columns[name], pa.nulls(len(entities), columns[name].type))
    return pa.table(columns)


def used_properties(tables: Iterable[pa.Table]) -> list[str]:
    """Those that any of these entities has."""
    used = {name for each in map(properties, tables) for name in NODE.values() if each[name].null_count < len(each)}
    return [name for name in NODE.values() if name in used]


def relationship(fact: dict[str, Any]) -> dict[str, Any]:
    """A stored fact's properties. A fact whose value is no entity points at a node of its own, see `value`."""
    properties = {name: fact[name] for name in ("relation", "sources", "start", "end", "at") if fact[name] is not None}
    return properties if fact["rank"] == NORMAL else {**properties, "preferred": True}


def value(fact: dict[str, Any]) -> dict[str, Any]:
    return {"name": fact["literal"], "kind": Kind(fact["kind"]).name.lower()}
