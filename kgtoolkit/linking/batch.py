"""One pass of the linker over some documents: read, find spans, rank, follow short forms, report."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from msgspec import Struct

from kgtoolkit.documents import Candidate, Document, Form, Mention
from kgtoolkit.errors import InputError
from kgtoolkit.kg.store import Store
from kgtoolkit.linking.arrays import Array, Table, borders
from kgtoolkit.linking.features import Evidence
from kgtoolkit.linking.index import NameIndex
from kgtoolkit.linking.indexing import LONGEST_NAME, Kind, Trait
from kgtoolkit.linking.language import Role
from kgtoolkit.linking.lessons import ANCHOR, Lessons
from kgtoolkit.linking.phrases import with_regions, with_titles
from kgtoolkit.linking.ranker import default_ranker
from kgtoolkit.linking.reading import Reading
from kgtoolkit.linking.references import Choice, References
from kgtoolkit.linking.spans import Range, find_spans
from kgtoolkit.linking.titles import resolve
from kgtoolkit.linking.words import UPPER, within

_RUNNERS_UP, _LEAST_RUNNER_UP = 3, 0.01
_LEAST_CONFIDENCE = 0.25
_SURE = 0.9


class _Fixed(Struct, frozen=True):
    """Characters of a document that are a mention whatever they hold. Its key is None if that is left to us."""

    document: int
    start: int
    end: int
    key: int | None
    first: int
    last: int


class Batch:
    def __init__(
        self,
        documents: Sequence[Document],
        store: Store,
        index: NameIndex,
        lessons: Lessons,
        concepts: bool,
        marked: Sequence[Sequence[Range]] = (),
    ) -> None:
        self.documents, self.index, self.concepts = documents, index, concepts
        self.reading = Reading([document.text for document in documents], index, lessons)
        targets = [link.entity for document in documents for link in document.links]
        keys = resolve(targets + [document.subject for document in documents if document.subject], store, index)
        self.fixed = self._fix(keys, marked)
        self.given = {
            fixed.first: fixed.key for fixed in self.fixed if fixed.key is not None and fixed.first < fixed.last
        }
        self.choices: list[Choice] = []
        self.features = np.zeros((0, 0))
        if not len(self.reading.words):
            return
        ranges = [(fixed.first, fixed.last) for fixed in self.fixed if fixed.first < fixed.last]
        self.spans = spans = find_spans(self.reading, index, lessons, ranges, concepts)
        self.choices = list(map(Choice, spans.first.tolist(), spans.last.tolist()))
        if len(spans.options.spans):
            self.evidence = Evidence(self.reading, spans, index, lessons)
            open_options = ~np.isin(self.evidence.first, list(self.given))
            self.chances, self.features = default_ranker().rank(self.evidence, self._anchors(keys), open_options)
            self._choose()
        self._keep_given()

    def _fix(self, keys: dict[str, int], marked: Sequence[Sequence[Range]]) -> list[_Fixed]:
        words, fixed = self.reading.words, []
        for number, document in enumerate(self.documents):
            spans: list[tuple[int, int, int | None]] = [
                (link.start, link.end, keys[link.entity]) for link in document.links
            ]
            spans += [(start, end, None) for start, end in (marked[number] if marked else ())]
            origin, reached, taken = words.origins[number], 0, 0
            for start, end, key in sorted(spans, key=lambda span: (span[0], -span[1])):
                if not 0 <= start < end <= len(document.text):
                    raise InputError(f"document {document.id}: the link at {start}-{end} is not a span of its text")
                if start >= reached:
                    first = max(int(words.ends.searchsorted(origin + start, side="right")), taken)
                    reached, taken = end, max(first, int(words.starts.searchsorted(origin + end)))
                    fixed.append(_Fixed(number, start, end, key, first, taken))
        return fixed

    def _anchors(self, keys: dict[str, int]) -> tuple[Array, Array]:
        """(passage, key) of the given links, and of each document's subject in all of its passages."""
        passages, bounds = self.reading.passages, self.reading.words.bounds
        anchors = [(passages[first], key) for first, key in self.given.items()]
        for document, (low, high) in zip(self.documents, pairwise(bounds.tolist()), strict=True):
            if document.subject and low < high:
                anchors += [
                    (passage, keys[document.subject]) for passage in range(passages[low], passages[high - 1] + 1)
                ]
        pairs = np.array(anchors, np.int64).reshape(-1, 2)
        return pairs[pairs[:, 1] >= 0, 0], pairs[pairs[:, 1] >= 0, 1]

    def _choose(self) -> None:
        evidence, options = self.evidence, self.spans.options
        chances = self.chances.round(4)
        order = np.lexsort((-self.chances, options.spans))
        leads = borders(options.spans[order])
        best = order[leads]
        none = 1 - np.bincount(options.spans, self.chances)[options.spans[best]]
        kind = evidence.kind[best]
        partial = (kind == Kind.SURNAME) | (kind == Kind.FORENAME)
        linked = (chances[best] > none) & (chances[best] >= np.where(partial, 0.5, _LEAST_CONFIDENCE))
        established = (kind <= Kind.ALIAS) & (options.entities["uses"][best] >= 10)
        nouns = options.concept & ~(self.reading.named[evidence.last - 1] & (evidence.last - evidence.first > 1))
        columns = (
            options.spans,
            evidence.keys,
            chances,
            nouns,
            options.has(Trait.PERSON),
            options.names["tail"],
            evidence.place,
            evidence.inside,
        )
        rows = zip(
            *(column[best].tolist() for column in columns),
            kind.tolist(),
            established.tolist(),
            linked.tolist(),
            strict=True,
        )
        for span, key, chance, concept, person, tail, place, inside, how, known, sure in rows:
            choice = self.choices[span]
            if sure:
                form: Form = "concept" if concept else "demonym" if how == Kind.DEMONYM else "name"
                choice.key, choice.confidence, choice.form = key, chance, form
                choice.person, choice.established, choice.tail = person, known, tail
                choice.place, choice.inside = place, inside

        places = np.arange(len(order)) - np.flatnonzero(leads)[leads.cumsum() - 1]
        places -= linked[leads.cumsum() - 1]
        others = order[(places >= 0) & (places < _RUNNERS_UP) & (chances[order] >= _LEAST_RUNNER_UP)]
        keys = evidence.keys[others]
        candidates = map(Candidate, self.index.ids(keys), keys.tolist(), chances[others].tolist())
        for span, candidate in zip(options.spans[others].tolist(), candidates, strict=True):
            self.choices[span].runners_up += (candidate,)

    def _keep_given(self) -> None:
        given = [choice for choice in self.choices if choice.first in self.given]
        keys = np.array([self.given[choice.first] for choice in given], np.int64)
        people = self.index.entities(keys)["traits"] & Trait.PERSON.value > 0
        for choice, key, person in zip(given, keys.tolist(), people.tolist(), strict=True):
            choice.key, choice.confidence, choice.form, choice.runners_up, choice.person = key, 1.0, "given", (), person

    def _by_document(self) -> list[list[Choice]]:
        if not self.choices:
            return [[] for _ in self.documents]
        cuts = self.spans.first.searchsorted(self.reading.words.bounds).tolist()
        return [self.choices[low:high] for low, high in pairwise(cuts)]

    def _rejoin_places(self) -> None:
        """Makes "Paris, Texas" one mention again. A country stays a mention of its own, as in "Paris, France"."""
        split = np.flatnonzero(self.spans.whole[:-1] > self.spans.last[:-1]).tolist()
        places = [(self.choices[span], self.choices[span + 1], self.spans.whole[span]) for span in split]
        traits = self.index.entities(np.array([region.key for _, region, _ in places], np.int64))["traits"]
        for (place, region, whole), trait in zip(places, traits.tolist(), strict=True):
            if place.form == "name" and region.last == whole and not trait & Trait.NATION:
                place.last, place.inside, region.last = region.last, region.inside, region.first

    def mentions(self, phrases: bool = False) -> list[list[Mention]]:
        reading, words = self.reading, self.reading.words
        phrases = phrases and not self.concepts
        if self.choices and not self.concepts:
            self._rejoin_places()
        chosen = [[choice for choice in choices if choice.first < choice.last] for choices in self._by_document()]
        for choices in chosen:
            references = References(reading)
            for choice in choices:
                references.follow(choice)
            if phrases:
                choices[:] = with_titles(reading, with_regions(reading, self.index, choices))
        keys = sorted(
            {choice.key for choice in self.choices} | {fixed.key for fixed in self.fixed if fixed.key is not None}
        )
        keys = [key for key in keys if key >= 0]
        ids: dict[int, str | None] = {
            -1: None,
            **dict(zip(keys, self.index.ids(np.array(keys, np.int64)), strict=True)),
        }
        placed = {fixed.first: fixed for fixed in self.fixed if fixed.first < fixed.last}
        starts, ends = words.starts.tolist(), words.ends.tolist()
        results = []
        for document, origin, choices in zip(self.documents, words.origins.tolist(), chosen, strict=False):
            text, mentions = document.text, []
            for choice in choices:
                form: Form = choice.form if choice.key >= 0 else "unknown"
                if fixed := placed.get(choice.first):
                    start, end = fixed.start, fixed.end
                elif (form == "concept" and not self.concepts) or (form == "unknown" and not self._is_name(choice)):
                    continue
                else:
                    start, end = starts[choice.first] - origin, ends[choice.last - 1] - origin
                    end = _with_tail(text, start, end, choice.tail)
                confidence = choice.confidence if choice.key >= 0 else 0.0
                mentions.append(
                    Mention(
                        start, end, text[start:end], ids[choice.key], choice.key, confidence, form, choice.runners_up
                    )
                )
            results.append(mentions)
        # A link on an emoji or on the rest of a word has no words of its own.
        for fixed in self.fixed:
            if fixed.first == fixed.last:
                key = -1 if fixed.key is None else fixed.key
                text = self.documents[fixed.document].text[fixed.start : fixed.end]
                results[fixed.document].append(
                    Mention(
                        fixed.start, fixed.end, text, ids[key], key, float(key >= 0), "given" if key >= 0 else "unknown"
                    )
                )
        for number in {fixed.document for fixed in self.fixed}:
            results[number] = _without_overlaps(results[number])
        return results

    def _is_name(self, choice: Choice) -> bool:
        """Whether a span that links to nothing is still worth reporting."""
        reading, first = self.reading, choice.first
        if choice.last - first > 1:
            return bool(reading.named[first + 1 : choice.last].any())
        turned_down = choice.runners_up and reading.telling[first] and not reading.roles[first] & Role.TITLE
        return bool(reading.named[first] and (turned_down or not reading.common[first]))

    def lessons(self, digests: Array) -> Lessons:
        words = self.reading.words
        # A name of several words is seldom linked wrongly; counting the rest would only entrench the ranker's guesses.
        named = [
            {
                c.key
                for c in choices
                if c.key >= 0 and c.confidence >= _SURE and (c.last - c.first > 1 or c.form == "given")
            }
            for choices in self._by_document()
        ]
        links = [
            (f.first, f.last, f.key) for f in self.fixed if f.key is not None and 0 < f.last - f.first <= LONGEST_NAME
        ]
        first, last, keys = np.array(links, np.int64).reshape(-1, 3).T
        anchors = np.zeros(len(keys), ANCHOR)
        anchors["key"], anchors["count"], anchors["words"] = keys, 1, last - first
        anchors["flags"] = words.span_flags(first, last) & 0xFFFF
        anchors["capitals"] = within(words.flags & UPPER > 0, first, last)
        mentions = Table.of_counts(np.array([key for keys in named for key in keys], np.int64))
        openers = Table.of_counts(words.hashes[first[keys >= 0]])
        return Lessons(words.case_counts(), mentions, openers, words.span_hashes(first, last), anchors, digests)


def _with_tail(text: str, start: int, end: int, tail: int) -> int:
    """The end of a mention with the punctuation that belongs to its name: "U.S.", "Yahoo!", "C++"."""
    dotted = text[end - 2 : end - 1] == "." and text[end - 1].isupper() and end - start > 2
    mark = "." if dotted else chr(tail)
    if (tail or dotted) and text.startswith(mark, end):
        return end + 1 + (mark == "+" and text.startswith("++", end))
    return end


def _without_overlaps(mentions: list[Mention]) -> list[Mention]:
    """Where a found mention runs into a given one, the given one stays."""
    kept: list[Mention] = []
    for mention in sorted(mentions, key=lambda mention: mention.start):
        if not kept or kept[-1].end <= mention.start:
            kept.append(mention)
        elif mention.form == "given":
            kept[-1] = mention
    return kept
