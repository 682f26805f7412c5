"""The workspace's verbs on the graph."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from kgtoolkit.errors import InputError, NotReadyError
from kgtoolkit.kg import stores
from kgtoolkit.kg.ingest.launching import head_start
from kgtoolkit.kg.options import Ingested, OwnGraph, Slice
from kgtoolkit.kg.stores.manifest import Counts
from kgtoolkit.workspace.folder import Folder

if TYPE_CHECKING:
    import networkx as nx

    from kgtoolkit import corpus
    from kgtoolkit.files import Source
    from kgtoolkit.kg.edits import Edit, Edited
    from kgtoolkit.kg.lookup import Entity, Fact
    from kgtoolkit.kg.stores.draft import Draft
    from kgtoolkit.kg.stores.stored import StoredGraph

HOPS, INCOMING, MAX_HOPS = 1, 50, 6


class GraphVerbs(Folder):
    def store_address(self) -> str:
        """`embedded`, or the address of the Neo4j server that holds the graph."""
        return stores.address_of(self.graph_folder)

    @cached_property
    def store(self) -> StoredGraph:
        store = stores.open_store(self.graph_folder, self.store_address())
        if not store.manifest.revision:
            store.close()
            if store.manifest.unfinished:
                raise NotReadyError(f"the first ingest into {self.store_address()} has not finished: run it again")
            raise NotReadyError(f"{self.path} has no graph: run `kgtoolkit ingest FILE` first")
        return store

    def _latest(self) -> StoredGraph:
        self.store.refresh()
        return self.store

    def has_graph(self) -> bool:
        try:
            return self.graph_folder.exists() and self.store is not None
        except NotReadyError:
            return False

    def graph_counts(self) -> Counts:
        """All zero if there is no graph."""
        return self._latest().manifest.counts if self.has_graph() else Counts()

    def ingest(
        self,
        *sources: Source,
        store: str | None = None,
        language: str | None = None,
        format: str | None = None,
        slice: Slice = Slice(),  # noqa: B008  (frozen)
        mentioned_in: corpus.Sources | None = None,
        own_graph: OwnGraph = OwnGraph(),  # noqa: B008
    ) -> Ingested:
        """Adds files, `-`, `wikidata` (its API) or a Neo4j address to the graph.

        `store` says where the graph lives from now on; one that the workspace has already is copied there first.
        """
        if not sources and not store:
            raise InputError("name a file to ingest")
        with head_start(sources):
            from kgtoolkit import corpus
            from kgtoolkit.kg.ingest import copying, run

            run.files_among(sources)  # a mistyped name makes no workspace and moves no graph
            self.create()
            if store:
                copying.use_store(self.graph_folder, store)
            texts = None if mentioned_in is None else (document.text for document in corpus.read(mentioned_in))
            request = run.Request(sources, language, format, slice, texts, own_graph, self.vocabulary)
            with ThreadPoolExecutor(1) as thread, self._store_to_write() as graph:
                ingested = run.ingest(
                    self.graph_folder, graph, request, lambda it: thread.submit(self._graph_drafted, it)
                )
        if self.has_graph():
            self._graph_changed()
        return ingested

    @contextmanager
    def _store_to_write(self) -> Iterator[StoredGraph]:
        """A store that no reader is using. Afterwards `store` shows what was written."""
        cached = vars(self)
        if "store" in cached and self.store.address != self.store_address():
            # The linker and the detectors hold the store that was.
            for name in [name for name in cached if isinstance(getattr(type(self), name, None), cached_property)]:
                del cached[name]
        store = stores.open_store(self.graph_folder, self.store_address())
        try:
            yield store
            if store.manifest.revision:
                cached.setdefault("store", store).refresh()
        finally:
            if cached.get("store") is not store:
                store.close()

    def _graph_drafted(self, draft: Draft) -> None:
        """Called on a thread of its own while a first load is written. `_graph_changed` makes up for any failure."""

    def _graph_changed(self) -> None:
        """Called after an ingest, for the parts that follow the graph."""

    def edit(self, add: Sequence[Edit] = (), remove: Sequence[Edit] = ()) -> Edited:
        """Each edit is (subject, relation, value), in ids or names. Adding with a new name creates the entity."""
        from kgtoolkit.kg.ingest import run

        if not add and not remove:
            raise InputError("nothing to change: give --add S R V or --remove S R V")
        if remove:
            self._latest()
        self.create()
        with self._store_to_write() as graph:
            return run.edit(self.graph_folder, graph, add, remove)

    def resolve(self, id_or_name: str, relation: bool | None = False) -> int:
        """The key of an entity, a relation, or with None either. An ambiguous name's error lists the candidates."""
        from kgtoolkit.kg.lookup import resolve

        return resolve(self._latest(), id_or_name, relation)

    def show(self, id_or_name: str) -> Entity:
        from kgtoolkit.kg.lookup import entity

        return entity(self.store, self.resolve(id_or_name, None))

    def path_between(self, start: str, end: str, max_hops: int = MAX_HOPS) -> list[Fact] | None:
        """The facts that connect two entities, in order, or None if none do within so many steps."""
        from kgtoolkit.kg.explore import path

        types = set(self.store.keys(self.vocabulary.type).tolist()) - {-1}
        return path(self.store, self.resolve(start), self.resolve(end), max_hops, types)

    def neighbourhood(self, *entities: str, hops: int = HOPS, incoming: int = INCOMING) -> nx.MultiDiGraph:
        """The facts within `hops` steps; of those that point at an entity, the first `incoming`."""
        from kgtoolkit.kg.explore import as_networkx, neighbourhood
        from kgtoolkit.kg.lookup import labels

        keys = [self.resolve(each) for each in entities]
        return as_networkx(neighbourhood(self.store, keys, hops, incoming), dict(labels(self.store, keys).values()))

    def export(
        self, path: Source, *entities: str, hops: int = HOPS, incoming: int = INCOMING, neo4j_admin: bool = False
    ) -> int:
        """Writes the graph, or these entities' neighbourhood, as the extension says. Returns how many facts."""
        from kgtoolkit.kg import explore, export

        if neo4j_admin:
            from kgtoolkit.kg.stores.neo4j_import import write_import_files

            if entities:
                raise InputError("neo4j-admin's files hold the whole graph, so they take no entities")
            return write_import_files(self._latest(), Path(path))
        if not entities:
            return export.write(Path(path), export.all_facts(self._latest()))
        keys = [self.resolve(each) for each in entities]
        return export.write(Path(path), [explore.neighbourhood(self.store, keys, hops, incoming)])
