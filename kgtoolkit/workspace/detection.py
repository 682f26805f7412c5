"""The workspace's verbs on detectors: training them, and loading them by name."""

import re
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Unpack

import msgspec

from kgtoolkit import corpus, process
from kgtoolkit.errors import InputError, NotReadyError
from kgtoolkit.lm import methods
from kgtoolkit.lm.detector import DEFAULT_ENCODER, Detector, Knowledge, TrainSettings
from kgtoolkit.publishing import current, publish, read_record
from kgtoolkit.workspace.linking import LinkVerbs
from kgtoolkit.workspace.vectors import VectorVerbs

DEFAULT_METHOD = "grounded"
_NAME = re.compile(r"\w[\w.+-]{0,99}")


class Model(msgspec.Struct, frozen=True):
    """A trained detector, as its `model.json` describes it."""

    name: str
    method: str
    documents: int
    graph: bool
    """Whether it was trained with the graph, and so consults it."""
    encoder: str = DEFAULT_ENCODER
    seed: int = 0
    epochs: float | None = None
    flag_share: float = TrainSettings.flag_share
    options: dict[str, str] = {}

    def __str__(self) -> str:
        documents = f"{self.documents:,} document{'s' * (self.documents != 1)}"
        data = [documents] * bool(self.documents) + ["the graph"] * self.graph
        return f"{self.name}{f' ({self.method})' * (self.method != self.name)} on {' and '.join(data)}"


def _wait_for_first_process() -> None:
    if not process.is_alone():
        from datetime import timedelta

        from accelerate import Accelerator, InitProcessGroupKwargs

        # Embedding a large graph takes longer than a process group waits by default.
        Accelerator(kwargs_handlers=[InitProcessGroupKwargs(timeout=timedelta(days=7))]).wait_for_everyone()


class DetectionVerbs(LinkVerbs, VectorVerbs):
    def train(
        self,
        sources: corpus.Sources | None = None,
        method: str = DEFAULT_METHOD,
        name: str | None = None,
        *,
        encoder: str = DEFAULT_ENCODER,
        seed: int = 0,
        epochs: float | None = None,
        flag_share: float = TrainSettings.flag_share,
        options: Mapping[str, object] | None = None,
        vectors: bool = True,
        **reading: Unpack[corpus.ReadOptions],
    ) -> Model:
        """Learns what normal text looks like. The model replaces the one of its name only when it is whole."""
        recipe, name = methods.method(method), name or method
        if not _NAME.fullmatch(name):
            raise InputError(f"{name!r} cannot name a model: use letters, digits, '.', '+' and '-'")
        if not 0 < flag_share < 1:
            raise InputError(f"the share of documents to flag must be between 0 and 1, and is {flag_share}")
        if epochs is not None and not 0 < epochs < float("inf"):
            raise InputError(f"the number of epochs must be above 0, and is {epochs}")
        if isinstance(sources, str):
            raise InputError(f"a string is one text, and no corpus; for a file or folder, pass Path({sources!r:.80})")
        graph = (recipe.needs_graph or recipe.uses_graph) and self.has_graph()
        if recipe.needs_graph and not graph:
            raise NotReadyError(f"{method} needs a graph: run `kgtoolkit ingest FILE` first")
        documents = [] if sources is None else [each for each in corpus.read(sources, **reading) if each.text.strip()]
        if sources is not None and not documents:
            raise InputError("the corpus holds no text")
        if not documents and recipe.needs_corpus:
            raise InputError(f"{method} learns from normal text: name a corpus, as in `kgtoolkit train CORPUS`")
        if not documents and not graph:
            raise NotReadyError("there is nothing to learn from: run `kgtoolkit ingest FILE` first, or name a corpus")

        chosen = {key: str(value) for key, value in (options or {}).items()}
        settings = TrainSettings(encoder, seed, epochs, flag_share, chosen)
        model = Model(name, method, len(documents), graph, encoder, seed, epochs, flag_share, chosen)
        vectors = vectors and graph and recipe.uses_vectors
        first = process.is_first()
        if first:
            self.create()
            if graph and documents:
                self.linker.learn(documents)
            if vectors and self.vectors() is None:
                self.embed(seed=seed)
        _wait_for_first_process()
        with publish(self.models_folder / name) if first else TemporaryDirectory() as place:
            folder = Path(place)
            (folder / "model.json").write_bytes(msgspec.json.encode(model))
            if vectors and (latest := self.vectors()) is not None:
                (folder / "space").write_text(latest.space)
            recipe.train(documents, self._knowledge_of(folder), settings, folder)
        return model

    def _knowledge_of(self, folder: Path) -> Knowledge | None:
        if not read_record(folder / "model.json", Model).graph:
            return None
        space = folder / "space"
        vectors = self.vectors(space.read_text()) if space.exists() else None
        return Knowledge(self.store, self.linker, self.vocabulary, vectors, self.overrides_file)

    def models(self) -> dict[str, Model]:
        """The trained models by name."""
        versions = {folder.name: current(folder) for folder in sorted(self.models_folder.glob("*/"))}
        return {name: read_record(version / "model.json", Model) for name, version in versions.items() if version}

    def model_folder(self, name: str | None = None) -> Path:
        """Where the model of that name is, else the only one of that method; by default `grounded` or the only one."""
        wanted = name or DEFAULT_METHOD
        if _NAME.fullmatch(wanted) and (folder := current(self.models_folder / wanted)):
            return folder
        models = self.models()
        matches = [each for each, model in models.items() if name in (None, model.method)]
        if len(matches) == 1 and (folder := current(self.models_folder / matches[0])):
            return folder
        if matches:
            raise InputError(f"choose a model with --method: {', '.join(matches)}")
        if name and name not in methods.names():
            raise InputError(f"there is no model {name!r}; the trained ones are: {', '.join(models) or 'none'}")
        train = f"`kgtoolkit train{f' --method {name}' if name else ''} CORPUS`"
        first = "" if models or self.has_graph() else "`kgtoolkit ingest FILE`, then "
        raise NotReadyError(f"{self.path} has no trained {name + ' ' if name else ''}model: run {first}{train} first")

    @cached_property
    def _detectors(self) -> dict[Path, tuple[Path, Detector]]:
        return {}

    def detector(self, name: str | None = None) -> Detector:
        """The loaded model. It is loaded again once it has been retrained."""
        folder = self.model_folder(name)
        if self._detectors.get(folder.parent, [None])[0] != folder:
            recipe = methods.method(read_record(folder / "model.json", Model).method)
            self._detectors[folder.parent] = folder, recipe.load(folder, self._knowledge_of(folder))
        return self._detectors[folder.parent][1]
