"""Labelled documents: whether each is anomalous, and which of its mentions were swapped."""

from typing import Unpack

import msgspec

from kgtoolkit import corpus
from kgtoolkit.corpus.fields import spans_in
from kgtoolkit.documents import Document
from kgtoolkit.errors import InputError

_WORDS = dict.fromkeys(("true", "yes", "1", "1.0"), True) | dict.fromkeys(("false", "no", "0", "0.0"), False)


class Swap(msgspec.Struct, frozen=True):
    """A span of the text that names `entity`, where the true text named `original`."""

    start: int
    end: int
    entity: str | None = None
    original: str | None = None


class Labelled(msgspec.Struct, frozen=True):
    """`msgspec.json.encode` of one is a line of a test set."""

    id: str
    text: str
    anomalous: bool
    swaps: tuple[Swap, ...] = ()


def read_labelled(sources: corpus.Sources, **reading: Unpack[corpus.ReadOptions]) -> list[tuple[Document, Labelled]]:
    pairs = []
    for record in corpus.records(sources, ("anomalous", "swaps"), **reading):
        document, label = record.document, record.fields.get("anomalous")
        if (anomalous := _WORDS.get(str(label).strip().lower())) is None:
            found = "has none" if label in (None, "") else f"has {label!r:.40}"
            raise InputError(f'{record.place}: evaluating needs "anomalous" to be true or false, and this {found}')
        given = record.fields.get("swaps")
        swaps = () if given is None or str(given) in ("", "nan") else spans_in(given, Swap, "swaps", record.place)
        for swap in swaps:
            if not 0 <= swap.start < swap.end <= len(document.text):
                raise InputError(f"{record.place}: the swap {swap.start}-{swap.end} is not within the text")
        pairs.append((document, Labelled(document.id, document.text, anomalous, swaps)))
    return pairs
