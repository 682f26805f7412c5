"""The linker's precision, recall and F1, straight after `ingest` and after learning from a corpus.

python benchmarks/linking_accuracy.py ../shared/data
"""

import runpy
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import linking_data
import msgspec

from kgtoolkit import Document
from kgtoolkit.linking.linker import Linker


def as_gold(linker: Linker, documents: Sequence[Document]) -> list[dict]:
    """Labelled sentences in the form that `grade.py` takes."""
    return [
        {
            "text": document.text,
            "graded_span": (0, len(document.text)),
            "mentions": [msgspec.to_builtins(mention) for mention in mentions if mention.form == "given"],
            "also_right": [],
        }
        for document, mentions in zip(documents, linker.link(documents), strict=True)
    ]


def on_sample(linker: Linker, documents: Sequence[Document]) -> str:
    """Figures over the labelled names alone, in documents whose other names have no labels."""
    hits = found = wanted = 0
    linked = linker.link([Document(document.id, document.text) for document in documents], concepts=True)
    for document, mentions in zip(documents, linked, strict=True):
        entities = {mention.start: mention.entity for mention in mentions}
        hits += sum(entities.get(link.start) == link.entity for link in document.links)
        found += sum(entities.get(link.start) is not None for link in document.links)
        wanted += sum(link.entity != "-" for link in document.links)
    return (
        f"precision {100 * hits / found:.1f}  recall {100 * hits / wanted:.1f}  f1 {200 * hits / (found + wanted):.1f}"
        f"  mentions {wanted}"
    )


def main(data: Path) -> None:
    grade = runpy.run_path(str(data.parent / "grade.py"))["links"]
    with tempfile.TemporaryDirectory() as folder:
        linker = Linker(linking_data.wikifacts(data).store, Path(folder))
        sets = {"Wiki-Fair": linking_data.records(data / "linking/wiki-fair.jsonl")}
        sets["Wiki-Fair, in parts"] = sets["Wiki-Fair"]
        sets |= {f"held-out {name}": as_gold(linker, group) for name, group in linking_data.sentences(True).items()}
        for stage in ("after ingest", "after learning"):
            if stage == "after learning":
                linker.learn(linking_data.texts(data / "wikifacts/train.jsonl.gz") + linking_data.articles(data))
            print(f"{stage:15} doubtful names      ", on_sample(linker, linking_data.reviewed(data, held_out=True)))
            for name, gold in sets.items():
                linked = linker.link([Document(name, record["text"]) for record in gold], phrases=name == "Wiki-Fair")
                sure = [[mention for mention in mentions if mention.confidence >= 0.9] for mentions in linked]
                figures, of_sure = (
                    grade(zip(gold, ({"mentions": msgspec.to_builtins(found)} for found in each), strict=True))
                    for each in (linked, sure)
                )
                figures["precision at confidence 0.9"] = of_sure["precision"]
                figures["mentions"] = sum(len(record["mentions"]) for record in gold)
                print(
                    f"{stage:15} {name:20}",
                    "  ".join(f"{figure} {round(value, 1)}" for figure, value in figures.items()),
                )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
