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


def held_out(data: Path) -> dict[str, list[dict]]:
    """This project's labels by group, in the form that `grade.py` takes."""
    groups = defaultdict(list)
    for group, document, ranges in linking_data.written(held_out=True) + linking_data.real(data, held_out=True):
        mentions = [msgspec.to_builtins(link) for link in document.links if link.entity != "-"]
        for span in ranges:
            groups[group].append({"text": document.text, "graded_span": span, "mentions": mentions, "also_right": []})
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
                report(f"{stage}: {group}", linker, gold, grade)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
