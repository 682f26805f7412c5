"""Fits the linker's English word tables and its default weights, and writes them into the package.

python benchmarks/fit_linker.py DATA
python benchmarks/fit_linker.py DATA ranker  # the last stage alone, after one whole run
"""

import shutil
import sys
from itertools import groupby
from pathlib import Path

import fit_linker_context
import fit_linker_rounds
import fit_linker_words
import linking_data
import numpy as np
from fit_linker_examples import gather
from safetensors.torch import load_file, save_file

from kgtoolkit import Document
from kgtoolkit.linking.language import RESOURCES

START = linking_data.WORK / "linking-context.safetensors"


def plain_texts(data: Path) -> list[list[str]]:
    """Text with its labels left off, in groups whose encodings are kept from run to run."""

    def has_names(paragraph: Document) -> bool:
        words = paragraph.text.split()
        return sum(word[0].isupper() for word in words) > 0.1 * len(words)

    paragraphs = [each for article in linking_data.articles(data) for each in linking_data.paragraphs(article)]
    abstracts = linking_data.texts(data / "wikifacts/train.jsonl.gz")
    written = (item.document for item in linking_data.written(held_out=False))
    groups = [filter(has_names, paragraphs), abstracts[::2], abstracts[1::2]]
    groups += [list(group) for _, group in groupby(written, lambda document: document.id.split(".")[0])]
    return [[document.text for document in group] for group in groups]


def write_known_names(data: Path) -> None:
    workspace = linking_data.wikifacts(data)
    documents = [item.document for item in linking_data.written(held_out=False) + linking_data.real(data, False)]
    lines = fit_linker_words.known_names(workspace.linker.refresh()[0], workspace.store, documents)
    (RESOURCES / "en.tsv").write_text(lines, encoding="utf-8")
    shutil.rmtree(workspace.names_folder)


def main(data: Path, ranker_only: bool) -> None:
    abstracts, articles = linking_data.texts(data / "wikifacts/train.jsonl.gz"), linking_data.articles(data)
    if not ranker_only:
        texts = [document.text for document in abstracts + articles]
        np.savez(RESOURCES / "en.npz", **fit_linker_words.tables(linking_data.wikifacts(data).store, texts))
    write_known_names(data)
    linker = linking_data.wikifacts(data).linker
    if not ranker_only:
        save_file(fit_linker_context.distil(linker.refresh()[0], plain_texts(data)), START)
    unseen = {item.document.id for item in linking_data.real(data, held_out=True)}
    abstracts, articles = ([each for each in group if each.id not in unseen] for group in (abstracts, articles))
    fit_linker_rounds.fit(gather(linker, data, abstracts, articles), load_file(START))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] == ["ranker"])
