"""How a graph lies in Neo4j: a named node for each entity, and a typed relationship for each fact."""

import re
from typing import Any

import pyarrow as pa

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


def properties(entities: pa.Table) -> dict[str, list[Any]]:
    """Each property's value for every entity; None where it is left out."""
    columns = {name: entities[column].to_pylist() for column, name in NODE.items()}
    for name in ("aliases", "sitelinks", "is_relation", "version", "sources"):
        columns[name] = [value or None for value in columns[name]]
    columns["home"] = [None if home == key else home for key, home in zip(columns["key"], columns["home"], strict=True)]
    return columns


def relationship(fact: dict[str, Any]) -> dict[str, Any]:
    """A stored fact's properties. A fact whose value is no entity points at a node of its own, see `value`."""
    properties = {name: fact[name] for name in ("relation", "sources", "start", "end", "at") if fact[name] is not None}
    return properties if fact["rank"] == NORMAL else {**properties, "preferred": True}


def value(fact: dict[str, Any]) -> dict[str, Any]:
    return {"name": fact["literal"], "kind": Kind(fact["kind"]).name.lower()}
