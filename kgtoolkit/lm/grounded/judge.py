"""The judge: a small network that weighs each mention's clues against the rest of its section's."""

import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from kgtoolkit.lm.export import export
from kgtoolkit.lm.training import Schedule, fit, length_batches

Case = tuple[NDArray[np.float32], NDArray[np.float32]]
"""A section's clues, and which of its mentions were swapped."""

WIDTH = 64
JURORS = 6
EPOCHS = 4
LEAST_STEPS = 300


class _Layers(nn.Module):
    """A linear layer for each juror, as one product: (jurors, sections, rows, inputs) to (…, outputs)."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        bound = inputs**-0.5
        self.weight = nn.Parameter(torch.empty(JURORS, inputs, outputs).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.empty(JURORS, 1, outputs).uniform_(-bound, bound))

    def forward(self, rows: Tensor) -> Tensor:
        return (rows.flatten(1, 2) @ self.weight + self.bias).reshape(JURORS, rows.shape[1], rows.shape[2], -1)


class Judge(nn.Module):
    mean: Tensor
    spread: Tensor

    def __init__(self, clues: Tensor) -> None:
        super().__init__()
        self.register_buffer("mean", clues.mean(0))
        # A clue that never varied in training must not sway the judge when it does.
        self.register_buffer("spread", torch.where(clues.std(0) > 1e-6, clues.std(0).clamp(min=0.1), 1e9))
        self.alone = nn.Sequential(_Layers(clues.shape[1], WIDTH), nn.GELU())
        self.own, self.usual = _Layers(WIDTH, WIDTH), _Layers(WIDTH, WIDTH)
        self.among = nn.Sequential(nn.GELU(), _Layers(WIDTH, 1))
        self.whole = nn.Sequential(_Layers(WIDTH + 2, WIDTH), nn.GELU(), _Layers(WIDTH, 1))

    def votes(self, clues: Tensor, weights: Tensor) -> Tensor:
        """(jurors, sections, mentions + 1). `weights` is 0 for padding."""
        alone, weights = self.alone(((clues - self.mean) / self.spread).clamp(-6, 6)[None]), weights[None, ..., None]
        usual = (alone * weights).sum(2, keepdim=True) / weights.sum(2, keepdim=True)
        mentions = self.among(self.own(alone) + self.usual(usual))
        doubts = [(torch.sigmoid(mentions + shift) * weights).sum(2, keepdim=True).log1p() for shift in (0, 3)]
        return torch.cat([mentions, 3 * self.whole(torch.cat([usual, *doubts], dim=3))], dim=2)[..., 0].float()

    def forward(self, clues: Tensor) -> Tensor:
        """(sections, mentions, clues) to (sections, mentions + 1): the logit that each mention is wrong, and then
        that many are."""
        return self.votes(clues, torch.ones_like(clues[..., 0])).mean(0)


class _Trial(nn.Module):
    def __init__(self, judge: Judge) -> None:
        super().__init__()
        self.judge = judge

    def forward(self, batch: tuple[Tensor, Tensor, Tensor]) -> Tensor:
        clues, labels, mask = batch
        votes, wrong = self.judge.votes(clues, mask), labels.sum(1)
        mentions, many = votes[..., :-1], votes[..., -1]
        terms = (
            # A section with many swaps counts no more than one with a single swap, which is the harder case.
            (mentions, labels, mask / wrong[:, None].clamp(min=1)),
            (mentions.masked_fill(mask == 0, -1e4).logsumexp(2), wrong.clamp(max=1), torch.ones_like(wrong)),
            (many, wrong.clamp(max=1), (wrong == 0) + 3.0 * (wrong > 1)),
        )
        losses = [F.binary_cross_entropy_with_logits(x, y.expand_as(x), w, reduction="sum") for x, y, w in terms]
        return torch.stack(losses).sum() / many.numel()


def train_judge(cases: Sequence[Case], path: Path, rng: random.Random) -> None:
    tensors = [(torch.from_numpy(clues), torch.from_numpy(labels), torch.ones(len(labels))) for clues, labels in cases]
    judge, sizes = Judge(torch.cat([clues for clues, _, _ in tensors])), [len(labels) for _, labels in cases]
    plan: list[list[int]] = []
    while len(plan) < LEAST_STEPS or sum(map(len, plan)) < EPOCHS * len(cases):
        plan += length_batches(sizes, 1024, rng)

    def batch(positions: list[int]) -> tuple[Tensor, ...]:
        return tuple(pad_sequence([tensors[p][part] for p in positions], batch_first=True) for part in range(3))

    fit(_Trial(judge), plan, batch, Schedule(0.0, 4e-3, weight_decay=0.2), "Learning to weigh clues")
    export(judge, {"clues": tensors[0][0][None]}, path, int8=False, free=(1,))
