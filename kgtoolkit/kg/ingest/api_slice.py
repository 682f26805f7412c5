"""A slice of Wikidata, fetched from its API. It keeps what a slice of a dump keeps."""

import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from math import ceil
from pathlib import Path

from kgtoolkit.errors import InputError
from kgtoolkit.kg.ingest.corpus_names import Names
from kgtoolkit.kg.ingest.parts import Parts
from kgtoolkit.kg.ingest.reading import stage_batches
from kgtoolkit.kg.ingest.selection import Selection
from kgtoolkit.kg.ingest.slices import chains
from kgtoolkit.kg.options import Slice
from kgtoolkit.kg.readers.batch import Batch, Reading
from kgtoolkit.kg.readers.wikidata_api import ADDRESS, PER_REQUEST, Api
from kgtoolkit.kg.values import Kind
from kgtoolkit.kg.vocabulary import WIKIDATA_ID, Vocabulary
from kgtoolkit.progress import say, track

_ID = re.compile(WIKIDATA_ID)
_SEARCH_SECONDS, _FETCH_SECONDS = 0.5, 2.0
_FETCHED_PER_NAME, _SHARED = 30, 2_000
"""Guesses for the estimate: the namesakes and neighbours of a name, and the classes and places above a slice."""


def stage_api(
    source: str, reading: Reading, slice: Slice, names: Names | None, vocabulary: Vocabulary, folder: Path
) -> Parts:
    if slice.classes or slice.min_sitelinks or not (slice.entities or names):
        raise InputError(
            "Wikidata's API is asked by --entity ID or --corpus FILE; other slices and files need a download"
        )
    if bad := [id for id in slice.entities if not _ID.fullmatch(id)]:
        raise InputError(f"--entity takes Wikidata's ids, such as Q42, and got {bad[0]!r}")
    runs = sorted(names.runs) if names else []
    count = len(runs) + len(slice.entities)
    fetches = ceil((count * _FETCHED_PER_NAME + min(_SHARED, 300 * count)) / PER_REQUEST)
    minutes = ceil((count * _SEARCH_SECONDS + fetches * _FETCH_SECONDS) / 60)
    say(
        f"Fetching {count:,} names and ids with their neighbours: about {count + fetches:,} requests and "
        f"{minutes:,} min. After Ctrl-C, the same command goes on from where it stopped."
    )
    with closing(Api(ADDRESS if source == "wikidata" else source, reading, folder / "replies")) as api:
        batches = _Crawl(api, slice, set(chains(vocabulary))).batches(runs)
        return stage_batches(map(Selection(relations=slice.properties).apply, batches), folder)


class _Crawl:
    def __init__(self, api: Api, slice: Slice, chains: set[str]) -> None:
        self._api, self._slice, self._chains = api, slice, chains
        self._asked: set[str] = set()
        self._wanted: set[str] = set()

    def batches(self, names: list[str]) -> Iterator[Batch]:
        labels: set[str] = set()
        for batch in self._fetch(self._slice.entities, "Fetching entities", seeds=True):
            labels.update(filter(None, batch.names["label"].to_pylist()))
            yield batch
        for batch in track(
            self._api.entities(names, by_title=True), "Fetching articles", ceil(len(names) / PER_REQUEST)
        ):
            yield self._noted(batch, seeds=True)
        yield from self._fetch(self._search(names), "Fetching names", seeds=True)
        self._wanted.update(self._search(sorted(labels - set(names))))
        while self._wanted - self._asked:
            yield from self._fetch(self._wanted, "Fetching neighbours, places and classes", seeds=False)

    def _search(self, names: list[str]) -> set[str]:
        return {id for name in track(names, "Searching for names", len(names)) for id in self._api.search(name)}

    def _fetch(self, ids: Iterable[str], title: str, seeds: bool) -> Iterator[Batch]:
        new = sorted(set(ids) - self._asked)
        self._asked.update(new)
        for batch in track(self._api.entities(new), title, ceil(len(new) / PER_REQUEST)):
            yield self._noted(batch, seeds)

    def _noted(self, batch: Batch, seeds: bool) -> Batch:
        """Notes what the batch calls for: its relations, the chains above it and, for seeds, all their values."""
        self._asked.update(batch.names["id"].to_pylist())
        for fact in batch.statements.select(["relation", "kind", "value"]).to_pylist():
            kept = not self._slice.properties or fact["relation"] in self._slice.properties
            wanted = [fact["relation"]] * kept
            if fact["kind"] in (Kind.ENTITY, Kind.QUANTITY) and ((seeds and kept) or fact["relation"] in self._chains):
                wanted.append(fact["value"].rpartition(" ")[2])
            self._wanted.update(filter(_ID.fullmatch, wanted))
        return batch
