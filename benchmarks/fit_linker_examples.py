"""What the linker's ranker is fitted on: names with known meanings, found with their labels hidden."""

import gzip
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import NamedTuple

import linking_data
import numpy as np
from linking_data import Labelled

from kgtoolkit import Document, Link, Workspace
from kgtoolkit.linking.arrays import Array
from kgtoolkit.linking.batch import Batch
from kgtoolkit.linking.lessons import Lessons
from kgtoolkit.linking.linker import Linker
from kgtoolkit.linking.ranker import Ranking
from kgtoolkit.linking.records import Kind, Trait, fame
from kgtoolkit.linking.titles import resolve
from kgtoolkit.linking.words import name_hashes, short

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


REMARKS = [
    "{} is good for you.",
    "{} matters to most people.",
    "{} was rare then.",
    "{} can be hard.",
    "{} came later.",
    "{} work on the report.",
    "{} days are ahead of us.",
    "{} things take time.",
]

_OFFICE_OF = re.compile(
    r"(King|Queen|Emperor|Sultan|President|Minister|Chancellor|Governor|General|Mayor|[Bb]ishop) of (the )?$"
)
_TWO_NATIONS = re.compile(r"\w+[- ](American|Canadian|Australian)")


class Examples(NamedTuple):
    ranking: Ranking
    right: Array  # for each option
    unknown: Array  # for each option: whether its span may mean none of them
    weights: Array  # of each option's span; 0 where its meaning is not known
    counted: Array  # whether its text counts towards a name's usage
    repeated: bool = False  # its texts stand among other examples too


class Found(NamedTuple):
    """A span that the linker has options for."""

    start: int
    end: int
    text: str
    keys: Array
    demonyms: Array
    link: Link | None  # a phrase of just its words, or else a link that overlaps it
    key: int  # that link's


Judge = Callable[[Labelled, Found], tuple[int, float]]
"""The key that a span means, or -1, and the weight of that label."""


def _is_marked_either_way(text: str, link: Link, found: Found) -> bool:
    """Some texts mark "King of Poland" or "Greek-American" whole, which does not make the countries in them wrong."""
    office = found.end == link.end and _OFFICE_OF.search(text, link.start, found.start)
    return bool(office or found.demonyms.any() and _TWO_NATIONS.fullmatch(text, link.start, link.end))


def by_labels(item: Labelled, found: Found) -> tuple[int, float]:
    link = found.link
    if link and link.start == found.start and abs(link.end - found.end) <= 1:
        return found.key, 1
    complete = any(start <= found.start and found.end <= end for start, end in item.ranges)
    if link and found.key in found.keys:  # with or without "The" or "President"
        return found.key, complete * (abs(link.end - found.end) <= 1)
    if link and _is_marked_either_way(item.document.text, link, found):
        return -1, 0
    if any(p.start <= found.start and found.end <= p.end for p in item.optional):
        return -1, 0
    return -1, complete * found.text[0].isupper()


def by_hyperlinks(_: Labelled, found: Found) -> tuple[int, float]:
    link = found.link
    if not (link and link.start == found.start and 0 <= link.end - found.end <= 1 and found.text[0].isupper()):
        return -1, 0
    right = found.keys == found.key
    # Wikipedia links a nationality to the country, its people or its culture, as the editor pleases.
    clear = not found.demonyms.any() or (right & found.demonyms).any() or link.entity.endswith("language")
    return found.key, clear and (right.any() or is_namesake(found.text, link.entity))


def examples(
    linker: Linker, items: Sequence[Labelled], lessons: Lessons, weight: float, judge: Judge = by_labels
) -> Iterator[Examples]:
    index, _ = linker.refresh()
    groups = np.cumsum([len(item.document.text) for item in items]) // 100_000
    for group in np.unique(groups):
        part = [items[number] for number in np.flatnonzero(groups == group)]
        ids = [link.entity for item in part for link in item.document.links + item.phrases]
        keys = resolve(ids, linker.store, index)
        batch = Batch([Document("", item.document.text) for item in part], linker.store, index, lessons, False)
        if not batch.ranking:
            continue
        evidence, words = batch.ranking.evidence, batch.reading.words
        covering = [{at: link for link in item.document.links for at in range(link.start, link.end)} for item in part]
        phrases = [{(link.start, link.end): link for link in item.phrases} for item in part]
        (right, unknown), weights = np.zeros((2, len(evidence.of)), bool), np.zeros(len(evidence.of))
        cuts = [*np.flatnonzero(np.diff(evidence.of, prepend=-1)).tolist(), len(evidence.of)]
        for low, high in zip(cuts, cuts[1:], strict=False):
            number, rows = evidence.texts[low], slice(low, high)
            start = words.starts[evidence.first[low]] - words.origins[number]
            end = words.ends[evidence.last[low] - 1] - words.origins[number]
            link = phrases[number].get((start, end)) or covering[number].get(end - 1) or covering[number].get(start)
            text, demonyms = part[number].document.text[start:end], evidence.kind[rows] == Kind.DEMONYM
            found = Found(start, end, text, evidence.keys[rows], demonyms, link, keys[link.entity] if link else -1)
            key, share = judge(part[number], found)
            right[rows], weights[rows] = found.keys == key, weight * share
            unknown[rows] = not right[rows].any()
            if not link and part[number].group not in linking_data.NESTED:  # the others leave common nouns unmarked
                right[rows] = evidence.options.concept[rows] & batch.reading.stressed[evidence.first[low]]
        counted = np.array([bool(item.group) for item in part])[evidence.texts]
        yield Examples(batch.ranking, right, unknown, weights, counted)


