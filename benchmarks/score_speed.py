"""The whole `score` command against MiniLM's bare forward pass: throughput, cold start, Neo4j, scale and int8.

python benchmarks/score_speed.py DATA [PART...] [--documents N]

It uses the default model of verdicts.py.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import bare_encoder
import msgspec
from large_graph import generate
from verdicts import TASKS, WORK, trained

from kgtoolkit import Workspace, corpus

sys.path.insert(0, str(Path(__file__).parent.parent / "scripts"))
from neo4j_server import Server

SENTENCE = "Bob Dylan was born in Chicago."
LOAD_AND_ENCODE = f"""
from transformers import AutoModel, AutoTokenizer
name = {bare_encoder.ENCODER!r}
tokenizer = AutoTokenizer.from_pretrained(name, local_files_only=True)
AutoModel.from_pretrained(name, local_files_only=True)(**tokenizer({SENTENCE!r}, return_tensors="pt"))
"""


def timed(*arguments: object) -> tuple[float, float]:
    """The seconds and peak GiB of a new Python process."""
    start = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).pid, 0)
    if status:
        raise SystemExit(f"failed: {command}")
    return time.perf_counter() - start, usage.ru_maxrss / 2**20


def score(workspace: Path, *arguments: object) -> tuple[float, float]:
    return timed("-m", "kgtoolkit", "score", "--json", "-w", workspace, *arguments)


def words_a_second(name: str, workspace: Path, texts: list[str], usual: float | None = None) -> float:
    with TemporaryDirectory() as folder:
        path = Path(folder, "documents.jsonl")
        path.write_bytes(msgspec.json.Encoder().encode_lines({"id": str(n), "text": t} for n, t in enumerate(texts)))
        seconds, peak = score(workspace, path)
    speed = sum(len(text.split()) for text in texts) / seconds
    share = f", {100 * speed / usual:.0f}% of the usual" if usual else ""
    print(f"{name}: {len(texts) / seconds:.1f} documents and {speed:,.0f} words a second{share}, {peak:.2f} GiB")
    return speed


def throughput(workspace: Path, texts: list[str], _: Path) -> None:
    ours = words_a_second("score", workspace, texts) / statistics.mean(len(text.split()) for text in texts)
    bare = bare_encoder.documents_a_second(texts)
    print(f"bare forward pass: {bare:.1f} documents a second; ratio {ours / bare:.2f} (target 2)")


def cold(workspace: Path, *_: object) -> None:
    runs = [(score(workspace, "--text", SENTENCE)[0], timed("-c", LOAD_AND_ENCODE)[0]) for _ in range(4)]
    ours, theirs = map(statistics.median, zip(*runs[1:], strict=True))
    print(f"cold start: {ours:.2f} s against {theirs:.2f} s; ratio {ours / theirs:.2f} (limit 0.67)")


def neo4j(workspace: Path, texts: list[str], _: Path) -> None:
    usual = words_a_second("embedded", workspace, texts)
    with TemporaryDirectory() as home, Server(Path(home)) as server:
        os.environ.update(NEO4J_USERNAME="neo4j", NEO4J_PASSWORD=server.password)
        copy = shutil.copytree(workspace, Path(home, "workspace"))
        Workspace(copy).ingest(store=server.address)
        score(copy, "--text", SENTENCE)
        words_a_second("Neo4j", copy, texts, usual)
        server.stop(kill=True)


def scale(workspace: Path, texts: list[str], _: Path) -> None:
    large = WORK / "grounded-large"
    if not large.exists():
        shutil.copytree(workspace, large)
        seconds, peak = timed("-m", "kgtoolkit", "ingest", "-w", large, *generate(WORK / "large-files"))
        print(f"ingesting 5M entities more: {seconds:.0f} s, {peak:.2f} GiB")
    usual = words_a_second("usual", workspace, texts[: len(texts) // 10])
    words_a_second("ten times the documents", workspace, texts, usual)
    few = texts[: len(texts) // 10]
    words_a_second(
        "a hundred times as long", workspace, ["\n\n".join(few[n : n + 100]) for n in range(0, len(few), 100)], usual
    )
    words_a_second("5M entities more", large, few, usual)


def int8(workspace: Path, _: list[str], data: Path) -> None:
    for device in ("cpu-fp32", "cpu"):
        os.environ["KGTOOLKIT_DEVICE"] = device
        figures = Workspace(workspace).evaluate([data / f"wikifacts/valid/{task}.jsonl.gz" for task in TASKS])
        print(device, {task: round(each.auroc, 2) for task, each in zip(TASKS, figures, strict=True)})


PARTS = {part.__name__: part for part in (throughput, cold, neo4j, scale, int8)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    parser.add_argument("--documents", type=int, default=11_300, help="from the training corpus, repeated if need be")
    given = parser.parse_args()
    texts = [document.text for document in corpus.read(given.data / "wikifacts/train.jsonl.gz")]
    texts = [texts[position % len(texts)] for position in range(given.documents)]
    for part in given.parts:
        PARTS[part](trained(given.data, "default").path, texts, given.data)


if __name__ == "__main__":
    main()
