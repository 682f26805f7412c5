"""Fits the linker's default weights and English word tables, and writes them into the package.

python benchmarks/fit_linker.py ../shared/data
python benchmarks/fit_linker.py ../shared/data ranker  # the weights alone, after one whole run
"""

import json
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

import fit_linker_context as context
import linking_data
import msgspec
import numpy as np
import torch

from kgtoolkit import Document, Link
from kgtoolkit.linking import ranker
from kgtoolkit.linking.arrays import Array
from kgtoolkit.linking.batch import Batch
from kgtoolkit.linking.indexing import Kind, Trait, fame
from kgtoolkit.linking.language import RESOURCES
from kgtoolkit.linking.lessons import Lessons
from kgtoolkit.linking.linker import Linker
from kgtoolkit.linking.titles import resolve
from kgtoolkit.linking.words import name_hashes, short

PRIOR = json.loads((linking_data.HERE / "fit_linker_prior.json").read_text())
"""Weights set by reasoning. The fit is drawn towards them, and they stand where the data says nothing."""
HIDDEN, STEPS, PULL, DECAY = 32, 400, 8.0, 12.0

CLAIMS = [
    "{city} lies in {country}.",
    "{city} is in {region}.",
    "{surname} was born in {country}.",
    "{city} is a town in {country}.",
    "{city} is the capital of {country}.",
    "The largest city of {country} is {city}.",
    "{person} was born in {city}.",
    "{person} married {person}.",
    "{surname} died in {city}.",
    "{surname} was a citizen of {country}.",
    "{surname}'s father was {person}.",
    "{city} is the home town of {surname}.",
]

Example = tuple[Array, Array, float]  # (options, features), whether each option is right, and the example's weight


def examples(
    linker: Linker, documents: Sequence[Document], lessons: Lessons, weight: float, unlinked: float, exact: bool = False
) -> Iterator[Example]:
    """The mentions that the documents' links label, found with the links hidden.

    `unlinked` is how surely a name with no link is no entity's: 1 where the labels are complete. Wikipedia's editors
    link what is little known at least once, so there it holds for names that the article never links.
    `exact` links say what a name means, where a hyperlink may lead to a related topic.
    """
    index, _ = linker.refresh()
    for document in documents:
        keys = resolve([link.entity for link in document.links] + [document.subject or ""], linker.store, index)
        batch = Batch([Document(document.id, document.text)], linker.store, index, lessons, concepts=False)
        if not batch.features.size:
            continue
        reading, words, spans, evidence = batch.reading, batch.reading.words, batch.spans, batch.evidence
        matrix = batch.features[[ranker.default_ranker().rows[name] for name in PRIOR]].T
        cuts = spans.options.spans.searchsorted(np.arange(len(spans.first) + 1))
        covering = {place: link for link in document.links for place in range(link.start, link.end)}
        judged = " ".join([document.subject or "", *keys, *(document.text[k.start : k.end] for k in document.links)])
        batch.mentions()
        for choice, last, whole, low, high in zip(batch.choices, spans.last, spans.whole, cuts, cuts[1:], strict=False):
            begin, ends = words.starts[choice.first] - 1, words.ends[[last - 1, whole - 1]] - 1
            rows, link = low + np.flatnonzero(~spans.options.concept[low:high]), covering.get(begin)
            if not len(rows) or choice.form == "short" or not (reading.capital[choice.first] or unlinked == 1):
                continue
            demonyms, nothing = evidence.kind[rows] == Kind.DEMONYM, np.zeros(len(rows), bool)
            text = document.text[begin : ends[0]]
            if link is None:
                ordinary = (
                    last - choice.first == 1 and reading.common[choice.first] and not reading.telling[choice.first]
                )
                obscure = spans.options.entities["uses"][rows].max() < 30 and not demonyms.any()
                if unlinked == 1 or (unlinked and ordinary and text not in judged):
                    yield matrix[rows], nothing, weight
                elif unlinked and obscure and text not in judged and not set(evidence.keys[rows]) & set(keys.values()):
                    judged += f" {text}"
                    yield matrix[rows], nothing, weight * unlinked
            elif link.start == begin and any(0 <= link.end - end <= 1 for end in ends):
                right = evidence.keys[rows] == keys[link.entity]
                # Wikipedia links a nationality to the country, its people or its culture, as the editor pleases.
                language = right.any() and link.entity.endswith("language")
                clear = not demonyms.any() or (right & demonyms).any() or language
                if unlinked == 1 or exact or (clear and (right.any() or is_namesake(text, link.entity))):
                    yield matrix[rows], right, weight


def is_namesake(text: str, title: str) -> bool:
    """Whether a link leads to something of that name, and not to a related topic, as "Iran" to "History of Iran"."""
    longer = title.istitle() and (title.endswith(f" {text}") or title.startswith(f"{text} "))
    return title.startswith((f"{text} (", f"{text}, ")) or longer or title == text or text.isupper()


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


