"""Fits the English word tables of the linker: letter-case counts, meanings, and context vectors.

The context vectors match the words around a name to those that describe its entity. Their examples are the mentions
that the ranker is sure of, and given links. Each vector is a linear map of MiniLM's encoding of the word, so that a
rare word behaves like its synonyms, plus a term of its own if the word is frequent.
"""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from kgtoolkit import Document
from kgtoolkit.kg.arrays import find
from kgtoolkit.linking import context
from kgtoolkit.linking.arrays import Array, Table, expand, pair
from kgtoolkit.linking.batch import Batch
from kgtoolkit.linking.language import stop_words
from kgtoolkit.linking.lessons import Lessons
from kgtoolkit.linking.linker import Linker
from kgtoolkit.linking.words import Words, name_hashes, short

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
NEAR, FAR = 16, 16  # dimensions for the words beside a mention, and for its passage's topic
MEANING, MEANINGS = 64, 30_000  # dimensions, and words beyond the encoder's own
WORDS, EPOCHS, STEP = 14_000, 7, 512
CUE_WORDS = [5000, 2500, 1000, 5000, 2500, 1000, 500]  # the most frequent words that have a vector in each place


def case_counts(documents: Sequence[Document]) -> Table:
    counts = Words([document.text for document in documents]).case_counts()
    kept = (counts.rows[:, 0] > 0) | (counts.rows[:, 1] >= 8)
    return Table(counts.codes[kept], counts.rows[kept].clip(0, 0xFFFF).astype(np.uint16))


def _encode(words: Sequence[str]) -> torch.Tensor:
    """Centred encodings of unit length."""
    tokenizer, model = AutoTokenizer.from_pretrained(ENCODER), AutoModel.from_pretrained(ENCODER)
    encodings = []
    with torch.no_grad():
        for start in range(0, len(words), 256):
            inputs = tokenizer(words[start : start + 256], padding=True, return_tensors="pt")
            mask = inputs["attention_mask"][..., None]
            encodings.append((model(**inputs).last_hidden_state * mask).sum(1) / mask.sum(1))
    vectors = torch.nn.functional.normalize(torch.cat(encodings))
    return vectors - vectors.mean(0)


def _all_text(linker: Linker, documents: Sequence[Document], *columns: str) -> str:
    own = [text or "" for batch in linker.store.scan_entities() for name in columns for text in batch[name].to_pylist()]
    return " ".join(own + [document.text for document in documents])


def word_vectors(linker: Linker, documents: Sequence[Document]) -> tuple[Array, torch.Tensor]:
    """The codes of the most frequent lower-case words, in that order, and their whitened encodings."""
    counts = Counter(re.findall(r"\b[a-z]{2,}\b|\b[as]\b", _all_text(linker, documents, "description")))
    words = [word for word, _ in counts.most_common(WORDS)]
    vectors = _encode(words)
    vectors = vectors @ torch.linalg.svd(vectors, full_matrices=False).Vh[:160].T
    return short(name_hashes(words)).astype(np.int64), vectors / vectors.std() / 8


def meanings(linker: Linker, documents: Sequence[Document]) -> Table:
    """A short vector for each frequent word, names included. The more frequent the word, the less it weighs."""
    counts = Counter(re.findall(r"[^\W\d_]{2,}", _all_text(linker, documents, "label", "description").lower()))
    known = {word for word in AutoTokenizer.from_pretrained(ENCODER).vocab if re.fullmatch("[a-z]{2,}", word)}
    words = sorted(
        (known | dict(counts.most_common(MEANINGS)).keys()) - set(stop_words("en")), key=lambda w: (len(w), w)
    )
    _, sizes, axes = torch.linalg.svd(vectors := _encode(words), full_matrices=False)
    vectors = torch.nn.functional.normalize(vectors @ axes[:MEANING].T / sizes[:MEANING].sqrt()).numpy()
    weights = 1 / (1 + 1000 * np.array([counts[word] for word in words]) / counts.total())
    codes, rows = np.unique(short(name_hashes(words)).astype(np.int64), return_index=True)
    return Table(codes, (60 * vectors * weights[:, None])[rows].round().astype(np.int8))


def padded(owners: Array, codes: Array, count: int, width: int) -> Array:
    rows, places = np.zeros((count, width), np.int64), np.arange(len(owners)) - owners.searchsorted(owners)
    rows[owners[places < width], places[places < width]] = codes[places < width]
    return rows


def examples(linker: Linker, documents: Sequence[Document]) -> list[Array]:
    """For each sure mention: its entity, and the codes of its cues, its passage's words and its descriptors."""
    index, _ = linker.refresh()
    parts = []
    for start in range(0, len(documents), 200):
        batch = Batch(documents[start : start + 200], linker.store, index, Lessons(), concepts=False)
        sure = [
            c
            for c in batch.choices
            if c.key >= 0
            and c.confidence > 0.8
            and sum(r.confidence for r in c.runners_up) < 0.04
            and c.form != "concept"
            and c.first < c.last
        ]
        first, last, keys, demonyms = np.array([(c.first, c.last, c.key, c.form == "demonym") for c in sure]).T
        named = batch.reading.capital[first]
        first, last, keys, demonyms = first[named], last[named], keys[named], demonyms[named] > 0
        owners, values = index.neighbours(keys)
        described = context.descriptors(index.entities(keys), demonyms, owners, index.entities(values))
        passages = batch.reading.passages
        topics = padded(*context.topic_words(batch.reading), passages[-1] + 1, 48)[passages[first]]
        parts.append((keys, context.cues(batch.reading, first, last), topics, padded(*described, len(keys), 24)))
    return [np.concatenate(column) for column in zip(*parts, strict=True)]


