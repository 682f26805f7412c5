"""Training a recipe, exporting its network and calibrating its score."""

import math
import random
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np
import torch
from tokenizers import Tokenizer
from transformers import ElectraConfig, ElectraModel, PreTrainedModel

from kgtoolkit.batching import batches
from kgtoolkit.documents import Document
from kgtoolkit.errors import InputError
from kgtoolkit.kg.checking.view import GraphView
from kgtoolkit.lm.detector import Knowledge, TrainSettings
from kgtoolkit.lm.encoder import load_encoder
from kgtoolkit.lm.export import export
from kgtoolkit.lm.holdout import hold_out
from kgtoolkit.lm.recipes.batches import Batcher
from kgtoolkit.lm.recipes.entities import EntityInputs
from kgtoolkit.lm.recipes.network import Exported, Network
from kgtoolkit.lm.recipes.passages import Passage, cut, mentions_of
from kgtoolkit.lm.recipes.reading import NETWORK, TOKENIZER, Reader, aligner_for, inputs_of
from kgtoolkit.lm.recipes.recipe import Recipe
from kgtoolkit.lm.recipes.scoring import RECORD, Trained
from kgtoolkit.lm.swaps import Swapper
from kgtoolkit.lm.training import Schedule, fit, is_first_process, length_batches
from kgtoolkit.progress import bar

EPOCHS = 0.5  # by default; a small corpus gets as many as make LEAST_TOKENS, up to MOST_EPOCHS
LEAST_TOKENS = 300_000
MOST_EPOCHS = 20
_SAMPLE = 512
_DROPOUTS = ("hidden_dropout_prob", "attention_probs_dropout_prob", "dropout", "attention_dropout")


def train_recipe(
    recipe: Recipe, documents: Sequence[Document], knowledge: Knowledge | None, settings: TrainSettings, folder: Path
) -> None:
    rng = random.Random(settings.seed)
    torch.manual_seed(settings.seed)
    knowledge = knowledge if recipe.reads_mentions else None
    fitted, held = hold_out(documents, rng)
    encoder, tokenizer = _encoder(recipe, settings.encoder)
    positions = getattr(encoder.config, "max_position_embeddings", math.inf) - 2  # RoBERTa keeps two for itself
    recipe = msgspec.structs.replace(recipe, window=min(recipe.window, positions))
    aligner = aligner_for(recipe, tokenizer)

    passages: list[Passage] = []
    with bar("Reading the corpus", len(fitted)) as advance:
        for batch in batches(fitted):
            passages += [p for ps in cut(aligner, [d.text for d in batch], mentions_of(batch, knowledge)) for p in ps]
            advance(len(batch))
    if not passages:
        raise InputError("the corpus holds no text that the encoder can read")

    swapper = entities = None
    if knowledge and recipe.red:
        swapper = Swapper(GraphView(knowledge.store, knowledge.vocabulary), (p.mentions for p in passages))
    if knowledge and recipe.fusion != "none":
        entities = EntityInputs(knowledge, recipe)
    batcher = Batcher(recipe, passages, aligner, swapper, entities, settings.seed)
    if knowledge and not len(batcher.pool):
        raise InputError("the corpus names none of the graph's entities, and this method learns from them; try date")
    drawn = np.array(rng.choices(batcher.pool.tolist(), k=_SAMPLE + recipe.decoys) if entities else [], np.int64)
    if entities:
        entities.load(np.append(batcher.pool, -1))
    sample = _tensors(entities(drawn[None])) if entities else {}

    network = Network(recipe, encoder, torch.from_numpy(batcher.word_odds()), sample)
    plan = _plan([len(passage.window.ids) for passage in passages], recipe.batch_tokens, settings.epochs, rng)
    fit(network, plan, batcher, Schedule(recipe.encoder_rate, recipe.head_rate))
    if not is_first_process():
        return

    example = _tensors(inputs_of(max(passages, key=lambda passage: len(passage.mentions)), entities))
    export(Exported(network, list(example)), example, folder / NETWORK, free=(1,))
    tokenizer.save(str(folder / TOKENIZER))
    decoys = drawn[_SAMPLE:].tolist()
    readings = Reader(folder, recipe, decoys, knowledge).read(held, recipe.terms)
    (folder / RECORD).write_bytes(msgspec.json.encode(Trained.fit(recipe, decoys, readings, settings.flag_share)))


def _encoder(recipe: Recipe, name: str) -> tuple[PreTrainedModel, Tokenizer]:
    """The named encoder's first layers, or DATE's own small encoder, untrained, with the named one's tokenizer."""
    dropouts = dict.fromkeys(_DROPOUTS, recipe.dropout)
    encoder, tokenizer = load_encoder(name, recipe.layers, **dropouts)
    if recipe.scratch:
        attention = encoder.config._attn_implementation
        shape = {"embedding_size": 128, "hidden_size": 256, "intermediate_size": 1024, "num_attention_heads": 4}
        sizes = {"vocab_size": tokenizer.get_vocab_size(), "max_position_embeddings": recipe.window + 2}
        encoder = ElectraModel(ElectraConfig.from_dict({"num_hidden_layers": recipe.layers} | shape | sizes | dropouts))
        encoder.set_attn_implementation(attention)
    return encoder, tokenizer


def _plan(lengths: list[int], budget: int, epochs: float | None, rng: random.Random) -> list[list[int]]:
    if epochs is None:
        epochs = min(max(LEAST_TOKENS / sum(lengths), EPOCHS), MOST_EPOCHS)
    plan = [batch for _ in range(math.ceil(epochs)) for batch in length_batches(lengths, budget, rng)]
    return plan[: math.ceil(len(plan) * epochs / math.ceil(epochs))]


def _tensors(arrays: dict[str, np.ndarray]) -> dict[str, torch.Tensor]:
    return {name: torch.from_numpy(array) for name, array in arrays.items()}
