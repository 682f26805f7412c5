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

WIDTH = 96
EPOCHS = 14
LEAST_STEPS = 300


class Judge(nn.Module):
    mean: Tensor
    spread: Tensor

    def __init__(self, clues: Tensor) -> None:
        super().__init__()
        self.register_buffer("mean", clues.mean(0))
        # A clue that never varied in training must not sway the judge when it does.
        self.register_buffer("spread", torch.where(clues.std(0) > 1e-6, clues.std(0).clamp(min=0.1), 1e9))
        self.alone = nn.Sequential(nn.Dropout(0.05), nn.Linear(clues.shape[1], WIDTH), nn.GELU())
        self.among = nn.Sequential(nn.Dropout(0.15), nn.Linear(2 * WIDTH, WIDTH), nn.GELU(), nn.Linear(WIDTH, 1))

    def forward(self, clues: Tensor, mask: Tensor | None = None) -> Tensor:
        """(sections, mentions, clues) to (sections, mentions): the logit that each mention is wrong."""
        alone = self.alone(((clues - self.mean) / self.spread).clamp(-6, 6))
        weights = torch.ones_like(alone[..., :1]) if mask is None else mask[..., None]
        usual = (alone * weights).sum(1, keepdim=True) / weights.sum(1, keepdim=True)
        return self.among(torch.cat([alone, usual.expand_as(alone)], dim=2))[..., 0]


class _Trial(nn.Module):
    def __init__(self, judge: Judge) -> None:
        super().__init__()
        self.judge = judge

    def forward(self, batch: tuple[Tensor, Tensor, Tensor]) -> Tensor:
        clues, labels, mask = batch
        logits = self.judge(clues, mask).float()
        # A section with many swaps counts no more than one with a single swap, which is the harder case.
        weights = mask / labels.sum(1, keepdim=True).clamp(min=1)
        mentions = F.binary_cross_entropy_with_logits(logits, labels, weights, reduction="sum") / len(clues)
        whole = logits.masked_fill(mask == 0, -1e4).logsumexp(1)
        return mentions + F.binary_cross_entropy_with_logits(whole, labels.amax(1))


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
