"""The accuracy of `grounded`, by the data folder's grader. Each variant is trained once and kept under work/.

python benchmarks/verdicts.py DATA [--split valid] [--variant default no-embeddings no-corpus dirty products]
"""

import argparse
import random
import resource
import runpy
import time
from pathlib import Path

import msgspec

from kgtoolkit import Document, Workspace, corpus
from kgtoolkit.kg.checking.view import GraphView
from kgtoolkit.lm.swaps import Swapper

WORK = Path(__file__).with_name("work")
VARIANTS = ("default", "products", "no-embeddings", "no-corpus", "dirty")
TASKS = ("semantic", "entities", "typed", "contradiction")
CLAIMS = ("everyday", "cities", "cities-negated", "values")
WRONG_SHARE = 0.2


def dirty(workspace: Workspace, documents: list[Document]) -> list[Document]:
    """A fifth of the documents get one wrong name, which is a value that the graph states wherever there is one."""
    rng, linked = random.Random(0), workspace.linker.link(documents)
    swapper = Swapper(GraphView(workspace.store, workspace.vocabulary), linked)
    wanted, documents = int(WRONG_SHARE * len(documents)), list(documents)
    for position in rng.sample(range(len(documents)), len(documents)):
        text, mentions = documents[position].text, linked[position]
        swapped = swapper.corrupt(text, mentions, "contradiction", rng) or swapper.corrupt(text, mentions, "typed", rng)
        if swapped and wanted:
            documents[position], wanted = Document(documents[position].id, swapped.text), wanted - 1
    return documents


def trained(data: Path, variant: str) -> Workspace:
    workspace = Workspace(WORK / f"grounded-{variant}")
    if not workspace.has_graph():
        workspace.ingest(data / ("claims/products.csv" if variant == "products" else "wikifacts/graph.json.gz"))
    if not workspace.models():
        documents = (
            None if variant in ("products", "no-corpus") else list(corpus.read(data / "wikifacts/train.jsonl.gz"))
        )
        documents = dirty(workspace, documents) if documents and variant == "dirty" else documents
        wall, processor = time.perf_counter(), time.process_time()
        workspace.train(documents, vectors=variant != "no-embeddings")
        print(
            f"{variant}: trained in {time.perf_counter() - wall:.0f} s ({time.process_time() - processor:.0f} CPU s),"
            f" peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GiB"
        )
    return workspace


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", default="test", choices=("valid", "test"))
    parser.add_argument("--variant", nargs="+", default=VARIANTS, choices=VARIANTS)
    given = parser.parse_args()
    grader = runpy.run_path(str(given.data.parent / "grade.py"))
    for variant in given.variant:
        workspace, products = trained(given.data, variant), variant == "products"
        files = [("anomalies", f"wikifacts/{given.split}/{task}.jsonl.gz") for task in TASKS if not products]
        files += [
            ("claims", f"claims/{name}.jsonl")
            for name in (["products"] if products else CLAIMS)
            if given.split == "test"
        ]
        for kind, name in files:
            gold, results = grader["read"](given.data / name), list(workspace.score(given.data / name))
            figures = grader["grade"](kind, gold, msgspec.to_builtins(results))
            normal = [result.flagged for record, result in zip(gold, results, strict=True) if not record["anomalous"]]
            print(variant, name, figures, f"normal flagged {100 * sum(normal) / len(normal):.1f}", flush=True)


if __name__ == "__main__":
    main()
