"""The workspace's verbs on streams of documents: linking and scoring them, here or on a cluster."""

import os
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar, Unpack

import msgspec

from kgtoolkit import corpus
from kgtoolkit.batching import batches, bursts
from kgtoolkit.documents import Document, Mention
from kgtoolkit.errors import InputError
from kgtoolkit.files import is_stdin
from kgtoolkit.outputs.collection import Analyses, Results
from kgtoolkit.outputs.journal import journal_of
from kgtoolkit.outputs.layout import Layout
from kgtoolkit.outputs.writers import check_output, writing
from kgtoolkit.publishing import current
from kgtoolkit.results import Analysis, Linked, Result
from kgtoolkit.workspace.detection import DetectionVerbs

R = TypeVar("R", bound=Analysis)
Output = str | os.PathLike[str] | None


@dataclass(frozen=True)
class Job(Generic[R]):
    """`Job(Linked)` links; `Job(Result, model)` scores."""

    kind: type[R]
    model: str | None = None


def _finished(analysis: Any, document: Document) -> Any:
    """With its text. An empty document is unlike any training text, but there is nothing odd in it."""
    if isinstance(analysis, Result) and not document.text.strip():
        scores = (name for name in ("anomaly", "topic_anomaly", "fact_anomaly") if getattr(analysis, name) is not None)
        analysis = msgspec.structs.replace(analysis, flagged=False, **dict.fromkeys(scores, 0.0))
    return analysis.of(document)


class DocumentVerbs(DetectionVerbs):
    def link(self, sources: corpus.Sources, **reading: Unpack[corpus.ReadOptions]) -> Analyses[Linked]:
        """Finds and links each document's mentions."""
        return Analyses(self.link_stream(sources, **reading), Linked)

    def score(
        self, sources: corpus.Sources, method: str | None = None, **reading: Unpack[corpus.ReadOptions]
    ) -> Results:
        """Scores each document. `method` is a trained model's name."""
        return Results(self.score_stream(sources, method, **reading))

    def link_stream(
        self,
        sources: corpus.Sources,
        *,
        output: Output = None,
        with_text: bool = False,
        ray: str | None = None,
        **reading: Unpack[corpus.ReadOptions],
    ) -> Iterator[Linked]:
        """`link`, as `score_stream` is to `score`."""
        return self._stream(Job(Linked), sources, output, with_text, ray, reading)

    def score_stream(
        self,
        sources: corpus.Sources,
        method: str | None = None,
        *,
        output: Output = None,
        with_text: bool = False,
        ray: str | None = None,
        **reading: Unpack[corpus.ReadOptions],
    ) -> Iterator[Result]:
        """Yields results in order as they are ready, in flat memory.

        `output` is a file that also gets them, and which a later call resumes; `with_text` adds their texts to it.
        `ray` is a cluster's address.
        """
        return self._stream(Job(Result, method), sources, output, with_text, ray, reading)

    def run(self, job: Job[R], given: Iterable[Sequence[Document]]) -> Iterator[list[tuple[Document, R]]]:
        """Each batch with its results: the step that a command, the server and a cluster's worker share."""
        waiting: deque[Sequence[Document]] = deque()

        def noted() -> Iterator[Sequence[Document]]:
            for batch in given:
                waiting.append(batch)
                yield batch

        done: Iterator[Sequence[Any]] = (
            map(self._linked, noted()) if job.kind is Linked else self.detector(job.model).score(noted())
        )
        for analyses in done:
            pairs = zip(waiting.popleft(), analyses, strict=True)
            yield [(document, _finished(found, document)) for document, found in pairs]

    def _linked(self, documents: Sequence[Document]) -> list[Linked]:
        found: Sequence[Sequence[Mention]] = self.linker.link(documents, phrases=True)
        keys = {each.key for mentions in found for mention in mentions for each in mention.candidates()}
        table = self.store.entities(sorted(keys))
        ids = table["id"].to_pylist()
        labels, descriptions = (
            dict(zip(ids, table[name].to_pylist(), strict=True)) for name in ("label", "description")
        )

        def linked(document: Document, mentions: Sequence[Mention]) -> Linked:
            rivals = [each.entity for one in mentions if one.runners_up for each in one.candidates()]
            named = [mention.entity for mention in mentions] + rivals
            return Linked(
                document.id,
                tuple(mentions),
                {entity: label for entity in named if entity and (label := labels.get(entity))},
                {entity: about for entity in rivals if (about := descriptions.get(entity))},
            )

        return list(map(linked, documents, found))

    def _stamp_of(self, job: Job[R]) -> str:
        """Names all that a result depends on besides its document. Raises if the job cannot run yet."""
        model = "" if job.kind is Linked else self.model_folder(job.model).name
        graph = self.store.refresh() if job.kind is Linked or self.has_graph() else ""
        said = [path.read_text("utf-8") for path in sorted(self.path.glob("*.json"))]  # relations and vocabulary
        return repr([str(self.path), model, graph, said, current(self.names_folder / "lessons")])

    def _stream(
        self,
        job: Job[R],
        sources: corpus.Sources,
        output: Output,
        with_text: bool,
        ray: str | None,
        reading: corpus.ReadOptions,
    ) -> Iterator[R]:
        paths = corpus.paths_of(sources)
        piped = any(is_stdin(path) or not path.is_file() for path in paths or ())
        if ray and (paths is None or piped):
            raise InputError("a cluster reads files or folders that every machine can see, not texts or pipes")
        if output:
            check_output(Path(output), paths or ())
        stamp = self._stamp_of(job)
        documents = corpus.read(sources if paths is None else paths, **reading)

        def compute(rest: Iterator[Document], done: int) -> Iterator[tuple[Document, R]]:
            if ray and paths:
                from kgtoolkit.workspace.cluster import run_on_ray

                yield from run_on_ray(ray, self.path, job, paths, reading, skip=done)
                return
            for burst in bursts(rest) if piped else [rest]:
                for batch in self.run(job, batches(burst)):
                    yield from batch

        def saved(path: Path) -> Iterator[tuple[Document, R]]:
            with (
                journal_of(path, job.kind, stamp, documents) as journal,
                writing(path, Layout(job.kind, with_text)) as write,
            ):
                for document, result in journal.replay():
                    write(result)
                    yield document, result
                for document, result in compute(journal.rest, journal.replayed):
                    journal.add(document, result)
                    write(result)
                    yield document, result

        pairs = saved(Path(output)) if output else compute(documents, 0)
        return (result for _, result in pairs)
