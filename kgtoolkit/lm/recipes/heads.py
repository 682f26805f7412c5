"""The heads on the encoder's states. Each gives logits, and its loss over the places that have a target."""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

NO_TARGET = -100
_INNER = 128


def _perceptron(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, _INNER), nn.GELU(), nn.Linear(_INNER, outputs))


def at(states: Tensor, places: Tensor) -> Tensor:
    """(batch, tokens, width) states at (batch, n) places."""
    return states.gather(1, places[..., None].expand(-1, -1, states.shape[-1]))


def binary_loss(logits: Tensor, targets: Tensor) -> Tensor:
    wanted = targets != NO_TARGET
    total = binary_cross_entropy_with_logits(logits[wanted].float(), targets[wanted].float(), reduction="sum")
    return total / wanted.sum().clamp(min=1)


def choice_loss(logits: Tensor, targets: Tensor) -> Tensor:
    total = cross_entropy(logits.flatten(0, -2).float(), targets.flatten(), ignore_index=NO_TARGET, reduction="sum")
    return total / (targets != NO_TARGET).sum().clamp(min=1)


class ReplacedToken(nn.Module):
    """RTD: for each token, the logit that it was replaced.

    Each word's bias is the best logit for it out of context, which word embeddings take many epochs to learn.
    """

    def __init__(self, width: int, word_odds: Tensor) -> None:
        super().__init__()
        self.layers = _perceptron(width, 1)
        self.bias = nn.Buffer(word_odds)

    def forward(self, states: Tensor, ids: Tensor) -> Tensor:
        return self.layers(states)[..., 0] + self.bias[ids]


class ReplacedMask(nn.Module):
    """RMD: from the first token, which of the patterns was applied."""

    def __init__(self, width: int, patterns: int) -> None:
        super().__init__()
        self.layers = _perceptron(width, patterns)

    def forward(self, states: Tensor) -> Tensor:
        return self.layers(states[:, 0])


class ReplacedEntity(nn.Module):
    """RED: for each mention, the logit that it was replaced, from the tokens on both sides of its two boundaries."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = _perceptron(4 * width, 1)

    def forward(self, states: Tensor, spans: Tensor) -> Tensor:
        first, stop = spans[..., 0], spans[..., 1]
        last_place = states.shape[1] - 1
        around = [at(states, places.clamp(0, last_place)) for places in (first - 1, first, stop - 1, stop)]
        return self.layers(torch.cat(around, -1))[..., 0]


class EntityDenoiser(nn.Module):
    """dEA: linear(w) at each mention's first token, whose products with the candidates' vectors are the logits."""

    def __init__(self, width: int, entity_width: int) -> None:
        super().__init__()
        self.linear = nn.Linear(width, entity_width)
        self.scale = entity_width**-0.5

    def forward(self, states: Tensor, spans: Tensor) -> Tensor:
        return self.linear(at(states, spans[..., 0])) * self.scale


def denoising_loss(queries: Tensor, candidates: Tensor, offered: Tensor, targets: Tensor) -> Tensor:
    """Queries (batch, mentions, width) choose among those candidates (batch, n, width) that are `offered`."""
    return choice_loss((queries @ candidates.transpose(1, 2)).masked_fill(~offered[:, None], -1e4), targets)


class MaskedToken(nn.Module):
    """MLM: logits over a lexicon of the vocabulary, tied to the word embeddings."""

    def __init__(self, width: int, words: Tensor) -> None:
        super().__init__()
        self.transform = nn.Sequential(nn.Linear(width, words.shape[1]), nn.GELU(), nn.LayerNorm(words.shape[1]))
        self.bias = nn.Parameter(torch.zeros(len(words)))

    def forward(self, states: Tensor, words: Tensor, lexicon: Tensor | slice) -> Tensor:
        return self.transform(states) @ words[lexicon].T + self.bias[lexicon]


def first_token_alignment(spans: Tensor, aligned: Tensor, like: Tensor) -> Tensor:
    """(batch, mentions, tokens), with a 1 at the first token of each aligned mention."""
    return ((spans[..., :1] == torch.arange(like.shape[1], device=like.device)) & aligned[..., None]).to(like.dtype)
