"""Exporting a torch module to ONNX, so that scoring needs neither torch nor transformers."""

import logging
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch


def export(
    module: torch.nn.Module,
    example: Mapping[str, torch.Tensor],
    path: Path,
    int8: bool = True,
    free: Sequence[int] = (0,),
) -> None:
    """`example` gives the forward method's arguments in order. The axes in `free` may have any length later.

    int8 activations are scaled call by call, so give such a model one window at a time: its result then does not
    depend on the other documents.
    """
    axes = {name: {axis: f"{name}_{axis}" for axis in free if axis < value.ndim} for name, value in example.items()}
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")
        arguments = tuple(example.values())
        torch.onnx.export(
            module.eval(), arguments, path, input_names=list(example), dynamic_axes=axes, opset_version=20, dynamo=False
        )
    if int8:
        from onnxruntime.quantization import quantize_dynamic

        logging.disable(logging.WARNING)  # the quantiser gives advice on the root logger
        try:
            # Seven-bit weights: eight overflow on processors without VNNI, and a model may be copied to one.
            quantize_dynamic(path, path, op_types_to_quantize=["MatMul"], per_channel=True, reduce_range=True)
        finally:
            logging.disable(logging.NOTSET)
