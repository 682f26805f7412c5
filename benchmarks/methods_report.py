"""The tables of docs/findings.md, in Markdown, from whichever cells of benchmarks/methods.py are finished."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
from methods_cells import GROUPS, MODELS, PROBED, PUBLISHED, TASKS, Cell, finished

from kgtoolkit import Finding, Result
from kgtoolkit.evaluation.figures import measure, swap_under
from kgtoolkit.evaluation.labels import Labelled, read_labelled
from kgtoolkit.evaluation.ranking import Ranking, interval
from kgtoolkit.lm.calibration import THRESHOLD

Labels = dict[str, list[Labelled]]

COMPARISONS = {
    "dEA, with fusion on both sides": ("date-wklm-ernie", "no-dea"),
    "fusion and dEA, weights 10, 10, 1": ("date-wklm-ernie", "date-wklm"),
    "fusion and dEA, weights 1, 1, 1": ("rtd+red+dea", "date-wklm"),
    "sub-graph vectors": ("date-wklm-coke", "date-wklm-ernie"),
    "another seed": ("date-wklm-seed-1", "date-wklm"),
}
SCORES: dict[str, Callable[[Result], float | None]] = {
    "RTD + λ·entity term": lambda result: result.anomaly,
    "RTD alone": lambda result: result.topic_anomaly,
    "entity term alone": lambda result: result.fact_anomaly,
    "the oddest mention": lambda result: max((mention.anomaly for mention in result.mentions), default=0.0),
    "the odder of the two terms": lambda result: max(result.topic_anomaly or 0, result.fact_anomaly or 0),
}
CATCHERS = {(True, True): "both", (True, False): "RED only", (False, True): "dEA only", (False, False): "neither"}
EXAMPLES = 5


def table(title: str, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = [[f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows]
    if lines:
        print(f"\n## {title}\n")
        for line in (headings, ["---"] * len(headings), *lines):
            print(f"| {' | '.join(line)} |")


def ranking(labels: Labels, cell: Cell, task: str, score: str = "RTD + λ·entity term") -> Ranking:
    return Ranking([label.anomalous for label in labels[task]], list(map(SCORES[score], cell.results[task])))


def main_table(labels: Labels, cells: dict[str, Cell]) -> None:
    published = {model: (weights, *figures) for weights, (model, *figures) in PUBLISHED.items()}
    rows = []
    for model, cell in cells.items():
        weights, *theirs = published.get(model, ("", "", ""))
        figures = [measure(task, model, labels[task], cell.results[task], 1) for task in TASKS]
        ours = [f"{each.auroc:.1f} ±{np.ptp(each.auroc_interval or 0) / 2:.1f}" for each in figures]
        method, options, seed = MODELS[model]
        command = " ".join([method, *(f"{name}={value}" for name, value in options.items()), *["seed 1"] * seed])
        seconds = f"{cell.train_cpu_seconds:.0f}"
        rows.append([f"`{command}`", weights, ours[0], theirs[0], ours[1], theirs[1], *ours[2:], seconds])
    headings = ["Method", "Published row", "semantic", "published", "entities", "published", *TASKS[2:], "CPU s"]
    table("wikifacts", headings, rows)


def newsgroups_table() -> None:
    rows: list[list[object]] = [["DATE's paper", *GROUPS.values(), float(np.mean([*GROUPS.values()])), ""]]
    for model in ("date", "grounded"):
        cells = {group: finished(f"20newsgroups:{model}:{group}", Cell) for group in GROUPS}
        aurocs = {}
        for group, cell in cells.items():
            if cell:
                pairs = [(of != group, result.anomaly) for of, results in cell.results.items() for result in results]
                aurocs[group] = Ranking(*zip(*pairs, strict=True)).auroc()
        if aurocs:
            mean = float(np.mean([*aurocs.values()])) if len(aurocs) == len(GROUPS) else ""
            longest = max(cell.train_cpu_seconds for cell in cells.values() if cell)
            rows.append([f"`{model}`", *(aurocs.get(group, "") for group in GROUPS), mean, f"{longest:.0f}"])
    table("20 Newsgroups", ["", *GROUPS, "mean", "CPU s, at most"], rows)


def typing_table() -> None:
    probes = {encoder: finished(f"typing:{encoder}", dict[str, dict[str, float | int]]) or {} for encoder in PROBED}
    rows = [[name, shown, *figures.values()] for name, probe in probes.items() for shown, figures in probe.items()]
    table("Entity typing", ["Encoder", "Shown", "Accuracy", "Macro F1", "Micro F1", "Fitted on", "Tested on"], rows)


def catches(labels: Labels, red: Cell, dea: Cell) -> None:
    """Each head flags a mention at the threshold that it set on held-out normal text."""
    rows, examples = [], []
    for task in TASKS[1:]:
        swapped: dict[str, list[tuple[Labelled, Finding, Finding]]] = {name: [] for name in CATCHERS.values()}
        normal = []
        for label, one, other in zip(labels[task], red.results[task], dea.results[task], strict=True):
            by_span = {(mention.start, mention.end): mention for mention in other.mentions}
            for mention in one.mentions:
                if twin := by_span.get((mention.start, mention.end)):
                    flags = (mention.anomaly > THRESHOLD, twin.anomaly > THRESHOLD)
                    if swap_under(mention, label.swaps):
                        swapped[CATCHERS[flags]].append((label, mention, twin))
                    elif not label.anomalous:
                        normal.append(flags)
        total = sum(map(len, swapped.values()))
        shares = [100 * len(each) / total for each in swapped.values()]
        rows.append([task, total, *shares, *(100 * np.mean(normal, axis=0)).tolist()])
        for name, found in swapped.items() if task == "contradiction" else ():
            for label, mention, twin in [each for each in found if each[1].end < 160][:EXAMPLES]:
                text = f"{label.text[: mention.start]}**{mention.text}**{label.text[mention.end :][:30]}…"
                examples.append([name, label.id, text, f"{mention.anomaly:.2f}", f"{twin.anomaly:.2f}"])
    headings = ["Task", "Swapped mentions", *CATCHERS.values(), "RED on normal mentions", "dEA on normal mentions"]
    table("Which head flags a swapped mention (%)", headings, rows)
    table("The first examples of each kind", ["Flagged by", "Document", "Text", "RED", "dEA"], examples)


def differences(labels: Labels, cells: dict[str, Cell]) -> None:
    rows = []
    for change, models in COMPARISONS.items():
        if all(model in cells for model in models):
            row = [change]
            for task in TASKS[1:]:
                new, old = (ranking(labels, cells[model], task, "entity term alone") for model in models)
                low, high = interval(new.resampled() - old.resampled())
                row.append(f"{new.auroc() - old.auroc():+.1f} ({low:+.1f} to {high:+.1f})")
            rows.append(row)
    table("Change in the AUROC of RED alone, with its paired 95% interval", ["Change", *TASKS[1:]], rows)


def print_report(data: Path) -> None:
    tests = data / "wikifacts" / "test"
    labels = {task: [label for _, label in read_labelled(tests / f"{task}.jsonl.gz")] for task in TASKS}
    cells = {model: cell for model in MODELS if (cell := finished(f"wikifacts:{model}", Cell))}
    main_table(labels, cells)
    newsgroups_table()
    typing_table()
    if "date-wklm" in cells and "date-ernie" in cells:
        catches(labels, cells["date-wklm"], cells["date-ernie"])
    differences(labels, cells)
    rows = [
        [f"`{model}`", score, *(ranking(labels, cells[model], task, score).auroc() for task in TASKS)]
        for model in ("date-wklm", "date-ernie")
        if model in cells
        for score in SCORES
    ]
    table("AUROC by score", ["Model", "Score", *TASKS], rows)
