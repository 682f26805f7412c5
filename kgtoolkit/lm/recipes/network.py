"""The encoder with the fusion layers and heads that a recipe asks for."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from kgtoolkit.lm.recipes import heads
from kgtoolkit.lm.recipes.fusion import ENTITY_WIDTH, FusionLayer, SubgraphEncoder
from kgtoolkit.lm.recipes.generator import MlmGenerator
from kgtoolkit.lm.recipes.recipe import Recipe

Batch = Mapping[str, Tensor]


class Knowing(nn.Module):
    """The layers above the text layers, which fuse the tokens with their entities."""

    def __init__(self, recipe: Recipe, width: int, sample: Batch) -> None:
        """`sample` holds entity inputs from the corpus. Embedding models differ in scale, so it sets a common one."""
        super().__init__()
        vectors = sample["entities"][sample["aligned"]]
        self.centre = nn.Buffer(vectors.mean(0))
        self.spread = nn.Buffer((vectors - self.centre).square().mean().sqrt().clamp(min=1e-6))
        self.subgraph = None
        if recipe.fusion == "subgraph":
            self.subgraph = SubgraphEncoder(width, len(self.centre), sample["near_relations"].shape[-1])
        self.project = nn.Sequential(nn.Linear(len(self.centre), ENTITY_WIDTH), nn.LayerNorm(ENTITY_WIDTH))
        self.hidden = nn.Parameter(torch.randn(ENTITY_WIDTH))
        self.layers = nn.ModuleList(FusionLayer(width) for _ in range(recipe.fusion_layers))

    def standard(self, vectors: Tensor) -> Tensor:
        return (vectors - self.centre) / self.spread

    def forward(self, tokens: Tensor, batch: Batch) -> Tensor:
        if self.subgraph is None:
            vectors = self.standard(batch["entities"])
        else:
            near, far = (
                (self.standard(batch[hop]), batch[f"{hop}_relations"] / self.spread, batch[f"{hop}_real"])
                for hop in ("near", "far")
            )
            vectors = self.subgraph(tokens[:, 0], near, far)
        entities = torch.where(batch["hidden"][..., None], self.hidden, self.project(vectors))
        alignment = heads.first_token_alignment(batch["spans"], batch["aligned"], tokens)
        for layer in self.layers:
            tokens, entities = layer(tokens, batch["real"], entities, alignment)
        return tokens


class Network(nn.Module):
    def __init__(self, recipe: Recipe, encoder: PreTrainedModel, word_odds: Tensor, sample: Batch) -> None:
        super().__init__()
        self.recipe, self.encoder = recipe, encoder
        width, words = encoder.config.hidden_size, self.words
        words.requires_grad_(recipe.scratch or not recipe.frozen_words)
        self.hidden_word = nn.Parameter(words.detach().mean(0))
        self.knowing = Knowing(recipe, width, sample) if recipe.fusion != "none" else None
        self.generator = MlmGenerator(len(word_odds), recipe.window) if recipe.generator == "mlm" else None
        self.rtd = heads.ReplacedToken(width, word_odds)
        self.rmd = heads.ReplacedMask(width, recipe.patterns)
        self.red = heads.ReplacedEntity(width) if recipe.red else None
        self.mlm = heads.MaskedToken(width, words) if recipe.mlm else None
        self.dea = heads.EntityDenoiser(width, sample["entities"].shape[-1]) if recipe.dea else None

    @property
    def words(self) -> Tensor:
        return self.encoder.get_input_embeddings().get_parameter("weight")

    def states(self, ids: Tensor, batch: Batch, padded: bool = True) -> Tensor:
        """(batch, tokens, width)"""
        embedded = self.encoder.get_input_embeddings()(ids.clamp(min=0))
        embedded = torch.where((ids < 0)[..., None], self.hidden_word, embedded)
        states = self.encoder(inputs_embeds=embedded, attention_mask=batch["real"] if padded else None)[0]
        return self.knowing(states, batch) if self.knowing else states

    def forward(self, batch: Batch) -> Tensor:
        """The recipe's loss."""
        recipe, ids = self.recipe, batch["ids"]
        date = torch.zeros((), device=ids.device)
        if self.generator:
            ids, loss = self.generator(ids, batch["real"], batch["masked"])
            date = date + recipe.generator_weight * loss
        else:
            ids = torch.where(batch["masked"], batch["random_ids"], ids)
        states = self.states(ids, batch)
        replaced = (ids != batch["ids"]).long().masked_fill(~batch["judged"], heads.NO_TARGET)
        date = date + heads.binary_loss(self.rtd(states, ids), replaced)
        loss = recipe.rtd * (date + recipe.rmd * heads.choice_loss(self.rmd(states), batch["pattern"]))
        if self.red:
            loss = loss + recipe.red * heads.binary_loss(self.red(states, batch["spans"]), batch["swapped"])
        if self.mlm:
            wanted = batch["words"] != heads.NO_TARGET
            logits = self.mlm(states[wanted], self.words, batch["lexicon"])
            loss = loss + recipe.mlm * heads.choice_loss(logits, batch["words"][wanted])
        if self.dea and self.knowing:
            queries, candidates = self.dea(states, batch["spans"]), self.knowing.standard(batch["candidates"])
            loss = loss + recipe.dea * heads.denoising_loss(queries, candidates, batch["offered"], batch["answers"])
        return loss


class Exported(nn.Module):
    """The network on one unpadded passage, for export: its states and RTD logits, then RED's and dEA's if trained."""

    def __init__(self, network: Network, names: Sequence[str]) -> None:
        super().__init__()
        self.network, self.names = network, names

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        network, batch = self.network, dict(zip(self.names, inputs, strict=True))
        states = network.states(batch["ids"], batch, padded=False)
        outputs = [states, network.rtd(states, batch["ids"])]
        if network.red:
            outputs.append(network.red(states, batch["spans"]))
        if network.dea and network.knowing:
            # The centre shifts every candidate's logit alike, so the softmax can take the vectors as they are.
            outputs.append(network.dea(states, batch["spans"]) / network.knowing.spread)
        return tuple(output[0] for output in outputs)
