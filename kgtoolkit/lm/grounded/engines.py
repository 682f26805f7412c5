"""Running the reader: int8 through ONNX Runtime, or bf16 through torch where there is a CUDA GPU."""

import ctypes
import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kgtoolkit.errors import InputError
from kgtoolkit.lm.grounded.inputs import Inputs
from kgtoolkit.lm.grounded.model import READER, Model
from kgtoolkit.lm.runtime import Session, workers

DEVICE = "KGTOOLKIT_DEVICE"


class Read(NamedTuple):
    """The reader's outputs for one section."""

    topic: NDArray[np.float32]
    relations: NDArray[np.float32]
    negated: NDArray[np.float32]
    swapped: NDArray[np.float32]


Engine = Callable[[Sequence[Inputs]], Iterable[Read]]
"""Starts on the sections at once; iterating waits for the results."""


def open_engine(folder: Path, model: Model) -> Engine:
    device = os.environ.get(DEVICE) or ("cuda" if _has_cuda() else "cpu")
    if device not in ("cpu", "cuda", "cpu-fp32"):
        raise InputError(f"{DEVICE}={device}: choose cpu, cuda or cpu-fp32")
    if device != "cpu":
        import torch

        from kgtoolkit.lm.grounded.batched import batched_engine

        if device == "cpu-fp32" or torch.cuda.is_available():
            return batched_engine(folder, model, torch.device(device.removesuffix("-fp32")))
        if os.environ.get(DEVICE):
            raise InputError(f"{DEVICE}=cuda: torch finds no CUDA device")
    session = Session(folder / READER)

    def read(inputs: Inputs) -> Read:
        topic, *rest = session(**inputs.filled()._asdict())
        return Read(topic[0], *rest)

    return lambda sections: workers().map(read, sections)


def _has_cuda() -> bool:
    """Asks the driver, since importing torch takes longer than scoring a sentence."""
    try:
        return bool(ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1").cuInit(0) == 0)
    except OSError:
        return False