def is_namesake(text: str, title: str) -> bool:
    """Whether a link leads to something of that name, and not to a related topic, as "Iran" to "History of Iran"."""
    longer = title.istitle() and (title.endswith(f" {text}") or title.startswith(f"{text} "))
    return title.startswith((f"{text} (", f"{text}, ")) or longer or title == text or text.isupper()


def swapped(data: Path) -> list[Document]:
    """False statements: a name that has been swapped in still means its own entity."""
    records = [
        r
        for task in ("typed", "contradiction", "entities")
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
    return [linking_data.marked("", str(number), claim).document for number, claim in enumerate(claims)]


def remarks(documents: Sequence[Document], count: int) -> list[Labelled]:
    """Short sentences that open with an ordinary word, and name nothing."""
    random = Random(0)
    counts = Counter(re.findall(r"(?<=[a-z,] )[A-Za-z]{3,}\b", " ".join(document.text for document in documents)))
    words = [word for word, n in counts.items() if word.islower() and n >= 10 + 3 * counts[word.title()]]
    texts = [random.choice(REMARKS).format(word.title()) for word in random.sample(words, count)]
    return [Labelled("", Document("", text), [(0, len(text))]) for text in texts]


def lessons_of(linker: Linker, documents: Sequence[Document]) -> Lessons:
    index, _ = linker.refresh()
    parts = (documents[start : start + 400] for start in range(0, len(documents), 400))
    return Lessons.total([Batch(p, linker.store, index, Lessons(), False).lessons(Lessons().read) for p in parts])


def small_graphs(linker: Linker, data: Path, groups: Iterable[Sequence[Labelled]]) -> Iterator[Examples]:
    """Graphs of a few hundred entities, each chosen for a group of texts, with their namesakes and some neighbours."""
    random = Random(0)
    lines = gzip.decompress((data / "wikifacts/graph.json.gz").read_bytes()).decode().splitlines()
    records = {found[1]: line.rstrip(",") for line in lines if (found := re.search(r'"id": ?"(\w+)"', line))}
    for texts in groups:
        named = sorted({link.entity for item in texts for link in item.document.links} & records.keys())
        kept = [entity for entity in named if random.random() < 0.8]
        linked = linker.link([Document("", item.document.text) for item in texts])
        bearers = [{each.entity for each in mention.candidates()} for mentions in linked for mention in mentions]
        namesakes = set().union(*(each for each in bearers if not each.isdisjoint(kept)))
        kept += sorted((namesakes - set(named)) & records.keys())
        others = set().union(*bearers)
        others |= set(re.findall(r"Q\d+", " ".join(map(records.get, kept)))) & records.keys()
        kept += [entity for entity in sorted(others - {*named, *kept}) if random.random() < 0.2]
        with TemporaryDirectory() as folder:
            (path := Path(folder, "graph.json")).write_text("\n".join(map(records.get, kept)), encoding="utf-8")
            (workspace := Workspace(Path(folder, "workspace"))).ingest(path)
            for part in examples(workspace.linker, texts, Lessons(), 0.7):
                yield part._replace(counted=np.zeros_like(part.counted), repeated=True)


def gather(linker: Linker, data: Path, abstracts: Sequence[Document], articles: Sequence[Document]) -> list[Examples]:
    def partly(documents: Sequence[Document]) -> list[Labelled]:
        return [Labelled("", document, []) for document in documents]

    own, real = linking_data.written(held_out=False), linking_data.real(data, held_out=False)
    nested = [item for item in own if item.group in linking_data.NESTED]
    own = [item for item in own if item.group not in linking_data.NESTED]
    taught = lessons_of(linker, [*abstracts, *articles[::2]])
    claims = partly(invented(linker, 2000)) + remarks([*abstracts, *articles], 2500)
    return [
        *examples(linker, own[::3], taught, 1),
        *examples(linker, own[1::3] + own[2::3], Lessons(), 1),
        *examples(linker, nested[::4], taught, 2),
        *examples(linker, [item for number, item in enumerate(nested) if number % 4], Lessons(), 2),
        *small_graphs(linker, data, (own[n::150] + nested[n::150] + claims[n::40] for n in range(20))),
        *examples(linker, real, Lessons(), 1.5),
        *examples(linker, partly(articles[::2]), Lessons(), 0.3, by_hyperlinks),
        *examples(linker, partly(articles[1::2]), taught, 0.3, by_hyperlinks),
        *examples(linker, partly(swapped(data)), Lessons(), 0.3),
        *examples(linker, claims, Lessons(), 0.5),
    ]
