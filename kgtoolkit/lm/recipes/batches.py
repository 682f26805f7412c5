"""Corrupted training batches. A passage gets DATE's token corruption or the entity corruptions; `joint` gives both."""

import random
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from kgtoolkit.linking.alignment import Aligner, Positions
from kgtoolkit.lm.recipes.corruptions import (
    apart,
    content_of,
    covered,
    hiding,
    mask_patterns,
    noisy_alignments,
    replacement_odds,
    zipf_chances,
)
from kgtoolkit.lm.recipes.entities import EntityInputs
from kgtoolkit.lm.recipes.heads import NO_TARGET
from kgtoolkit.lm.recipes.passages import HIDDEN, Arrays, Passage, cut, padded
from kgtoolkit.lm.recipes.recipe import Recipe
from kgtoolkit.lm.swaps import Swapper

_PADDING = {"keys": -1, "candidates": -1, "swapped": NO_TARGET, "words": NO_TARGET, "answers": NO_TARGET}


class Batcher:
    def __init__(
        self,
        recipe: Recipe,
        passages: Sequence[Passage],
        aligner: Aligner,
        swapper: Swapper | None,
        entities: EntityInputs | None,
        seed: int,
    ) -> None:
        self._recipe, self._passages, self._aligner = recipe, passages, aligner
        self._swapper, self._entities = swapper, entities
        self._rng, self._swap_rng = np.random.default_rng(seed % 2**64), random.Random(seed)
        self._patterns = mask_patterns(recipe.patterns, recipe.window, recipe.pattern_share, self._rng)
        special = [id_ for id_, token in aligner.tokenizer.get_added_tokens_decoder().items() if token.special]
        self._words = np.setdiff1d(np.arange(aligner.tokenizer.get_vocab_size()), special)
        self._chances = zipf_chances(len(self._words), recipe.zipf)
        self._totals = self._chances.cumsum()
        keys = np.concatenate([passage.keys for passage in passages])
        self.pool = keys[entities.known(keys)] if entities and len(keys) else keys
        """The corpus's entities, each as often as it is named."""

    def word_odds(self) -> NDArray[np.float32]:
        """The RTD head's bias for each token. Nothing is known beforehand of what a trained generator will draw."""
        odds = np.zeros(self._aligner.tokenizer.get_vocab_size(), np.float32)
        if self._recipe.word_bias and self._recipe.generator == "random":
            ids = np.concatenate([passage.window.ids[passage.window.owned] for passage in self._passages])
            odds[self._words] = replacement_odds(np.bincount(ids, minlength=len(odds))[self._words], self._chances)
        return odds

    def __call__(self, positions: Sequence[int]) -> dict[str, torch.Tensor]:
        rows = [self._row(self._passages[position]) for position in positions]
        batch = {name: padded([row[name] for row in rows], _PADDING.get(name, 0)) for name in rows[0]}
        batch["pattern"] = batch["pattern"][:, 0]
        if self._recipe.mlm:
            batch["lexicon"], batch["words"] = self._lexicon(batch["words"])
        if self._entities:
            batch |= self._entities(batch["keys"])
            batch["offered"] = batch["candidates"] >= 0
            batch["candidates"] = self._entities.vectors(batch["candidates"])
        return {name: torch.from_numpy(array) for name, array in batch.items()}

    def _lexicon(self, words: Positions) -> tuple[Positions, Positions]:
        """What MLM chooses among, which is the batch's masked words and a sample of others; and each word's place."""
        size = self._recipe.mlm_words
        lexicon = np.union1d(words[words != NO_TARGET], self._rng.choice(self._words, size) if size else self._words)
        return lexicon, np.where(words == NO_TARGET, NO_TARGET, np.searchsorted(lexicon, words))

    def _row(self, passage: Passage) -> Arrays:
        recipe, rng = self._recipe, self._rng
        for_entities = bool(recipe.red or recipe.mlm or (recipe.dea and passage.mentions))
        for_date = bool(recipe.rtd) and (recipe.joint or not for_entities or rng.random() < recipe.date_share)
        for_entities &= recipe.joint or not for_date

        swapped = np.full(len(passage.mentions), NO_TARGET)
        if for_entities and self._swapper:
            passage, swapped = self._swap(passage, self._swapper)
        ids, content, spans = passage.window.ids, content_of(passage), passage.spans
        row = {"ids": ids, "real": np.ones(len(ids), bool), "spans": spans, "swapped": swapped}
        if self._entities:
            row |= self._denoising(passage, for_entities and bool(recipe.dea), self._entities)
            row["swapped"] = np.where(row["ids"][spans[:, 0]] == HIDDEN, NO_TARGET, swapped)

        # WKLM masks words outside the mentions only.
        blank = content & ~covered(spans, len(ids)) & (rng.random(len(ids)) < recipe.mlm_share)
        blank &= for_entities and bool(recipe.mlm)
        row["words"], row["ids"] = np.where(blank, ids, NO_TARGET), np.where(blank, HIDDEN, row["ids"])

        pattern = rng.integers(recipe.patterns)
        row["judged"] = content & (row["ids"] != HIDDEN) & for_date
        row["masked"] = row["judged"] & self._patterns[pattern, : len(ids)]
        row["pattern"] = np.array([pattern if for_date else NO_TARGET])
        row["random_ids"] = self._words[np.searchsorted(self._totals, rng.random(len(ids)) * self._totals[-1])]
        return row

    def _swap(self, passage: Passage, swapper: Swapper) -> tuple[Passage, Positions]:
        """The passage with some mentions replaced, and which. What no longer fits the window is left out."""
        text, mentions = passage.excerpt()
        positions = apart(len(mentions), self._recipe.swap_share, self._rng)
        changed = swapper.swap(text, mentions, positions, self._swap_rng, self._recipe.same_type)
        starts = {changed.mentions[position].start for position in changed.originals}
        passage = next(iter(cut(self._aligner, [changed.text], [changed.mentions])[0]), passage)
        return passage, np.array([mention.start in starts for mention in passage.mentions], np.int64)

    def _denoising(self, passage: Passage, noisy: bool, entities: EntityInputs) -> Arrays:
        recipe, keys, ids = self._recipe, passage.keys, passage.window.ids
        if not noisy or not len(keys):
            unasked = np.full(len(keys), NO_TARGET)
            return {"keys": keys, "hidden": np.zeros(len(keys), bool), "candidates": keys[:0], "answers": unasked}
        shown, chosen = noisy_alignments(keys, self.pool, recipe.hide_share, recipe.random_share, self._rng)
        ids, hidden = hiding(ids, passage.spans, chosen, recipe.hide)
        known = entities.known(keys)
        candidates = np.union1d(keys[known], self._rng.choice(self.pool, recipe.decoys))
        answers = np.where(known, np.searchsorted(candidates, keys), NO_TARGET)
        return {"ids": ids, "keys": shown, "hidden": hidden, "candidates": candidates, "answers": answers}
