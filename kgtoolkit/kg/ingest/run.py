"""An ingest from end to end, and an edit, which is a very small one."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from kgtoolkit.errors import InputError
from kgtoolkit.files import Source, is_stdin
from kgtoolkit.kg.edits import Edit, Edited, Plan
from kgtoolkit.kg.ingest.corpus_names import Names
from kgtoolkit.kg.ingest.locks import locked, writing
from kgtoolkit.kg.ingest.merge import Update, merge
from kgtoolkit.kg.ingest.parts import Parts
from kgtoolkit.kg.ingest.reading import FileReader, stage_batches
from kgtoolkit.kg.ingest.slices import stage_files
from kgtoolkit.kg.ingest.staging import Staging, identity, is_file
from kgtoolkit.kg.options import Ingested, OwnGraph, Slice
from kgtoolkit.kg.readers.batch import Reading
from kgtoolkit.kg.stores import is_neo4j
from kgtoolkit.kg.stores.draft import Draft
from kgtoolkit.kg.stores.manifest import Manifest
from kgtoolkit.kg.stores.stored import StoredGraph
from kgtoolkit.kg.vocabulary import Vocabulary
from kgtoolkit.publishing import digest


@dataclass(frozen=True)
class Request:
    sources: Sequence[Source]
    language: str | None
    format: str | None
    slice: Slice
    texts: Iterable[str] | None
    own_graph: OwnGraph
    vocabulary: Vocabulary


def _language(manifest: Manifest, asked: str | None) -> str:
    language = (asked or manifest.language).lower()
    if language == "mul" or not re.fullmatch(r"[a-z]{2,6}(-[a-z0-9]+)*", language):
        raise InputError(f"--language takes a code such as en or pt-br, and got {asked!r}; `mul` names are always kept")
    if manifest.revision and language != manifest.language:
        raise InputError(f"this graph's names are in {manifest.language!r}; use another workspace for {language!r}")
    return language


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


def _stage(request: Request, reading: Reading, staging: Staging) -> tuple[Parts, list[str]]:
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


def ingest(folder: Path, store: StoredGraph, request: Request, drafted: Callable[[Draft], object]) -> Ingested:
    language = _language(store.manifest, request.language)
    with locked(folder / "staging" / "lock"), Staging(folder / "staging") as staging:
        parts, exhaustive = _stage(request, Reading(language), staging)
        parts, skipped = parts or stage_batches([], staging.folder()), parts.skipped()
        with writing(folder, store) as scratch:
            before = store.manifest.counts
            update = Update(parts, _language(store.manifest, language), store.manifest.removed, exhaustive)
            skipped["records that repeat another or are older"] = (
                merge(store, update, scratch, drafted) if request.sources else 0
            )
            after = store.manifest.counts
    added = after.entities - before.entities, after.facts - before.facts
    return Ingested(after.entities, after.relations, after.facts, *added, dict((+skipped).most_common()))


def edit(folder: Path, store: StoredGraph, add: Sequence[Edit], remove: Sequence[Edit]) -> Edited:
    with writing(folder, store) as scratch:
        plan = Plan(store, add, remove)
        batch, removed = plan.rows()
        merge(store, Update(stage_batches([batch], scratch), store.language(), removed), scratch)
        return plan.edited
