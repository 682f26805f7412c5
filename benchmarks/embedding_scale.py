"""An epoch of TransE on 5M entities and 24M facts: its peak memory, and its triples a second beside CoDEx-M's.

python benchmarks/embedding_scale.py DATA [--epochs 1]
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from large_graph import large_workspace

from kgtoolkit import Workspace

WORK = Path(__file__).parent / "work" / "embedding-scale"


def embed(name: str, workspace: Path, epochs: float) -> float:
    """Runs the whole command, in a process of its own, and returns the triples a second."""
    options = ["-w", workspace, "--dim", "128", "--epochs", str(epochs), "--json"]
    process = subprocess.Popen([sys.executable, "-m", "kgtoolkit", "embed", *options], stdout=subprocess.PIPE)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    shutil.rmtree(workspace / "vectors", ignore_errors=True)
    if status:
        raise SystemExit(f"embed failed on {name}")
    embedded = json.loads(output)
    space, seconds = embedded["space"], embedded["train_seconds"]
    rate = embedded["epochs"] * space["triples"] / seconds
    print(
        f"{name}: {space['entities']:,} entities, {space['triples']:,} triples, {embedded['epochs']:.2f} epochs in "
        f"{seconds:.1f} s, {rate:,.0f} triples/s, peak memory {usage.ru_maxrss / 2**20:.2f} GiB",
        flush=True,
    )
    return rate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--epochs", type=float, default=1, help="on the large graph")
    arguments = parser.parse_args()
    small, large = Workspace(WORK / "codex-m"), Workspace(WORK / "large")
    small.ingest(arguments.data / "link-prediction" / "codex-m" / "train.tsv")
    large.create()
    large.graph_folder.unlink(missing_ok=True)
    large.graph_folder.symlink_to(Workspace(large_workspace()).graph_folder)
    usual = embed("CoDEx-M", small.path, 5)
    ratio = embed("generated", large.path, arguments.epochs) / usual
    print(f"{ratio:.2f} of CoDEx-M's triples a second (target 0.5, within 8 GiB)")


if __name__ == "__main__":
    main()
