"""What this process has of the machine, and its place among those that `accelerate launch` starts."""

import os


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def is_first() -> bool:
    return os.environ.get("RANK", "0") == "0"


def is_alone() -> bool:
    return int(os.environ.get("WORLD_SIZE", 1)) == 1
