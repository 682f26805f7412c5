"""Filtered test MRR of `embed` with its default settings, and accuracy on CoDEx's hard negatives.

    python benchmarks/embedding_quality.py DATA [codex-m:transe ...]

A finished cell is kept under benchmarks/work/ and is not run again unless --again is given.
"""

import argparse
import json
import time
from pathlib import Path

from kgtoolkit import Workspace

WORK = Path(__file__).parent / "work" / "embedding-quality"
PUBLISHED = {"codex-m:transe": 0.303, "codex-m:complex": 0.337, "fb15k-237:transe": 0.313, "fb15k-237:complex": 0.348}


def measure(data: Path, cell: str) -> dict[str, object]:
    graph, model = cell.split(":")
    files = {path.name.partition(".")[0]: path for path in (data / "link-prediction" / graph).glob("*.tsv*")}
    workspace = Workspace(WORK / f"{graph}-{model}")
    workspace.ingest(files.pop("train"))
    wall, cpu = time.perf_counter(), time.process_time()
    embedded = workspace.embed(model, fresh=True, **files)
    assert embedded.valid and embedded.test and embedded.test.kinds
    return {
        "test mrr": embedded.test.mrr,
        "hits@1": embedded.test.hits_at_1,
        "hits@10": embedded.test.hits_at_10,
        "valid mrr": embedded.valid.mrr,
        "accuracy": embedded.accuracy,
        "epochs": embedded.epochs,
        "seconds": time.perf_counter() - wall,
        "cpu seconds": time.process_time() - cpu,
        **{kind: f"{part.tail_mrr:.3f}/{part.head_mrr:.3f}" for kind, part in embedded.test.kinds.items()},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("cells", nargs="*", default=PUBLISHED, metavar="GRAPH:MODEL")
    parser.add_argument("--again", action="store_true")
    arguments = parser.parse_args()
    for cell in arguments.cells:
        kept = WORK / f"{cell.replace(':', '-')}.json"
        if arguments.again or not kept.exists():
            kept.write_text(json.dumps(measure(arguments.data, cell)))
        figures = json.loads(kept.read_text(), parse_float=lambda text: round(float(text), 4))
        print(cell, f"(published {PUBLISHED[cell]})" if cell in PUBLISHED else "")
        print("  " + ", ".join(f"{name} {value}" for name, value in figures.items() if value is not None), flush=True)


if __name__ == "__main__":
    main()
