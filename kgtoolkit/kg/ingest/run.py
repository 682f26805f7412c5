"""An ingest from end to end, and the other writes to a workspace's graph."""

import errno
import re
import shutil
import time
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
from filelock import FileLock, Timeout
from msgspec import structs

from kgtoolkit.errors import InputError, KgtoolkitError
from kgtoolkit.files import Source, is_stdin
from kgtoolkit.kg.arrays import to_numpy
from kgtoolkit.kg.edits import Edit, Edited, Plan
from kgtoolkit.kg.ingest.merge import Update, merge
from kgtoolkit.kg.ingest.parts import Parts
from kgtoolkit.kg.ingest.reading import FileReader, stage_batches
from kgtoolkit.kg.ingest.slices import Names, stage_files
from kgtoolkit.kg.ingest.staging import digest, identity, is_file
from kgtoolkit.kg.options import Ingested, OwnGraph, Slice
from kgtoolkit.kg.readers.batch import Reading
from kgtoolkit.kg.stores import EMBEDDED, address_of, is_neo4j, open_store, remember
from kgtoolkit.kg.stores.manifest import Manifest
from kgtoolkit.kg.stores.stored import Change, StoredGraph
from kgtoolkit.kg.vocabulary import Vocabulary
from kgtoolkit.progress import say, track

_KEPT_SECONDS = 7 * 24 * 3600
"""How long the parts of an ingest that stopped wait for its rerun."""
_ONCE = "once-"


@dataclass(frozen=True)
class Request:
    sources: Sequence[Source]
    language: str | None
    format: str | None
    slice: Slice
    texts: Iterable[str] | None
    own_graph: OwnGraph
    vocabulary: Vocabulary


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """One holder at a time. A failure to write within the block becomes a message."""
    lock = FileLock(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(timeout=2)
        except Timeout:
            say("Waiting for another command that is changing this graph")
            lock.acquire()
        yield
    except (OSError, duckdb.IOException, duckdb.OutOfMemoryException) as error:
        cause = "the disk is full" if getattr(error, "errno", 0) == errno.ENOSPC else str(error).split("\n")[0]
        raise KgtoolkitError(f"{path.parent}: cannot write ({cause}); the graph is as it was") from None
    finally:
        lock.release()


@contextmanager
def _writing(folder: Path, store: StoredGraph) -> Iterator[Path]:
    """Keeps other writers out, and gives an empty scratch folder."""
    scratch = folder / "scratch"
    with _locked(folder / "lock"), store.writing():
        if store.address != address_of(folder):
            raise KgtoolkitError("the graph has moved to another store meanwhile; run the command again")
        try:
            shutil.rmtree(scratch, ignore_errors=True)
            scratch.mkdir()
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def _language(manifest: Manifest, asked: str | None) -> str:
    language = (asked or manifest.language).lower()
    if language == "mul" or not re.fullmatch(r"[a-z]{2,6}(-[a-z0-9]+)*", language):
        raise InputError(f"--language takes a code such as en or pt-br, and got {asked!r}; `mul` names are always kept")
    if manifest.revision and language != manifest.language:
        raise InputError(f"this graph's names are in {manifest.language!r}; use another workspace for {language!r}")
    return language


class _Staging:
    """Hands out folders for parts. Those that a rerun could use outlive a failure."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._used: list[Path] = []

    def folder(self, name: str | None = None) -> Path:
        self._used.append(self._folder / (name or _ONCE + uuid.uuid4().hex))
        return self._used[-1]

    def __enter__(self) -> "_Staging":
        self._sweep()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: Any) -> None:
        for folder in self._used if kind is None else ():
            shutil.rmtree(folder, ignore_errors=True)
        self._sweep()

    def _sweep(self) -> None:
        for folder in self._folder.glob("*/"):
            if folder.name.startswith(_ONCE) or time.time() - folder.stat().st_mtime > _KEPT_SECONDS:
                shutil.rmtree(folder, ignore_errors=True)


def _is_api(source: Source) -> bool:
    return isinstance(source, str) and (
        source.startswith(("http://", "https://")) or (source == "wikidata" and not is_file(source))
    )


def files_among(sources: Sequence[Source]) -> list[Source]:
    """The sources that are files or pipes. Refuses one that is not there."""
    files = [source for source in sources if not is_neo4j(source) and not _is_api(source)]
    for path in (Path(source) for source in files if not is_stdin(source)):
        if not path.exists() or path.is_dir():
            raise InputError(f"{path}: {'a folder; name the files in it' if path.exists() else 'no such file'}")
    return files


def _stage(request: Request, reading: Reading, staging: _Staging) -> tuple[Parts, list[str]]:
    """Every source's parts, and the names of the sources that were read in full."""
    files = files_among(request.sources)
    if request.own_graph != OwnGraph() and not any(map(is_neo4j, request.sources)):
        raise InputError(
            "the options for reading a Neo4j graph need its address as a source, such as neo4j://localhost"
        )
    names = None if request.texts is None else Names.of(request.texts)
    readers = [
        FileReader(s, staging.folder(identity(s) if is_file(s) else None), reading, request.format) for s in files
    ]
    parts = stage_files(readers, request.slice, names, request.vocabulary, staging.folder())
    exhaustive = []
    for source in (str(source) for source in request.sources if source not in files):
        if _is_api(source):
            from kgtoolkit.kg.ingest.api_slice import stage_api

            folder = staging.folder(digest((source, reading, request.slice, names)))
            parts += stage_api(source, reading, request.slice, names, request.vocabulary, folder)
        elif request.slice != Slice() or names:
            raise InputError("a Neo4j graph is read whole; leave parts of it out with --exclude")
        else:
            from kgtoolkit.kg.readers.neo4j_graph import Neo4jGraph

            with closing(Neo4jGraph(source, request.own_graph)) as graph:
                parts += stage_batches(graph.read(), staging.folder())
                exhaustive.append(graph.source)
    return parts, exhaustive


def ingest(folder: Path, store: StoredGraph, request: Request) -> Ingested:
    language = _language(store.manifest, request.language)
    with _locked(folder / "staging" / "lock"), _Staging(folder / "staging") as staging:
        parts, exhaustive = _stage(request, Reading(language), staging)
        parts, skipped = parts or stage_batches([], staging.folder()), parts.skipped()
        with _writing(folder, store) as scratch:
            before = store.manifest.counts
            update = Update(parts, _language(store.manifest, language), store.manifest.removed, exhaustive)
            skipped["records that repeat another or are older"] = (
                merge(store, update, scratch) if request.sources else 0
            )
            after = store.manifest.counts
    added = after.entities - before.entities, after.facts - before.facts
    return Ingested(after.entities, after.relations, after.facts, *added, dict((+skipped).most_common()))


def edit(folder: Path, store: StoredGraph, add: Sequence[Edit], remove: Sequence[Edit]) -> Edited:
    with _writing(folder, store) as scratch:
        plan = Plan(store, add, remove)
        batch, removed = plan.rows()
        merge(store, Update(stage_batches([batch], scratch), store.language(), removed), scratch)
        return plan.edited


def use_store(folder: Path, address: str) -> None:
    """Makes that store the workspace's, and copies the graph there, key for key, if there is one."""
    address = address if is_neo4j(address) else address.lower().replace("duckdb", EMBEDDED)
    if address == address_of(folder):
        return
    with _locked(folder / "lock"), closing(open_store(folder, address)) as target:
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
