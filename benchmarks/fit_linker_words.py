"""Makes the linker's English word tables: letter-case counts, vectors and known names."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import fit_linker_teacher as teacher
import numpy as np

from kgtoolkit import Document
from kgtoolkit.kg.store import Store
from kgtoolkit.linking.arrays import Array, Table
from kgtoolkit.linking.context import FREQUENT
from kgtoolkit.linking.index import NameIndex
from kgtoolkit.linking.language import stop_words
from kgtoolkit.linking.records import Kind
from kgtoolkit.linking.vectors import HEAVIEST, MEANING, SPREAD, WIDTH, Vectors
from kgtoolkit.linking.words import Words, name_hashes, short

LEAST = 3  # occurrences of a word that neither teacher has whole
LEAST_USES = 2  # documents


def case_counts(words: Words) -> Table:
    counts = words.case_counts()
    kept = (counts.rows[:, 0] > 0) | (counts.rows[:, 1] >= 8)
    return Table(counts.codes[kept], counts.rows[kept].clip(0, 0xFFFF).astype(np.uint16))


def vocabulary(text: str) -> tuple[Array, list[str], Array]:
    """The sorted codes of the words worth a vector, the commonest spelling of each, and their counts."""
    counts: Counter[str] = Counter(re.findall(r"[^\W\d_]+", text))
    known = teacher.whole_words()
    counts.update({word: 0.5 if word.islower() else 0.6 for word in known})
    forms = sorted(counts, key=lambda form: (-counts[form], form))
    forms = [form for form, size in zip(forms, np.diff(Words(forms).bounds), strict=True) if size == 1]
    codes, commonest, words = np.unique(short(name_hashes(forms)), return_index=True, return_inverse=True)
    totals = np.bincount(words, [counts[form] for form in forms])
    kept = (totals >= LEAST) | (np.bincount(words, [form in known for form in forms]) > 0)
    return codes[kept], [forms[row] for row in commonest[kept]], totals[kept]


def known_names(index: NameIndex, store: Store, documents: Iterable[Document]) -> str:
    """Lines of a name and an id that the graph does not join, though several documents use it with no fuller name."""
    counts: Counter[tuple[str, str]] = Counter()
    for document in documents:
        used = {(document.text[link.start : link.end], link.entity) for link in document.links if link.entity != "-"}
        fullest = {entity: name for name, entity in sorted(used, key=lambda each: (len(each[0]), each))}
        counts.update((name, entity) for entity, name in fullest.items() if name[0].isupper() and len(name) > 1)
    pairs = sorted(each for each, count in counts.items() if count >= LEAST_USES)
    forms = [[name, *index.language.sources(name)] for name, _ in pairs]  # a regular adjective needs no line
    rows, bearers = index.bearers(name_hashes([form for each in forms for form in each]))
    owners = np.repeat(np.arange(len(pairs)), list(map(len, forms)))[rows]
    listed = (bearers["key"] == store.keys([entity for _, entity in pairs])[owners]) & (bearers["kind"] != Kind.TAUGHT)
    return "".join(f"{name}\t{entity}\n" for name, entity in np.delete(pairs, owners[listed], axis=0))


def tables(store: Store, texts: Sequence[str]) -> dict[str, Array]:
    prose = Words(texts)
    names = (
        text or "" for batch in store.scan_entities() for c in ("label", "description") for text in batch[c].to_pylist()
    )
    codes, words, counts = vocabulary(" ".join([*texts, *names]))
    halves = []
    for model, width in ((teacher.MEANING, MEANING), (teacher.NAMES, WIDTH - MEANING)):
        half = teacher.principal(encoded := teacher.alone(model, words), width)(encoded)
        halves.append(half / np.sqrt(np.square(half).mean(1, keepdims=True)))
    weights = HEAVIEST / (1 + 500 * counts / counts.sum()) * ~np.isin(codes, short(name_hashes(stop_words("en"))))
    ranks = (-Table.of_counts(short(prose.hashes))[codes]).argsort(kind="stable").argsort() + 1
    columns = (SPREAD * np.hstack(halves)).clip(-127, 127), weights, ranks * (ranks <= FREQUENT)
    padded = [np.insert(c.round(), 0, 0, axis=0).astype(t) for c, t in zip(columns, ("i1", "i1", "i2"), strict=True)]
    arrays = {
        f"vectors-{field}": array for field, array in zip(Vectors.__struct_fields__, [codes, *padded], strict=True)
    }
    return arrays | case_counts(prose).arrays("cases")
