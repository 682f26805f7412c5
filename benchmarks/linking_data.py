"""The labelled text that the linker is fitted on, and the workspace that its benchmarks share."""

import gzip
import json
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from kgtoolkit import Document, Link, Workspace
from kgtoolkit.corpus.wikipedia import from_extracted

HERE = Path(__file__).parent
WORK, LABELS = HERE / "work", HERE / "linking_labels"
NESTED = ("wiki", "press")
"""The groups that are marked as the ELEVANT guidelines say: with phrases around names, and capitalised common nouns."""
_MARK = re.compile(r"\[\??|(?:\|(\w+))?\]")


def records(path: Path) -> list[dict]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def texts(path: Path) -> list[Document]:
    return [Document(str(record["id"]), record["text"]) for record in records(path)]


def wikifacts(data: Path) -> Workspace:
    """The wikifacts graph as `ingest` leaves it, with nothing learnt from a corpus."""
    workspace = Workspace(WORK / "linking")
    if not workspace.has_graph():
        workspace.ingest(data / "wikifacts/graph.json.gz")
    return workspace


def articles(data: Path) -> list[Document]:
    return [from_extracted(record) for record in records(data / "wikipedia/wikiextractor-links.jsonl.gz")]


class Labelled(NamedTuple):
    """A document whose links say what its names mean, and are complete within `ranges`."""

    group: str
    document: Document
    ranges: list[tuple[int, int]]
    phrases: tuple[Link, ...] = ()  # each holds some of the links
    optional: tuple[Link, ...] = ()  # of the links and phrases


def _is_held_out(identifier: str, one_in: int) -> bool:
    return zlib.crc32(identifier.encode()) % one_in == 0


def real(data: Path, held_out: bool) -> list[Labelled]:
    """Abstracts and articles in which excerpts, or single doubtful names, have been labelled."""
    links, ranges = defaultdict(list), defaultdict(list)
    for line in (LABELS / "real.tsv").read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            name, start, end, entity = line.split("\t")
            if entity == "excerpt":
                ranges[name].append((int(start), int(end)))
            else:
                links[name].append(Link(int(start), int(end), entity))
    known = {document.id: document.text for document in texts(data / "wikifacts/train.jsonl.gz") + articles(data)}
    return [
        Labelled(
            "abstracts" if name.startswith("train") else "excerpts",
            Document(name, known[name], tuple(links[name])),
            ranges[name],
        )
        for name in links
        if _is_held_out(name, 4) == held_out
    ]


def paragraphs(article: Document) -> Iterator[Document]:
    for line in re.finditer(r".{80,}", article.text):
        start, end = line.span()
        links = [
            Link(k.start - start, k.end - start, k.entity) for k in article.links if start <= k.start < k.end <= end
        ]
        yield Document(article.id, line[0], tuple(links))


def marked(group: str, identifier: str, text: str) -> Labelled:
    links, phrases, optional, opened, removed = [], [], [], [], 0
    for mark in _MARK.finditer(text):
        if mark[0][0] == "[":
            opened.append((mark.start() - removed, mark[0], len(links)))
        else:
            start, opening, before = opened.pop()
            link = Link(start, mark.start() - removed, mark[1] or "-")
            (phrases if len(links) > before else links).append(link)
            optional += [link] * (opening == "[?")
        removed += len(mark[0])
    document = Document(identifier, _MARK.sub("", text), tuple(links))
    return Labelled(group, document, [(0, len(document.text))], tuple(phrases), tuple(optional))


def written(held_out: bool) -> list[Labelled]:
    """This project's own texts."""
    found = []
    for path in sorted(LABELS.glob("*.txt.gz")):
        _, *parts = re.split(r"(?m)^== (\w+)\n", gzip.decompress(path.read_bytes()).decode())
        for number, (group, text) in enumerate(zip(parts[::2], parts[1::2], strict=True)):
            if _is_held_out(name := f"{path.name}-{number}", 4 if group in NESTED else 8) == held_out:
                found.append(marked(group, name, text.strip()))
    return found
