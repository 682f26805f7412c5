"""The one training loop. It runs on the GPU if there is one, and on several devices under `accelerate launch`."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs, PartialState
from accelerate.utils import send_to_device

from kgtoolkit.devices import fast_bfloat16
from kgtoolkit.progress import track

Item = TypeVar("Item")


@dataclass(frozen=True)
class Schedule:
    """AdamW, warming up and then falling linearly to zero."""

    encoder_rate: float
    """For the parameters under the model's `encoder` attribute."""
    head_rate: float
    warmup: float = 0.05
    weight_decay: float = 0.01


def is_first_process() -> bool:
    return bool(PartialState().is_main_process)


def length_batches(lengths: Sequence[int], budget: int, rng: random.Random | None = None) -> list[list[int]]:
    """Positions, in batches of like length that hold about `budget` once padded; shuffled if given `rng`."""
    noisy = [length * rng.uniform(0.95, 1.05) for length in lengths] if rng else lengths
    batches: list[list[int]] = []
    for position in sorted(range(len(lengths)), key=noisy.__getitem__):
        if not batches or (len(batches[-1]) + 1) * lengths[position] > budget:
            batches.append([])
        batches[-1].append(position)
    if rng:
        rng.shuffle(batches)
    return batches


def fit(
    model: torch.nn.Module,
    plan: Sequence[Item],
    make_batch: Callable[[Item], Any],
    schedule: Schedule,
    description: str = "Training",
) -> None:
    """Takes one step for each item of the plan, on the loss `model(make_batch(item))`. Processes share the plan out.

    A batch is a tensor, or a tuple, named tuple or dict of them. The model ends on the CPU, in evaluation mode.
    """
    accelerator = Accelerator(kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)])
    device, processes = accelerator.device, accelerator.num_processes
    steps = -(-len(plan) // processes)
    model.to(device).train()
    learnt = [(name.startswith("encoder."), p) for name, p in model.named_parameters() if p.requires_grad]
    groups = [
        {"params": [p for in_encoder, p in learnt if in_encoder == wanted], "lr": rate}
        for wanted, rate in ((True, schedule.encoder_rate), (False, schedule.head_rate))
    ]
    optimiser = torch.optim.AdamW([g for g in groups if g["params"]], weight_decay=schedule.weight_decay, fused=True)
    rates = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (schedule.warmup * steps + 1), 1 - step / (steps + 1))
    )
    shared, half = accelerator.prepare_model(model), fast_bfloat16(device)
    for step in track(range(steps), description, steps):
        item = plan[(step * processes + accelerator.process_index) % len(plan)]
        batch = send_to_device(make_batch(item), device)
        with torch.autocast(device.type, torch.bfloat16, enabled=half):
            loss = shared(batch)
        accelerator.backward(loss)
        torch.nn.utils.clip_grad_norm_([p for _, p in learnt], 1.0, foreach=True)
        optimiser.step()
        rates.step()
        optimiser.zero_grad()
    model.cpu().eval()
