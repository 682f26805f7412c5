"""Time and peak memory of linking one sentence in a new process, with wikifacts and with 5M entities.

python benchmarks/linking_cold_start.py DATA
"""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import linking_data
from large_graph import large_workspace

from kgtoolkit import Workspace

RUNS = 5


def link(workspace: Workspace, text: str) -> tuple[float, float]:
    """Seconds and GiB."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "kgtoolkit", "link", "-w", workspace.path, "--json", "--text", text]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status or sum(bool(mention["entity"]) for mention in json.loads(output)["mentions"]) < 2:
        raise SystemExit(f"{text!r} was not linked")
    return time.perf_counter() - start, usage.ru_maxrss / 2**20


def main(data: Path) -> None:
    small, large = linking_data.wikifacts(data), Workspace(large_workspace())
    person, place = large.store.entities([1_000_003, 4_000_003])["label"].to_pylist()
    cases = {
        "wikifacts": (small, "Bob Dylan was born in Duluth."),
        "5M entities": (large, f"{person} was born in {place}."),
    }
    medians = []
    for name, case in cases.items():
        link(*case)  # builds the index if ingest has not
        seconds, peaks = zip(*(link(*case) for _ in range(RUNS)), strict=True)
        medians.append(statistics.median(seconds))
        print(f"{name:12} {medians[-1]:.2f} s, peak memory {max(peaks):.2f} GiB")
    print(f"ratio {medians[1] / medians[0]:.2f} (limit 2)")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
