"""Entity typing: a linear probe on an encoder's frozen states for a mention, tested on entities that it never read.

The probe is fitted on one mention of each entity in the first training abstracts. It is tested on one mention of
each entity in normal test abstracts that the whole training corpus never names. Figures are FIGER's.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from methods_cells import TASKS

from kgtoolkit import Document, Workspace
from kgtoolkit.corpus import read
from kgtoolkit.evaluation.labels import read_labelled
from kgtoolkit.kg.checking.view import GraphView
from kgtoolkit.lm.detector import DEFAULT_ENCODER
from kgtoolkit.lm.recipes import Recipe
from kgtoolkit.lm.recipes.passages import Passage, cut
from kgtoolkit.lm.recipes.reading import aligner_for, inputs_of
from kgtoolkit.lm.recipes.scoring import RecipeDetector

TYPES = 40
ABSTRACTS = 800


def figer(truth: np.ndarray, guess: np.ndarray) -> dict[str, float]:
    """Strict accuracy and the loose F1s (Ling and Weld, 2012), from (mentions, types) flags."""
    hits, guessed, true = ((flags).sum(1) for flags in (truth & guess, guess, truth))
    precision, recall = (hits / guessed).mean(), (hits / true).mean()
    return {
        "accuracy": float(100 * (truth == guess).all(1).mean()),
        "macro F1": float(200 * precision * recall / (precision + recall)),
        "micro F1": float(200 * hits.sum() / (guessed.sum() + true.sum())),
    }


class Probe:
    def __init__(self, data: Path, workspace: Callable[[], Workspace]) -> None:
        self._data, self._workspace = data / "wikifacts", workspace

    @cached_property
    def _sets(self) -> list[tuple[list[Document], list[list], dict[tuple[str, int], np.ndarray]]]:
        """For fitting, then testing: documents, their mentions, and the types wanted at each (text, start)."""
        workspace = self._workspace()
        view = GraphView(workspace.store, workspace.vocabulary)
        corpus = list(read(self._data / "train.jsonl.gz"))
        tests = (read_labelled(self._data / "test" / f"{task}.jsonl.gz") for task in TASKS)
        normal = list({d.text: d for pairs in tests for d, label in pairs if not label.anomalous}.values())
        names = [
            [[m for m in found if m.key >= 0 and m.form == "name"] for found in workspace.linker.link(documents)]
            for documents in (corpus, normal)
        ]
        seen = {mention.key for found in names[0] for mention in found}
        view.load(mention.key for part in names for found in part for mention in found)
        counts = Counter(type_ for key in sorted(seen) for type_ in view[key].classes if type_ >= 0)
        types = [type_ for type_, _ in counts.most_common(TYPES)]

        sets = []
        for documents, linked, used in ((corpus, names[0], set()), (normal, names[1], seen)):
            kept, mentions, wanted = [], [], {}
            for document, found in zip(documents, linked, strict=True):
                before = len(wanted)
                for mention in found:
                    flags = np.isin(types, view[mention.key].classes)
                    if mention.key not in used and flags.any():
                        used.add(mention.key)
                        wanted[document.text, mention.start] = flags
                if len(wanted) > before:
                    kept.append(document)
                    mentions.append(found)
                if len(kept) == ABSTRACTS:
                    break
            sets.append((kept, mentions, wanted))
        return sets

    def figures(self, encoder: str) -> dict[str, dict[str, float]]:
        """By what the encoder is shown: the `text` alone, and for fusion methods also the entities' `vectors`."""
        if encoder.startswith("plain"):
            return {"text": self._probe(*_plain(None if encoder == "plain-whole" else Recipe().layers))}
        detector = self._workspace().detector(encoder)
        assert isinstance(detector, RecipeDetector)
        reader = detector.reader

        def states(passage: Passage, hide: bool) -> np.ndarray:
            inputs = inputs_of(passage, reader.entities)
            if reader.entities and hide:
                inputs["hidden"] = inputs["aligned"]
            return reader.session(**inputs)[0]

        shown = {"text": True, "text and vectors": False} if reader.entities else {"text": True}
        return {
            name: self._probe(reader.aligner, lambda passage, hide=hide: states(passage, hide))
            for name, hide in shown.items()
        }

    def _probe(self, aligner, states: Callable[[Passage], np.ndarray]) -> dict[str, float]:
        from sklearn.linear_model import LogisticRegression
        from sklearn.multiclass import OneVsRestClassifier
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        def examples(documents: Sequence[Document], mentions: list[list], wanted: dict) -> list[np.ndarray]:
            rows = []
            for passages in cut(aligner, [document.text for document in documents], mentions):
                for passage in passages:
                    asked = [row for row, m in enumerate(passage.mentions) if (passage.text, m.start) in wanted]
                    encoded = states(passage) if asked else None
                    for row in asked:
                        features = encoded[slice(*passage.spans[row])].mean(0)
                        rows.append((features, wanted[passage.text, passage.mentions[row].start]))
            return [np.stack(column) for column in zip(*rows, strict=True)]

        fitting, (features, truth) = (examples(*each) for each in self._sets)
        model = make_pipeline(StandardScaler(), OneVsRestClassifier(LogisticRegression(C=0.1, max_iter=300)))
        logits = model.fit(*fitting).decision_function(features)
        guess = (logits > 0) | (logits == logits.max(1, keepdims=True))
        return figer(truth, guess) | {"fitted on": len(fitting[0]), "tested on": len(truth)}


def _plain(layers: int | None):
    import torch

    from kgtoolkit.lm.encoder import load_encoder

    encoder, tokenizer = load_encoder(DEFAULT_ENCODER, layers)

    @torch.no_grad()
    def states(passage: Passage) -> np.ndarray:
        return encoder(torch.from_numpy(passage.window.ids)[None])[0][0].numpy()

    return aligner_for(Recipe(), tokenizer), states
