"""The linker's precision, recall and F1, straight after `ingest` and after learning from a corpus.

python benchmarks/linking_accuracy.py DATA
"""

import runpy
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import linking_data
import msgspec

from kgtoolkit import Document
from kgtoolkit.linking.linker import Linker


def gold_of(item: linking_data.Labelled) -> list[dict]:
    """In the form that `grade.py` takes. Only the widest marks are required."""
    marks = [link for link in item.document.links + item.phrases if link.entity != "-"]
    inner = {k for k in marks for p in item.phrases if k != p and p.start <= k.start and k.end <= p.end}
    required = [link for link in marks if link not in inner and link not in item.optional]
    record = msgspec.to_builtins({"text": item.document.text, "mentions": required, "also_right": marks})
    return [record | {"graded_span": span} for span in item.ranges]


def held_out(data: Path) -> dict[str, list[dict]]:
    """This project's labels by group."""
    groups = defaultdict(list)
    for item in linking_data.written(held_out=True) + linking_data.real(data, held_out=True):
        groups[item.group] += gold_of(item)
    return groups


def report(title: str, linker: Linker, gold: list[dict], grade, **options: bool) -> None:
    texts = list({record["text"] for record in gold})
    linked = dict(zip(texts, linker.link([Document("", text) for text in texts], **options), strict=True))

    def figures(least: float) -> dict[str, float]:
        found = ([mention for mention in linked[record["text"]] if mention.confidence >= least] for record in gold)
        return grade(zip(gold, ({"mentions": msgspec.to_builtins(each)} for each in found), strict=True))

    row = figures(0) | {"precision at confidence 0.9": figures(0.9)["precision"]}
    print(f"{title:36}", "  ".join(f"{figure} {value:.1f}" for figure, value in row.items()))


def main(data: Path) -> None:
    grade = runpy.run_path(str(data.parent / "grade.py"))["links"]
    wiki_fair, own = linking_data.records(data / "linking/wiki-fair.jsonl"), held_out(data)
    unseen = {record["text"] for records in own.values() for record in records}
    corpus = linking_data.texts(data / "wikifacts/train.jsonl.gz") + linking_data.articles(data)
    with tempfile.TemporaryDirectory() as folder:
        linker = Linker(linking_data.wikifacts(data).store, Path(folder))
        for stage in ("after ingest", "after learning"):
            if stage == "after learning":
                linker.learn([document for document in corpus if document.text not in unseen])
            report(f"{stage}: Wiki-Fair", linker, wiki_fair, grade, phrases=True)
            for group, gold in own.items():
                report(f"{stage}: {group}", linker, gold, grade, phrases=group in linking_data.NESTED)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
