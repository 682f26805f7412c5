"""The workspace's verbs on labelled documents: comparing models on them, and making them from normal text."""

import os
import random
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Unpack, get_args

from kgtoolkit import corpus
from kgtoolkit.batching import batches
from kgtoolkit.errors import InputError
from kgtoolkit.evaluation.corrupting import corrupted
from kgtoolkit.evaluation.labels import Labelled, read_labelled
from kgtoolkit.files import name_of
from kgtoolkit.lm.swaps import SwapKind, Swapper
from kgtoolkit.progress import say, track
from kgtoolkit.publishing import check_destination
from kgtoolkit.workspace.documents import DocumentVerbs

if TYPE_CHECKING:
    from kgtoolkit.evaluation.figures import Figures


class EvaluationVerbs(DocumentVerbs):
    def evaluate(
        self,
        sources: corpus.Sources,
        methods: str | Sequence[str] = (),
        *,
        plot: str | os.PathLike[str] | None = None,
        seed: int = 0,
        **reading: Unpack[corpus.ReadOptions],
    ) -> list["Figures"]:
        """A row of figures for each file and each named model; by default, for every trained model."""
        from kgtoolkit.evaluation.figures import measure
        from kgtoolkit.evaluation.plots import check_plot, plot_curves

        wanted: list[str | None] = [methods] if isinstance(methods, str) else [*(methods or self.models())]
        names = list(dict.fromkeys(self.model_folder(name).parent.name for name in wanted or [None]))
        paths = corpus.paths_of(sources)
        if plot:
            check_plot(Path(plot))
            check_destination(Path(plot), paths or ())
        parts = {name_of(path): path for path in paths} if paths else {"documents": sources}
        sets = {file: read_labelled(part, **reading) for file, part in parts.items()}
        if empty := next((file for file, pairs in sets.items() if not pairs), None):
            raise InputError(f"{empty}: holds no documents")

        rows = []
        for file, pairs in sets.items():
            documents, labels = zip(*pairs, strict=True)
            for name in names:
                self.score(documents[0], name)  # loading the model is no part of its speed
                start = time.perf_counter()
                results = list(track(self.score_stream(documents, name), f"{name} on {file}", len(documents)))
                rows.append(measure(file, name, labels, results, time.perf_counter() - start, seed))
        if plot:
            plot_curves(rows, Path(plot))
        return rows

    def corrupt(
        self,
        sources: corpus.Sources,
        kind: SwapKind = "entities",
        *,
        share: float = 0.5,
        seed: int = 0,
        **reading: Unpack[corpus.ReadOptions],
    ) -> list[Labelled]:
        """A test set from normal documents, about `share` of them with swapped mentions."""
        from kgtoolkit.kg.checking.view import GraphView

        if kind not in get_args(SwapKind):
            raise InputError(f"there is no kind of swap {kind!r}; the kinds are {', '.join(get_args(SwapKind))}")
        if not 0 < share <= 1:
            raise InputError(f"the share of documents to corrupt must be above 0 and at most 1, and is {share}")
        view = GraphView(self.store, self.vocabulary)
        documents = list(corpus.read(sources, **reading))
        linked = (found for batch in batches(documents) for found in self.linker.link(batch))
        mentions = list(track(linked, "Linking", len(documents)))
        made = list(corrupted(documents, mentions, Swapper(view, mentions), kind, share, random.Random(seed)))
        if not made:
            raise InputError(
                f"none of the {len(documents):,} documents allows a swap of kind {kind}: the replacements come from"
                " the corpus, so it must name several of the graph's entities (for a typed swap, of one type)"
            )
        if left := len(documents) - len(made):
            say(f"Left out {left:,} of {len(documents):,} documents, which allow no such swap.")
        return made
