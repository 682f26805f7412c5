"""Every table of docs/findings.md: all methods on wikifacts and 20 Newsgroups, entity typing, and the open questions.

    python benchmarks/methods.py DATA [PATTERN ...] [--again] [--report]

A cell is one trained model with its results. Finished cells are kept under benchmarks/work/, so a second run goes on
where the first stopped. Patterns choose cells, as 'wikifacts:date*' or '20newsgroups:*:sci' do.
"""

import argparse
import time
from collections.abc import Callable
from fnmatch import fnmatch
from functools import partial
from pathlib import Path

import msgspec
from methods_cells import GROUPS, MODELS, PROBED, TASKS, WORK, Cell, path_of
from methods_report import print_report
from methods_typing import Probe

from kgtoolkit import Workspace
from kgtoolkit.corpus import read
from kgtoolkit.progress import say
from kgtoolkit.publishing import write_atomically


def wikifacts_workspace(data: Path) -> Workspace:
    workspace = Workspace(WORK / "wikifacts")
    if not workspace.has_graph():
        workspace.ingest(data / "wikifacts" / "graph.json.gz")
    if workspace.vectors() is None:
        workspace.embed(seed=0)
    return workspace


def run_cell(workspace: Workspace, model: str, corpus: Path, tests: dict[str, Path], lines: bool) -> Cell:
    method, options, seed = MODELS[model]
    start = time.process_time()
    workspace.train(corpus, method, model, options=options, seed=seed, lines=lines)
    seconds = time.process_time() - start
    results = {name: list(workspace.score(list(read(path, lines=lines)), model)) for name, path in tests.items()}
    return Cell(seconds, results)


def wikifacts(data: Path, model: str) -> Cell:
    tests = {task: data / "wikifacts" / "test" / f"{task}.jsonl.gz" for task in TASKS}
    return run_cell(wikifacts_workspace(data), model, data / "wikifacts" / "train.jsonl.gz", tests, lines=False)


def newsgroup(data: Path, model: str, group: str) -> Cell:
    tests = {each: data / "20newsgroups" / "test" / f"{each}.txt.gz" for each in GROUPS}
    corpus = data / "20newsgroups" / "train" / f"{group}.txt.gz"
    return run_cell(Workspace(WORK / "20newsgroups"), model, corpus, tests, lines=True)


def cells(data: Path) -> dict[str, Callable[[], object]]:
    probe = Probe(data, partial(wikifacts_workspace, data))
    return {
        **{f"wikifacts:{model}": partial(wikifacts, data, model) for model in MODELS},
        **{
            f"20newsgroups:{model}:{group}": partial(newsgroup, data, model, group)
            for model in ("date", "grounded")
            for group in GROUPS
        },
        **{f"typing:{encoder}": partial(probe.figures, encoder) for encoder in PROBED},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("patterns", nargs="*", default=["*"], metavar="PATTERN")
    parser.add_argument("--again", action="store_true", help="run the chosen cells even if they are finished")
    parser.add_argument("--report", action="store_true", help="only print the tables of the finished cells")
    arguments = parser.parse_args()
    every = cells(arguments.data)
    chosen = [name for pattern in arguments.patterns for name in every if fnmatch(name, pattern)]
    if not chosen:
        parser.error(f"no cell matches; the cells are {', '.join(every)}")
    for name in [] if arguments.report else dict.fromkeys(chosen):
        if arguments.again or not path_of(name).exists():
            say(f"Running {name}")
            path_of(name).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path_of(name), msgspec.json.encode(every[name]()))
    print_report(arguments.data)


if __name__ == "__main__":
    main()