def invented(linker: Linker, count: int) -> list[Document]:
    """Short claims on random entities, so nearly all false. A name means the bearer that is clearly best known."""
    index, random = linker.refresh()[0], Random(0)
    keys = np.arange(index.size)
    entities = index.entities(keys)
    traits, renown = entities["traits"], fame(entities)
    heads = index.entities(entities["type"])["head"]
    places = np.isin(heads, short(name_hashes(["city", "town", "capital"])))
    people = traits & Trait.PERSON.value > 0
    pools = {
        "city": places & (renown > 1.5),
        "region": np.isin(heads, short(name_hashes(["state", "province", "region"]))) & (renown > 4),
        "country": traits & Trait.NATION.value > 0,
        "person": people & (renown > 2.5),
        "surname": people & (renown > 3.8),
    }
    names: dict[str, list[tuple[str, str]]] = {}
    for slot, pool in pools.items():
        rows = [row for row in linker.store.entities(keys[pool]).to_pylist() if row["label"]]
        written = [
            row["label"].split()[-1] if slot == "surname" else re.split(r",| \(", row["label"])[0] for row in rows
        ]
        owners, bearers = index.bearers(name_hashes(written))
        others = bearers["key"] != np.array([row["key"] for row in rows])[owners]
        others &= (bearers["kind"] != Kind.FORENAME) & (traits[bearers["key"]] & Trait.COMMON.value == 0)
        rivals = np.zeros(len(rows))
        np.maximum.at(rivals, owners[others], renown[bearers["key"][others]])
        clear = zip(written, rows, rivals, strict=True)
        names[slot] = [(name, row["id"]) for name, row, rival in clear if renown[row["key"]] > rival + 0.7]
    claims = (
        re.sub(r"{(\w+)}", lambda slot: "[{}|{}]".format(*random.choice(names[slot[1]])), random.choice(CLAIMS))
        for _ in range(count)
    )
    return [linking_data.labelled(str(number), claim) for number, claim in enumerate(claims)]


def lessons_of(linker: Linker, documents: Sequence[Document]) -> Lessons:
    index, _ = linker.refresh()
    parts = (documents[start : start + 400] for start in range(0, len(documents), 400))
    return Lessons.total([Batch(p, linker.store, index, Lessons(), False).lessons(Lessons().read) for p in parts])


def fit_weights(found: Sequence[Example]) -> ranker.Weights:
    torch.manual_seed(0)
    features, right = (torch.tensor(np.concatenate([example[n] for example in found])).float() for n in (0, 1))
    groups = torch.repeat_interleave(torch.tensor([len(example[1]) for example in found]))
    weights, prior = torch.tensor([example[2] for example in found]), torch.tensor(list(PRIOR.values()))
    centres, scales = features.mean(0), features.std(0).clamp(min=0.5)
    standard = (features - centres) / scales
    parameters = [prior.clone(), 0.1 * torch.randn(len(prior), HIDDEN), torch.zeros(HIDDEN), 0.1 * torch.randn(HIDDEN)]
    linear, hidden, biases, outputs = (parameter.requires_grad_() for parameter in parameters)

    def total(values: torch.Tensor) -> torch.Tensor:
        return torch.zeros(len(found)).index_add(0, groups, values)

    none_right = total(right) == 0
    optimiser = torch.optim.Adam(parameters, 0.03)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.05, STEPS)
    for _ in range(STEPS):
        odds = (features @ linear + torch.tanh(standard @ hidden + biases) @ outputs).clamp(max=40).exp()
        truth = (total(odds * right) + none_right) / (total(odds) + 1)
        loss = -(weights * (truth + 0.01).log()).sum()  # some labels are wrong, as titles are matched to labels
        penalty = PULL * (linear - prior).square().sum() + DECAY * (hidden.square().sum() + outputs.square().sum())
        optimiser.zero_grad()
        (loss + penalty).backward()
        optimiser.step()
        schedule.step()
    print(f"{len(found):,} mentions, {none_right.float().mean():.0%} of no entity, loss {loss / weights.sum():.3f}")
    hidden = hidden / scales[:, None]
    used = outputs.abs() > 0.01
    rows, biases, outputs = (
        values.double().round(decimals=3).tolist()
        for values in (torch.column_stack([linear, hidden[:, used]]), (biases - centres @ hidden)[used], outputs[used])
    )
    return ranker.Weights(dict(zip(PRIOR, rows, strict=True)), biases, outputs)


def fit_ranker(
    linker: Linker, data: Path, abstracts: Sequence[Document], articles: Sequence[Document], own: Sequence[Document]
) -> None:
    taught = lessons_of(linker, [*abstracts, *articles[::2]])
    reviewed = linking_data.reviewed(data, held_out=False)
    found = [
        *examples(linker, reviewed, Lessons(), 5, unlinked=0, exact=True),
        *examples(linker, articles, Lessons(), 0.6, unlinked=0.12),
        *examples(linker, articles[1::2], taught, 0.3, unlinked=0.12),
        *examples(linker, swapped(data), Lessons(), 0.3, unlinked=0),
        *examples(linker, own, Lessons(), 3, unlinked=1),
        *examples(linker, own, taught, 2, unlinked=1),
        *examples(linker, invented(linker, 1200), Lessons(), 0.8, unlinked=0),
    ]
    ranker.WEIGHTS.write_bytes(msgspec.json.encode(fit_weights(found)).replace(b"],", b"],\n") + b"\n")
    ranker.default_ranker.cache_clear()


def main(data: Path, ranker_only: bool) -> None:
    linker = linking_data.wikifacts(data).linker
    abstracts = linking_data.texts(data / "wikifacts/train.jsonl.gz")
    articles = linking_data.articles(data)
    own = [document for group in linking_data.sentences(held_out=False).values() for document in group]
    paragraphs = [paragraph for article in articles for paragraph in linking_data.paragraphs(article)]
    # The ranker must weigh the vectors on text that they were not fitted to.
    unseen = linking_data.WORK / "linking-vectors-of-abstracts.npz"
    if not ranker_only:
        vocabulary = context.word_vectors(linker, abstracts + paragraphs)
        cases = context.case_counts(abstracts + paragraphs).arrays("cases")
        np.savez(unseen, **cases, **context.fit(linker, abstracts, vocabulary))
    linker.refresh()[0].language.fitted = dict(np.load(unseen))
    fit_ranker(linker, data, abstracts, articles, own)
    if not ranker_only:
        np.savez(RESOURCES / "en.npz", **cases, **context.fit(linker, abstracts + paragraphs + 3 * own, vocabulary))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] == ["ranker"])
