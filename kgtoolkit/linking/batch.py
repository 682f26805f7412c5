"""One pass of the linker over some documents: read, find spans, rank, follow short forms, report."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from kgtoolkit.documents import Document, Form, Mention
from kgtoolkit.errors import InputError
from kgtoolkit.kg.store import Store
from kgtoolkit.linking.arrays import Array, Table
from kgtoolkit.linking.choices import Choice, choose, rejoin_pieces
from kgtoolkit.linking.features import Evidence
from kgtoolkit.linking.index import NameIndex
from kgtoolkit.linking.language import Role
from kgtoolkit.linking.lessons import ANCHOR, Lessons
from kgtoolkit.linking.matching import Options
from kgtoolkit.linking.phrases import with_regions, with_titles
from kgtoolkit.linking.ranker import Ranking
from kgtoolkit.linking.reading import Reading
from kgtoolkit.linking.records import LONGEST_NAME, NAME, Kind, Trait
from kgtoolkit.linking.references import echoes, find_references
from kgtoolkit.linking.spans import Range, find_spans
from kgtoolkit.linking.titles import resolve
from kgtoolkit.linking.words import UPPER, within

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
        self.ranking: Ranking | None = None
        if not len(self.reading.words):
            return
        ranges = [(fixed.first, fixed.last) for fixed in self.fixed if fixed.first < fixed.last]
        spans = find_spans(self.reading, index, lessons, ranges, concepts)
        given = spans.first.searchsorted(list(self.given))
        options = self._settle(spans.options, given)
        spans = replace(spans, options=options)
        references = find_references(self.reading, spans, given)
        shortened = echoes(spans, references)
        open_spans = np.flatnonzero(~np.isin(shortened.spans, given))
        self.spans = replace(spans, options=options + shortened.take(open_spans, shortened.spans[open_spans]))
        if len(options.spans):
            evidence = Evidence(self.reading, self.spans, index, lessons)
            subjects = np.array([keys.get(document.subject or "", -1) for document in documents])
            self.ranking = Ranking(evidence, references, subjects, np.isin(evidence.of, given))

    def _choose(self, rejoined: bool) -> list[list[Choice]]:
        """For each document, one choice for each of its spans."""
        if not len(self.reading.words):
            return [[] for _ in self.documents]
        choices = list(map(Choice, self.spans.first.tolist(), self.spans.last.tolist()))
        if self.ranking:
            choose(choices, self.ranking)
        for fixed in self.fixed:
            if fixed.first < fixed.last:
                choice = choices[self.spans.first.searchsorted(fixed.first)]
                choice.first, choice.form = fixed.first, choice.form if fixed.key is None else "given"
        rejoin_pieces(choices, self.spans)
        if rejoined:
            self._rejoin_places(choices)
        cuts = self.spans.first.searchsorted(self.reading.words.bounds).tolist()
        return [choices[low:high] for low, high in pairwise(cuts)]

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

    def _settle(self, options: Options, given: Array) -> Options:
        """A given link's entity is the one option of its span."""
        keys = np.array(list(self.given.values()), np.int64)
        names = np.zeros((keys >= 0).sum(), NAME)
        names["key"], names["kind"] = keys[keys >= 0], Kind.TAUGHT
        others = np.flatnonzero(~np.isin(options.spans, given))
        settled = Options(given[keys >= 0], names, self.index.entities(keys[keys >= 0]), np.zeros(len(names), bool))
        return options.take(others, options.spans[others]) + settled

    def _rejoin_places(self, choices: list[Choice]) -> None:
        """Makes "Paris, Texas" one mention again. A country stays a mention of its own, as in "Paris, France"."""
        split = np.flatnonzero(self.spans.whole[:-1] > self.spans.last[:-1]).tolist()
        places = [(choices[span], choices[span + 1], self.spans.whole[span]) for span in split]
        traits = self.index.entities(np.array([region.key for _, region, _ in places], np.int64))["traits"]
        for (place, region, whole), trait in zip(places, traits.tolist(), strict=True):
            if place.form == "name" and region.last == whole and not trait & Trait.NATION:
                place.last, place.inside, region.last = region.last, region.inside, region.first

    def mentions(self, phrases: bool = False) -> list[list[Mention]]:
        reading, words = self.reading, self.reading.words
        phrases = phrases and not self.concepts
        chosen = [
            [choice for choice in choices if choice.first < choice.last] for choices in self._choose(not self.concepts)
        ]
        if phrases:
            chosen = [with_titles(reading, with_regions(reading, self.index, choices)) for choices in chosen]
        keys = sorted(
            {choice.key for choices in chosen for choice in choices}
            | {fixed.key for fixed in self.fixed if fixed.key is not None}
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
                elif not self._is_reported(choice, phrases):
                    continue
                else:
                    start, end = starts[choice.first] - origin, ends[choice.last - 1] - origin
                    dotted = text[starts[choice.last - 1] - origin : end] in self.index.language.dotted
                    end = _with_tail(text, start, end, ord(".") if dotted else choice.tail)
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

    def _is_reported(self, choice: Choice, phrases: bool) -> bool:
        """A common noun is reported if it is asked for, and a span that links to nothing if it looks like a name."""
        reading, first = self.reading, choice.first
        if choice.key >= 0:
            if choice.form != "concept" or self.concepts:
                return True
            styling = reading.roles[first] & Role.TITLE and reading.joined[choice.last : choice.last + 1].any()
            return bool(phrases and reading.stressed[first] and not styling)
        if choice.form == "concept" and reading.common[first]:
            return False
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
            for choices in self._choose(rejoined=False)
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
