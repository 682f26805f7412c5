"""Saving the reader: as it is for torch, and in int8 for ONNX Runtime."""

import copy
from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import save_model
from tokenizers import Tokenizer
from torch import Tensor, nn

from kgtoolkit.linking.alignment import Aligner
from kgtoolkit.lm.export import export
from kgtoolkit.lm.grounded.inputs import Inputs, inputs_of
from kgtoolkit.lm.grounded.model import READER, TOKENIZER, WEIGHTS, Model
from kgtoolkit.lm.grounded.network import Reader
from kgtoolkit.lm.grounded.pairs import pairs_of
from kgtoolkit.lm.grounded.sections import Section

SAMPLES = 32
OUTLYING = 5.0
"""A layer is smoothed if one of its inputs peaks this many times as high as the median one."""


def save_reader(reader: Reader, tokenizer: Tokenizer, model: Model, samples: Sequence[Section], folder: Path) -> None:
    """`samples` are about `SAMPLES` sections of usual text."""
    tokenizer.save(str(folder / TOKENIZER))
    reader.encoder.config.save_pretrained(folder)
    save_model(reader, str(folder / WEIGHTS))
    windows = Aligner(tokenizer, model.tokens, 0).windows([section.text for section in samples])
    inputs = [inputs_of(s, own[0], pairs_of(s), None, {}).filled() for s, own in zip(samples, windows, strict=True)]
    calls = [[torch.from_numpy(array) for array in one] for one in inputs]
    export(smoothed(reader, calls), dict(zip(Inputs._fields, calls[0], strict=True)), folder / READER, free=(0, 1))


@torch.no_grad()
def smoothed(network: nn.Module, calls: Sequence[Sequence[Tensor]]) -> nn.Module:
    """A copy that computes the same, and loses less to int8. Each call holds the arguments for one sample.

    All of a layer's inputs are rounded on one scale, and a few of an encoder's run ten times as high as the rest. Those
    are scaled down on their way in, and their weights up, as in SmoothQuant.
    """
    network = copy.deepcopy(network).eval()
    peaks: dict[nn.Linear, Tensor] = {}

    def note(layer: nn.Linear, given: tuple[Tensor]) -> None:
        peaks[layer] = given[0].flatten(0, -2).abs().amax(0).maximum(peaks.get(layer, torch.zeros(())))

    hooks = [layer.register_forward_pre_hook(note) for layer in network.modules() if isinstance(layer, nn.Linear)]
    for arguments in calls:
        network(*arguments)
    for hook in hooks:
        hook.remove()
    for layer, peak in peaks.items():
        if peak.max() > OUTLYING * peak.median() > 0:
            # Only part of the way: the weights have seven bits, and a large one coarsens its whole row.
            factors = (peak / (1.5 * peak.median())).clamp(min=1) ** -0.75
            layer.weight /= factors
            layer.register_forward_pre_hook(lambda _, given, factors=factors: given[0] * factors)
    return network
