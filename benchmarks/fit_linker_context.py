"""Starts the linker's context network off: it learns to give each word the state that a large name tagger gives it."""

from collections.abc import Iterable, Sequence

import fit_linker_teacher as teacher
import numpy as np
import torch
from torch.nn import functional
from torch.optim.lr_scheduler import LambdaLR

from kgtoolkit.linking import context
from kgtoolkit.linking.arrays import Array
from kgtoolkit.linking.context import Text
from kgtoolkit.linking.index import NameIndex
from kgtoolkit.linking.lessons import Lessons
from kgtoolkit.linking.reading import Reading
from kgtoolkit.linking.vectors import WIDTH

DIMENSIONS, TOP, STATE = 128, 384, 192
EPOCHS, RUNS, RUN = 16, 32, 96  # a step takes so many runs of so many words


class Torch(context.Arithmetic):
    def __init__(self, dropout: float = 0) -> None:
        self.dropout = dropout

    def lift(self, values: Array) -> torch.Tensor:
        return torch.from_numpy(values).float()

    def take(self, values: torch.Tensor, rows: Array) -> torch.Tensor:
        return values.index_select(0, torch.from_numpy(rows.ravel()).long()).view(*rows.shape, -1)

    def join(self, columns: Sequence[torch.Tensor]) -> torch.Tensor:
        return torch.hstack(columns)

    def snap(self, values: torch.Tensor) -> torch.Tensor:
        return values.bfloat16()

    def positive(self, values: torch.Tensor) -> torch.Tensor:
        return values.relu()

    def blur(self, values: torch.Tensor) -> torch.Tensor:
        return functional.dropout(values, self.dropout)


Group = tuple[Iterable[torch.Tensor], float, float]  # tensors, their rate and their decay


class Descent:
    """Muon for some matrices and AdamW for the rest, at rates that warm up and then fall evenly to nothing."""

    def __init__(self, matrices: Group, others: Sequence[Group], steps: int) -> None:
        first, *rest = (
            {"params": [tensor.requires_grad_() for tensor in tensors], "lr": rate, "weight_decay": decay}
            for tensors, rate, decay in (matrices, *others)
        )
        optimisers = torch.optim.Muon([first], adjust_lr_fn="match_rms_adamw"), torch.optim.AdamW(rest, fused=True)
        self._schedules = [LambdaLR(each, lambda n: min((n + 1) / 40, 1 - n / steps)) for each in optimisers]

    def step(self) -> None:
        for schedule in self._schedules:
            schedule.optimizer.step()
            schedule.optimizer.zero_grad()
            schedule.step()


def layer(name: str, inputs: int, outputs: int) -> dict[str, torch.Tensor]:
    drawn = torch.empty(inputs + 1, outputs).uniform_(-1, 1) / inputs**0.5
    return {name: drawn[1:].clone(), f"{name}_bias": drawn[0].clone()}


def in_bfloat16(weights: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    return {name: tensor.bfloat16() for name, tensor in weights.items()}


def joined(texts: Sequence[Text]) -> Text:
    return Text(*map(np.concatenate, zip(*texts, strict=True)))


def compact(text: Text) -> Text:
    return text._replace(shapes=text.shapes.astype(np.float16, order="C"))


def forgetful(text: Text, share: float) -> Text:
    """With some words made unknown, names above all."""
    rare = np.random.rand(len(text.vectors)) < share * (0.3 + text.shapes[:, context.UPPER.bit_length() - 1])
    return text._replace(vectors=text.vectors * ~rare)


def distil(index: NameIndex, groups: Sequence[Sequence[str]]) -> dict[str, torch.Tensor]:
    torch.manual_seed(0)
    np.random.seed(0)
    texts, capitals, targets, project = [], [], [], None
    for group in groups:
        reading, taught = Reading(group, index, Lessons()), teacher.in_context(group)
        project = project or teacher.principal(taught[reading.capital], STATE)
        texts.append(compact(Text.of(reading, index)))
        capitals.append(np.where(taught.any(axis=1), 0.15 + reading.capital, 0))
        targets += [project(taught[start : start + 9999]).astype(np.float16) for start in range(0, len(taught), 9999)]
    text, shares, states = joined(texts), np.concatenate(capitals), np.concatenate(targets)

    weights = layer("words", WIDTH + text.shapes.shape[1], DIMENSIONS)
    weights |= layer("top", DIMENSIONS, TOP) | layer("state", TOP, STATE)
    for number in range(len(context.STEPS)):
        weights |= {name: drawn / 2 for name, drawn in layer(f"step{number}", 3 * DIMENSIONS, DIMENSIONS).items()}
    matrices = [tensor for tensor in weights.values() if tensor.ndim == 2]
    weights["own"] = 0.05 * torch.randn(context.FREQUENT + 1 + sum(context.ENDINGS), DIMENSIONS)
    steps = EPOCHS * len(states) // (RUNS * RUN)
    others = [tensor for name, tensor in weights.items() if tensor.ndim < 2 or name == "own"]
    descent = Descent((matrices, 0.003, 0.03), [(others, 0.005, 0.03)], steps)
    losses = []
    for _ in range(steps):
        places = (np.random.randint(0, len(states) - RUN, RUNS)[:, None] + np.arange(RUN)).ravel()
        wanted = np.flatnonzero(np.random.rand(len(places)) < shares[places])
        part = forgetful(text.part(places), 0.05)
        given = context.states(in_bfloat16(weights), index.language.vectors, part, wanted, Torch())
        loss = functional.mse_loss(given.float(), torch.from_numpy(states[places[wanted]]).float())
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 1)
        descent.step()
        losses.append(loss.item())
    print(f"{len(states):,} words, squared error {np.mean(losses[-50:]):.3f}")
    return {name: tensor.detach() for name, tensor in weights.items()}
