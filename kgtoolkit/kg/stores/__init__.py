"""The two stores. `stored.py` holds what they share; the workspace remembers which one has its graph."""

from pathlib import Path
from typing import TYPE_CHECKING

from kgtoolkit.errors import InputError
from kgtoolkit.publishing import write_atomically

if TYPE_CHECKING:
    from kgtoolkit.kg.stores.stored import StoredGraph

EMBEDDED = "embedded"
_ADDRESS = "store"


def is_neo4j(address: object) -> bool:
    return isinstance(address, str) and "://" in address and address.lower().startswith(("bolt", "neo4j"))


def address_of(folder: Path) -> str:
    """Where the graph of this folder lives."""
    path = folder / _ADDRESS
    return path.read_text().strip() if path.exists() else EMBEDDED


def remember(folder: Path, address: str) -> None:
    write_atomically(folder / _ADDRESS, address.encode())


def open_store(folder: Path, address: str) -> "StoredGraph":
    if is_neo4j(address):
        from kgtoolkit.kg.stores.neo4j import Neo4jStore

        return Neo4jStore(address, folder)
    if address.lower() not in (EMBEDDED, "duckdb"):
        raise InputError(f"--store takes {EMBEDDED}, or an address such as bolt://localhost:7687")
    from kgtoolkit.kg.stores.embedded import EmbeddedStore

    return EmbeddedStore(folder)
