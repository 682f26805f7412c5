"""DATE's trained generator: a small masked language model whose guesses replace the masked tokens."""

import torch
from torch import Tensor, nn

from kgtoolkit.lm.recipes.heads import MaskedToken, choice_loss

_WIDTH = 64


class MlmGenerator(nn.Module):
    def __init__(self, vocabulary: int, window: int) -> None:
        super().__init__()
        self.words, self.places = nn.Embedding(vocabulary + 1, _WIDTH), nn.Embedding(window, _WIDTH)
        for table in (self.words, self.places):
            nn.init.normal_(table.weight, std=0.02)
        self.norm = nn.LayerNorm(_WIDTH)
        self.layer = nn.TransformerEncoderLayer(_WIDTH, 4, 4 * _WIDTH, dropout=0.0, batch_first=True)
        self.head = MaskedToken(_WIDTH, self.words.weight[:-1])

    def forward(self, ids: Tensor, real: Tensor, masked: Tensor) -> tuple[Tensor, Tensor]:
        """The ids with a sample in each masked place, and the MLM loss. No gradient passes through the samples."""
        shown = ids.masked_fill(masked | (ids < 0), self.words.num_embeddings - 1)
        states = self.layer(self.norm(self.words(shown) + self.places.weight[: ids.shape[1]]), None, ~real)
        logits = self.head(states[masked], self.words.weight[:-1], slice(None))
        totals = logits.detach().float().softmax(-1).cumsum(-1)  # inverting these is far faster than multinomial
        samples = torch.searchsorted(totals, torch.rand_like(totals[:, :1]) * totals[:, -1:])
        return ids.masked_scatter(masked, samples), choice_loss(logits, ids[masked])
