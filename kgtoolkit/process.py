"""What this process has of the machine, and its place among those that `accelerate launch` starts."""

import os
import sys

ONE_BLAS_THREAD = {"OPENBLAS_NUM_THREADS": "1"}
"""For a process with no large products of matrices: NumPy's other threads would only spin as they start."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def is_first() -> bool:
    return os.environ.get("RANK", "0") == "0"


def is_alone() -> bool:
    return int(os.environ.get("WORLD_SIZE", 1)) == 1


class _NoPandas:
    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("pandas is left out of this process", name=name)


def do_without_pandas() -> None:
    """Arrow, DuckDB and Neo4j's driver import pandas if they can, only to see whether a list is a series.

    This spares that import, for good. It is only for a process of our own that takes no data frames.
    """
    sys.meta_path.insert(0, _NoPandas())  # type: ignore[arg-type]
