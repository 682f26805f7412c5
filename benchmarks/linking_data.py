"""The labelled text that the linker is fitted on, and the workspace that its benchmarks share."""

import gzip
import json
import re
from collections.abc import Iterator
from pathlib import Path

from kgtoolkit import Document, Link, Workspace
from kgtoolkit.corpus.wikipedia import from_extracted

HERE = Path(__file__).parent
WORK = HERE / "work"
_MARK = re.compile(r"\[([^|\]]+)(?:\|([^\]]+))?\]")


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


def reviewed(data: Path, held_out: bool) -> list[Document]:
    """Abstracts and articles whose links are a labelled sample of their doubtful names. The rest is unlabelled."""
    links: dict[str, list[Link]] = {}
    for line in (HERE / "linking_reviewed.tsv").read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            document, start, end, entity = line.split("\t")
            links.setdefault(document, []).append(Link(int(start), int(end), entity))
    known = {document.id: document.text for document in texts(data / "wikifacts/train.jsonl.gz") + articles(data)}
    chosen = (name for number, name in enumerate(links) if (number % 3 == 0) == held_out)
    return [Document(name, known[name], tuple(links[name])) for name in chosen]


def paragraphs(article: Document) -> Iterator[Document]:
    for line in re.finditer(r".{80,}", article.text):
        start, end = line.span()
        links = [
            Link(k.start - start, k.end - start, k.entity) for k in article.links if start <= k.start < k.end <= end
        ]
        yield Document(article.id, line[0], tuple(links))


def labelled(identifier: str, line: str) -> Document:
    links = []
    while mark := _MARK.search(line):
        links.append(Link(mark.start(), mark.start() + len(mark[1]), mark[2] or mark[1]))
        line = line[: mark.start()] + mark[1] + line[mark.end() :]
    return Document(identifier, line, tuple(links))


def sentences(held_out: bool) -> dict[str, list[Document]]:
    """This project's own sentences by group, with their labels as links."""
    groups: dict[str, list[Document]] = {}
    for number, line in enumerate((HERE / "linking_sentences.txt").read_text(encoding="utf-8").splitlines()):
        if line.startswith("## "):
            group = groups.setdefault(line[3:], [])
        elif not line.startswith("#") and (number % 3 == 0) == held_out:
            group.append(labelled(str(number), line))
    return groups
