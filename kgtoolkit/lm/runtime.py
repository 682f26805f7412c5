"""Running exported models. Each call uses one core, and the cores work on different documents."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import onnxruntime
from numpy.typing import NDArray

from kgtoolkit.process import cores


class Session:
    """An ONNX model, called with its inputs by name. Safe to call from several threads."""

    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # no two calls have the same shapes
        options.log_severity_level = 3
        slower = ["SkipLayerNormFusion"]  # the fused kernel takes ten times as long as the two that it replaces
        self._session = onnxruntime.InferenceSession(
            path, options, ["CPUExecutionProvider"], disabled_optimizers=slower
        )
        self._inputs = [given.name for given in self._session.get_inputs()]

    def __call__(self, **inputs: NDArray[Any]) -> list[NDArray[Any]]:
        return self._session.run(None, {name: inputs[name] for name in self._inputs})


@cache
def workers() -> ThreadPoolExecutor:
    """A thread for each core that this process may use. ONNX Runtime releases the interpreter while it runs."""
    return ThreadPoolExecutor(cores(), thread_name_prefix="encoder")
