"""Fits the linker's default weights and English word tables, and writes them into the package.

python benchmarks/fit_linker.py ../shared/data
"""

import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import linking_data
import numpy as np
from scipy.optimize import minimize

from kgtoolkit import Document, Link
from kgtoolkit.linking import ranker
from kgtoolkit.linking.arrays import Array, borders
from kgtoolkit.linking.batch import Batch
from kgtoolkit.linking.indexing import Kind
from kgtoolkit.linking.language import RESOURCES
from kgtoolkit.linking.lessons import Lessons
from kgtoolkit.linking.linker import Linker
from kgtoolkit.linking.titles import resolve

PRIOR = json.loads((linking_data.HERE / "fit_linker_prior.json").read_text())
"""Weights set by reasoning. The fit is drawn towards them, and they stand where the data says nothing."""
PULL = 12.0

Example = tuple[Array, Array, float]  # (options, features), whether each option is right, and the example's weight


def examples(
    linker: Linker, documents: Sequence[Document], lessons: Lessons, weight: float, complete: bool = False
) -> Iterator[Example]:
    """The mentions that the documents' links label, found with the links hidden.

    A capitalised common word with no link means nothing; if the labels are `complete`, so does any other.
    """
    index, _ = linker.refresh()
    keys = resolve([link.entity for document in documents for link in document.links], linker.store, index)
    for start in range(0, len(documents), 400):
        part = documents[start : start + 400]
        batch = Batch([Document(d.id, d.text) for d in part], linker.store, index, lessons, concepts=False)
        reading, words, spans = batch.reading, batch.reading.words, batch.spans
        matrix = np.column_stack([batch.features[name] for name in PRIOR]).astype(float)
        cuts = spans.options.spans.searchsorted(np.arange(len(spans.first) + 1))
        for first, last, whole, low, high in zip(spans.first, spans.last, spans.whole, cuts, cuts[1:], strict=False):
            document, origin = part[words.owners[first]], words.origins[words.owners[first]]
            begin, ends = words.starts[first] - origin, words.ends[[last - 1, whole - 1]] - origin
            links = [link for link in document.links if link.start < ends[0] and begin < link.end]
            rows = low + np.flatnonzero(~spans.options.concept[low:high])
            if not len(rows) or not (reading.capital[first] or complete):
                continue
            if not links and (complete or (last - first == 1 and reading.opening[first] and not reading.named[first])):
                yield matrix[rows], np.zeros(len(rows), bool), weight
            elif links and links[0].start == begin and any(0 <= links[0].end - end <= 1 for end in ends):
                title, text = links[0].entity, document.text[begin : links[0].end]
                right, demonyms = batch.evidence.keys[rows] == keys[title], batch.evidence.kind[rows] == Kind.DEMONYM
                # Wikipedia links a nationality to the country, its people or its culture, as the editor pleases.
                clear = not demonyms.any() or (right & demonyms).any() or (right.any() and title.endswith("language"))
                if complete or (clear and (right.any() or is_namesake(text, title))):
                    yield matrix[rows], right, weight


def is_namesake(text: str, title: str) -> bool:
    """Whether a link leads to something of that name, and not to a related topic, as "Iran" to "History of Iran"."""
    longer = title.istitle() and (title.endswith(f" {text}") or title.startswith(f"{text} "))
    return title.startswith((f"{text} (", f"{text}, ")) or longer or (title == text)


def swapped(data: Path) -> list[Document]:
    """False statements: a name that has been swapped in still means its own entity."""
    records = [
        r
        for task in ("typed", "contradiction")
        for r in linking_data.records(data / f"wikifacts/valid/{task}.jsonl.gz")
    ]
    return [
        Document(r["id"], r["text"], tuple(Link(s["start"], s["end"], s["entity"]) for s in r["swaps"]))
        for r in records
        if r["swaps"]
    ]


def lessons_of(linker: Linker, documents: Sequence[Document]) -> Lessons:
    index, _ = linker.refresh()
    parts = (documents[start : start + 400] for start in range(0, len(documents), 400))
    return Lessons.total([Batch(p, linker.store, index, Lessons(), False).lessons(Lessons().read) for p in parts])


def fit_weights(found: Sequence[Example]) -> dict[str, float]:
    matrix, right = (np.concatenate([example[column] for example in found]) for column in (0, 1))
    groups = np.repeat(np.arange(len(found)), [len(example[1]) for example in found])
    weights, prior = np.array([example[2] for example in found]), np.array(list(PRIOR.values()))
    starts, none_right = np.flatnonzero(borders(groups)), np.bincount(groups, right) == 0

    def loss(values: Array) -> tuple[float, Array]:
        chances = ranker.chances(groups, matrix @ values)
        truth = np.where(none_right, 1 - np.add.reduceat(chances, starts), np.add.reduceat(chances * right, starts))
        noisy = truth + 0.01  # some labels are wrong, as titles are matched to labels
        gradient = matrix.T @ ((chances - right) * (weights * truth / noisy)[groups])
        return -(weights * np.log(noisy)).sum() + PULL / 2 * ((values - prior) ** 2).sum(), gradient + PULL * (
            values - prior
        )

    result = minimize(loss, prior, jac=True, method="L-BFGS-B")
    print(f"{len(found):,} mentions, {none_right.mean():.0%} of no entity, loss {result.fun / weights.sum():.3f}")
    return dict(zip(PRIOR, result.x.round(3).tolist(), strict=True))


def fit_ranker(linker: Linker, data: Path, abstracts: Sequence[Document], paragraphs: Sequence[Document]) -> None:
    own = [document for group in linking_data.sentences(held_out=False).values() for document in group]
    halves = [[p for p in paragraphs if int(p.id) % 2 == half] for half in (0, 1)]
    taught = lessons_of(linker, [*abstracts, *halves[0]])
    found = [
        *examples(linker, paragraphs, Lessons(), 1),
        *examples(linker, halves[1], taught, 0.5),
        *examples(linker, swapped(data), Lessons(), 0.3),
        *examples(linker, own, Lessons(), 5, complete=True),
        *examples(linker, own, taught, 3, complete=True),
    ]
    ranker.WEIGHTS.write_text(json.dumps(fit_weights(found), indent=0) + "\n")
    ranker.default_weights.cache_clear()


def main(data: Path) -> None:
    import fit_linker_context as context

    linker = linking_data.wikifacts(data).linker
    abstracts = linking_data.texts(data / "wikifacts/train.jsonl.gz")
    paragraphs = [
        paragraph for article in linking_data.articles(data) for paragraph in linking_data.paragraphs(article)
    ]
    vocabulary = context.word_vectors(linker, abstracts + paragraphs)
    cases = context.case_counts(abstracts + paragraphs).arrays("cases")
    # The ranker must weigh the vectors on text that they were not fitted to.
    linker.refresh()[0].language.fitted = cases | context.fit(linker, abstracts, vocabulary)
    fit_ranker(linker, data, abstracts, paragraphs)
    np.savez(RESOURCES / "en.npz", **cases, **context.fit(linker, abstracts + paragraphs, vocabulary))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