class Vectors(torch.nn.Module):
    """A vector for each code: `places` linear maps of word encodings, and a free term for frequent codes."""

    def __init__(self, seen: Array, wanted: Array, words: Table, size: int, least: int) -> None:
        super().__init__()
        counts = Table.of_counts(seen[seen != 0])
        self.codes = np.unique(np.append(wanted, counts.codes[counts.rows >= least]))
        places = self.codes >> 32
        self.encodings = torch.from_numpy(words[self.codes & 0xFFFFFFFF]).split(np.bincount(places).tolist())
        self.maps = torch.nn.Parameter(0.05 * torch.randn(places.max() + 1, words.rows.shape[1], size))
        self.free = torch.nn.Parameter(0.01 * torch.randn(len(self.codes), size))
        self.frequent = torch.from_numpy(counts[self.codes] >= least)[:, None]

    def rows(self, codes: Array) -> torch.Tensor:
        return torch.from_numpy(find(self.codes, codes) + 1)

    def table(self) -> torch.Tensor:
        mapped = torch.cat([encodings @ weights for encodings, weights in zip(self.encodings, self.maps, strict=True)])
        return mapped + self.free * self.frequent

    def forward(self, rows: torch.Tensor, dropout: float, mean: bool) -> torch.Tensor:
        kept = ((rows > 0) & (torch.rand(rows.shape) >= dropout * 2 * torch.rand(len(rows), 1))).float()
        weights = kept / kept.sum(1, keepdim=True).clamp(min=1).sqrt() if mean else kept
        return torch.nn.functional.embedding_bag(
            (rows - 1).clamp(min=0), self.table(), per_sample_weights=weights, mode="sum"
        )

    def export(self) -> Table:
        return Table(
            self.codes, (self.table().detach() * context.SCALE).round().clamp(-127, 127).to(torch.int8).numpy()
        )


def fit(linker: Linker, documents: Sequence[Document], vocabulary: tuple[Array, torch.Tensor]) -> dict[str, Array]:
    """Noise-contrastive estimation, so that a dot product is the log-odds of a real pairing against chance."""
    torch.manual_seed(0)
    keys, cues, topics, descriptors = examples(linker, documents)
    codes, encodings = vocabulary
    words = Table(np.sort(codes), encodings.numpy()[codes.argsort()])
    places, ranks = expand(np.zeros(len(CUE_WORDS), int), np.array(CUE_WORDS))
    models = torch.nn.ModuleList(
        [
            Vectors(cues, pair(places, codes[ranks]), words, NEAR, 12),
            Vectors(topics, codes[:10_000], words, FAR, 60),
            Vectors(descriptors, codes, words, NEAR + FAR, 100),
        ]
    )
    cue_model, topic_model, descriptor_model = models
    inputs = [model.rows(column) for model, column in zip(models, (cues, topics, descriptors), strict=True)]
    # Countries, people and towns would otherwise be nearly all of the examples.
    types = linker.types(keys)
    rarity = Table.of_counts(keys)[keys] ** -0.3 * Table.of_counts(types)[types] ** -0.2
    shares = torch.from_numpy(rarity * (inputs[2] > 0).any(1).numpy())
    steps = EPOCHS * len(keys) // STEP
    groups = [
        {"params": [m.maps for m in models], "weight_decay": 0.02},
        {"params": [m.free for m in models], "weight_decay": 0.6},
    ]
    optimiser = torch.optim.AdamW(groups, 0.02, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.02, steps)
    for rows in torch.multinomial(shares, steps * STEP, replacement=True).split(STEP):
        near, far = descriptor_model(inputs[2][rows], 0.3, mean=True).split([NEAR, FAR], dim=1)
        loss = torch.zeros(())
        for left, right in (
            (cue_model(inputs[0][rows], 0.1, mean=False), near),
            (topic_model(inputs[1][rows], 0.45, mean=True), far),
        ):
            scores = left.view(8, -1, left.shape[1]) @ right.view(8, -1, left.shape[1]).transpose(1, 2)
            loss = loss + torch.nn.functional.softplus(-scores.diagonal(dim1=1, dim2=2)).mean()
            loss = loss + torch.nn.functional.softplus(scores).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    print(f"{len(keys):,} mentions, loss {loss.item():.3f}")
    tables = zip(("cues", "topics", "descriptors"), (model.export() for model in models), strict=True)
    return {key: array for name, table in tables for key, array in table.arrays(name).items()}
