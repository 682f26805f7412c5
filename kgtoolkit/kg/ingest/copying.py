"""Moves a workspace's graph from one store to the other."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
from msgspec import structs

from kgtoolkit.errors import InputError, KgtoolkitError
from kgtoolkit.kg.arrays import to_numpy
from kgtoolkit.kg.ingest.locks import locked
from kgtoolkit.kg.stores import EMBEDDED, address_of, is_neo4j, open_store, remember
from kgtoolkit.kg.stores.stored import Change, StoredGraph
from kgtoolkit.progress import track


def use_store(folder: Path, address: str) -> None:
    """Makes that store the workspace's, and copies the graph there, key for key, if there is one."""
    address = address if is_neo4j(address) else address.lower().replace("duckdb", EMBEDDED)
    if address == address_of(folder):
        return
    with locked(folder / "lock"), closing(open_store(folder, address)) as target:
        with closing(open_store(folder, address_of(folder))) as source:
            if source.manifest.unfinished:
                raise InputError("the last ingest did not finish; run it again before copying the graph")
            if source.manifest.revision not in ("", target.manifest.revision):
                _copy(source, target, address)
        remember(folder, address)


def _copy(source: StoredGraph, target: StoredGraph, address: str) -> None:
    manifest = structs.replace(source.manifest, copied_at=source.manifest.revision)
    with target.writing():
        if is_neo4j(address) and target.manifest.revision not in ("", source.manifest.copied_at):
            raise InputError(f"{address} already holds another graph; add ?graph=NAME to the address to keep both")
        target.erase()
        target.write(_segments(source))
        if source.refresh() != manifest.revision:
            raise KgtoolkitError("the graph changed while it was being copied; run the command again")
        target.publish(manifest)


def _segments(store: StoredGraph) -> Iterator[Change]:
    for start in track(store.segments(), "Copying the graph", len(store.segments())):
        facts = store.fact_segment(start)
        yield Change(store.entity_segment(start), np.unique(to_numpy(facts["subject"])).astype(np.int64), facts)
