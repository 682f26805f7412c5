"""The linker as a spaCy component."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

from spacy.tokens import Doc, Span
from spacy.util import minibatch

from kgtoolkit.documents import Document, Mention
from kgtoolkit.linking.linker import Linker

LABEL, UNKNOWN, NIL = "ENTITY", "UNKNOWN", "NIL"
SPANS_KEY = "kgtoolkit"


class LinkerComponent:
    """Sets `doc.ents` with `kb_id_`, and `doc.spans["kgtoolkit"]` with each link's confidence in `attrs["scores"]`.

    Entities that the document already has keep their span and label, and their id if they have one. Names that the
    graph lacks are added only if `unknown` is set.
    """

    def __init__(self, open_linker: Callable[[], Linker], unknown: bool = False) -> None:
        self.open_linker, self.unknown = open_linker, unknown
        self._linkers: dict[int, Linker] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_linkers": {}}

    @property
    def linker(self) -> Linker:
        # A store's connections do not survive a fork, so each process opens its own.
        if (process := os.getpid()) not in self._linkers:
            self._linkers[process] = self.open_linker()
        return self._linkers[process]

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            for doc, mentions in zip(batch, self.predict(batch), strict=True):
                self.set_annotations(doc, mentions)
                yield doc

    def predict(self, docs: Sequence[Doc]) -> list[list[Mention]]:
        spans = [[(entity.start_char, entity.end_char) for entity in doc.ents] for doc in docs]
        return self.linker.link([Document(str(number), doc.text) for number, doc in enumerate(docs)], spans=spans)

    def set_annotations(self, doc: Doc, mentions: Sequence[Mention]) -> None:
        own = {(entity.start_char, entity.end_char): (entity.label_, entity.kb_id_, entity.id_) for entity in doc.ents}
        mentions = [m for m in mentions if m.entity or self.unknown or (m.start, m.end) in own]
        _split_tokens(doc, {border for mention in mentions for border in (mention.start, mention.end)})
        entities: list[Span] = []
        scores = []
        for mention in mentions:
            label, given, span_id = own.get(
                (mention.start, mention.end), (LABEL if mention.entity else UNKNOWN, "", "")
            )
            keeps_id = given not in ("", NIL)
            entity = given if keeps_id else mention.entity or NIL
            if span := doc.char_span(mention.start, mention.end, label, entity, span_id=span_id):
                entities.append(span)
                scores.append(1.0 if keeps_id else mention.confidence)
        doc.set_ents(entities, default="outside")
        doc.spans[SPANS_KEY] = entities
        doc.spans[SPANS_KEY].attrs["scores"] = scores


def _split_tokens(doc: Doc, borders: set[int]) -> None:
    """Splits the tokens that a mention starts or ends within, as in "Paris/Lyon"."""
    cuts: dict[int, list[int]] = {}
    for border in sorted(borders):
        span = doc.char_span(border, border + 1, alignment_mode="expand") if border < len(doc.text) else None
        if span and span[0].idx < border < span[0].idx + len(span[0]):
            cuts.setdefault(span.start, []).append(border - span[0].idx)
    if not cuts:
        return
    with doc.retokenize() as retokenizer:
        for position, inner in cuts.items():
            token = doc[position]
            pieces = [token.text[start:end] for start, end in pairwise([0, *inner, len(token)])]
            head = (token, 0) if token.head.i == token.i else token.head
            retokenizer.split(token, pieces, [head, *[(token, 0)] * len(inner)])
