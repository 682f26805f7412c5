"""What two pretrained models know of words, for the linker's small context network to start from and to imitate."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache

import linking_data
import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from kgtoolkit.linking.arrays import Array
from kgtoolkit.linking.words import Words
from kgtoolkit.publishing import digest

MEANING, NAMES = "sentence-transformers/all-MiniLM-L6-v2", "dslim/bert-base-NER"
LAYERS, PIECE, TOKENS = 8, 250, 2000  # at most; characters at least; in a batch


@cache
def _model(name: str) -> tuple[AutoTokenizer, torch.nn.Module]:
    model = AutoModel.from_pretrained(name, dtype=torch.bfloat16)
    model.encoder.layer = model.encoder.layer[:LAYERS]
    return AutoTokenizer.from_pretrained(name), model


@torch.no_grad()
def _encoded(name: str, texts: Sequence[str]) -> Iterator[tuple[int, Array, Array]]:
    """(a text's number, where each of its tokens starts, their states)."""
    tokenizer, model = _model(name)
    tokens = tokenizer(list(texts), truncation=True, max_length=400, return_offsets_mapping=True)
    sizes = np.array(list(map(len, tokens["input_ids"])))
    order = sizes.argsort()
    for numbers in np.split(order, np.flatnonzero(np.diff(sizes[order].cumsum() // TOKENS)) + 1):
        batch = tokenizer.pad({"input_ids": [tokens["input_ids"][number] for number in numbers]}, return_tensors="pt")
        for number, states in zip(numbers, model(**batch).last_hidden_state.float().numpy(), strict=True):
            yield number, np.array(tokens["offset_mapping"][number])[1:-1, 0], states[1 : sizes[number] - 1]


def _kept(key: object, make: Callable[[], Array]) -> Array:
    if not (path := linking_data.WORK / "teacher" / f"{digest(key)}.npy").exists():
        path.parent.mkdir(exist_ok=True)
        np.save(path, make().astype(np.float16))
    return np.load(path)


def principal(vectors: Array, count: int) -> Callable[[Array], Array]:
    """Projects on the main axes of these vectors, and halfway evens out their spreads."""
    centre = (vectors := vectors.astype(np.float32)).mean(0)
    spreads, axes = (each[..., : -count - 1 : -1] for each in np.linalg.eigh(np.cov(vectors.T, dtype=np.float32)))
    return lambda others: (others - centre) @ (axes / np.sqrt(np.sqrt(spreads) * np.sqrt(spreads).mean()))


def whole_words() -> set[str]:
    return {word for name in (MEANING, NAMES) for word in _model(name)[0].vocab if word.isalpha() and word.isascii()}


def alone(name: str, words: Sequence[str]) -> Array:
    """Each word's encoding with no context, at unit length."""

    def encode() -> Array:
        vectors = np.zeros((len(words), _model(name)[1].config.hidden_size), np.float32)
        for number, _, states in _encoded(name, words):
            vectors[number] = states.sum(0)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-6)

    return _kept((name, words), encode)


def in_context(texts: Sequence[str]) -> Array:
    """For each of the texts' `Words`, the name tagger's state at its first token; zeros where it has none."""

    def encode() -> Array:
        words = Words(texts)
        pieces = [
            (origin + found.start(), found[0])
            for origin, text in zip(words.origins, texts, strict=False)
            for found in re.finditer(rf"(?s).{{{PIECE},}}?(?:[a-z]{{2}}[.!?] |\n)|.+", text)
        ]
        vectors = np.zeros((len(words), _model(NAMES)[1].config.hidden_size), np.float16)
        for number, starts, states in _encoded(NAMES, [piece for _, piece in pieces]):
            rows = words.starts.searchsorted(starts := starts + pieces[number][0]).clip(0, len(words) - 1)
            opens = words.starts[rows] == starts
            vectors[rows[opens]] = states[opens]
        return vectors

    return _kept((NAMES, LAYERS, texts), encode)
