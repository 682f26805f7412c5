"""Running a trained recipe on untouched text: each head's probability that a token or mention is the original."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from tokenizers import Tokenizer

from kgtoolkit.documents import Document, Mention
from kgtoolkit.kg.store import Keys
from kgtoolkit.linking.alignment import Aligner
from kgtoolkit.lm.detector import Knowledge
from kgtoolkit.lm.recipes.corruptions import hiding
from kgtoolkit.lm.recipes.entities import EntityInputs
from kgtoolkit.lm.recipes.passages import Arrays, Passage, cut, mentions_of, padded
from kgtoolkit.lm.recipes.recipe import Recipe
from kgtoolkit.lm.runtime import Session, workers

NETWORK, TOKENIZER = "network.onnx", "tokenizer.json"

Floats = NDArray[np.floating]


class Reading(Struct, frozen=True):
    """A document's probabilities, by head: `rtd` for each token, `red` and `dea` for each mention (NaN: unjudged)."""

    mentions: list[Mention]
    heads: dict[str, Floats]


def aligner_for(recipe: Recipe, tokenizer: Tokenizer) -> Aligner:
    return Aligner(tokenizer, recipe.window, recipe.window // 8, copy=False)


def inputs_of(passage: Passage, entities: EntityInputs | None) -> Arrays:
    """The exported network's inputs."""
    ids, keys = passage.window.ids[None], padded([passage.keys], -1)
    inputs = {"ids": ids, "real": np.ones(ids.shape, bool), "spans": padded([passage.spans])}
    return inputs | {"hidden": np.zeros(keys.shape, bool)} | entities(keys) if entities else inputs


def not_replaced(logits: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, logits.astype(np.float64)))


def own_shares(queries: Floats, candidates: Floats, answers: Keys) -> Floats:
    """p(e_j | w_i) = softmax over the candidates of query·e, at each query's own entity."""
    logits = (queries @ candidates.T).astype(np.float64)
    return np.exp(logits[np.arange(len(answers)), answers] - np.logaddexp.reduce(logits, axis=1))


class Reader:
    def __init__(self, folder: Path, recipe: Recipe, decoys: Sequence[int], knowledge: Knowledge | None) -> None:
        self.recipe, self.session = recipe, Session(folder / NETWORK)
        self.aligner = aligner_for(recipe, Tokenizer.from_file(str(folder / TOKENIZER)))
        self._knowledge = knowledge if recipe.reads_mentions else None
        self.entities = EntityInputs(knowledge, recipe) if knowledge and recipe.fusion != "none" else None
        self._decoys = np.array(decoys, np.int64)

    def passages(self, documents: Sequence[Document]) -> list[list[Passage]]:
        mentions = mentions_of(documents, self._knowledge)
        if self.entities:
            self.entities.refresh()
            self.entities.load(np.array([-1, *(mention.key for found in mentions for mention in found)]))
        return cut(self.aligner, [document.text for document in documents], mentions)

    def read(self, documents: Sequence[Document], heads: Sequence[str]) -> list[Reading]:
        cuts = self.passages(documents)
        done = workers().map(lambda passage: self._read(passage, heads), [p for passages in cuts for p in passages])
        readings = []
        for passages in cuts:
            parts = [next(done) for _ in passages]
            joined = {head: np.concatenate([np.empty(0), *(part[head] for part in parts)]) for head in heads}
            readings.append(Reading([mention for passage in passages for mention in passage.mentions], joined))
        return readings

    def labels(self, mentions: Sequence[Mention]) -> dict[str, str]:
        if not self._knowledge or not mentions:
            return {}
        entities = self._knowledge.store.entities(sorted({mention.key for mention in mentions}))
        return {row["id"]: row["label"] or row["id"] for row in entities.select(["id", "label"]).to_pylist()}

    def _read(self, passage: Passage, heads: Sequence[str]) -> dict[str, Floats]:
        inputs = inputs_of(passage, self.entities)
        outputs = self.session(**inputs)
        found = {"rtd": not_replaced(outputs[1][passage.window.owned])}
        if "red" in heads:
            found["red"] = not_replaced(outputs[2][: len(passage.mentions)])
        if "dea" in heads and self.entities:
            found["dea"] = self._denoise(passage, inputs, self.entities)
        return found

    def _denoise(self, passage: Passage, inputs: Arrays, entities: EntityInputs) -> Floats:
        """Each pass hides every `passes`-th mention, so that the others are there to predict it from."""
        keys, known = passage.keys, inputs["aligned"][0, : len(passage.mentions)]
        shares = np.full(len(keys), np.nan)
        candidates = np.union1d(keys[known], self._decoys)
        if len(candidates) < 2:
            return shares
        vectors, turns = entities.vectors(candidates), (known.cumsum() - 1) % self.recipe.passes
        for turn in np.unique(turns[known]):
            chosen = known & (turns == turn)
            ids, hidden = hiding(passage.window.ids, passage.spans, chosen, self.recipe.hide)
            queries = self.session(**inputs | {"ids": ids[None], "hidden": hidden[None]})[-1]
            shares[chosen] = own_shares(queries[chosen], vectors, np.searchsorted(candidates, keys[chosen]))
        return shares
