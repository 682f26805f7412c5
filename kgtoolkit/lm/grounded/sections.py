"""A document as the reader takes it: sections of whole sentences, with their mentions.

A section after the first opens with the names that its pronouns may refer to, so it is read without the others. Time
and memory then grow in step with a document's length.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from kgtoolkit.documents import Mention
from kgtoolkit.kg.checking.stated import Stated, find_stated
from kgtoolkit.lm.grounded.grammar import tenses

SECTION_CHARACTERS = 1100

NAME, SHORT, DEMONYM, CONCEPT, UNKNOWN, DATE, NUMBER, YEAR = range(8)
KINDS = 8
NAMES = (NAME, SHORT, UNKNOWN)
_KIND_OF_FORM = {"name": NAME, "given": NAME, "short": SHORT, "demonym": DEMONYM, "concept": CONCEPT}

_BREAK = re.compile(r"""[.!?]["'”’)\]]*\s+(?=[^\sa-z])|\n\s*\n\s*|[。！？]""")
_ABBREVIATION = re.compile(r"(?:\b(?:[A-Zbcdrv]|Mr|Mrs|Ms|Dr|St|Mt|Jr|Sr|No|ca|fl|vs|Inc|Prof|Gen|approx|lit|pop))\Z")


class Section(Struct, frozen=True, dict=True):
    text: str
    mentions: list[Mention]
    """With dates and numbers, in order. Offsets index `text`."""
    stated: dict[int, Stated]
    """The dates and numbers, by position in `mentions`."""
    sentences: list[int]
    """Where each sentence starts."""
    carried: int = 0
    """How many of the first mentions were put in front, and are not the document's."""
    shift: int = 0
    """What to add to an offset to get the document's."""

    @cached_property
    def kinds(self) -> list[int]:
        kinds = [_KIND_OF_FORM.get(m.form, UNKNOWN) if m.key >= 0 else UNKNOWN for m in self.mentions]
        for position, stated in self.stated.items():
            kinds[position] = NUMBER if not stated.times else YEAR if stated.quantity else DATE
        return kinds

    @cached_property
    def sentence_of(self) -> list[int]:
        return [bisect_right(self.sentences, mention.start) - 1 for mention in self.mentions]

    @cached_property
    def past(self) -> list[bool]:
        """For each mention, the tense of the last verb before it in its sentence, or else of the first after it."""
        verbs = [tenses(self.text, *bounds) for bounds in pairwise((*self.sentences, len(self.text)))]
        return [
            verbs[sentence][max(bisect_right(verbs[sentence], (mention.end, True)) - 1, 0)][1]
            for mention, sentence in zip(self.mentions, self.sentence_of, strict=True)
        ]

    @cached_property
    def years(self) -> list[list[tuple[int, int]]]:
        """For each sentence, the position and the year of each of its dates."""
        years: list[list[tuple[int, int]]] = [[] for _ in self.sentences]
        for position, stated in self.stated.items():
            years[self.sentence_of[position]] += [(position, time.year) for time in stated.times[:1]]
        return years


def sentence_starts(text: str, mentions: Sequence[Mention]) -> list[int]:
    starts, ends = [0], [mention.end for mention in mentions]
    for match in _BREAK.finditer(text):
        following = bisect_right(ends, match.end())
        inside = following < len(ends) and mentions[following].start < match.end()
        if not inside and not (
            match[0][0] == "." and _ABBREVIATION.search(text, max(match.start() - 7, 0), match.start())
        ):
            starts.append(match.end())
    return starts


def section(text: str, linked: Sequence[Mention], carried: int = 0, shift: int = 0) -> Section:
    """Adds the dates and numbers. One that is part of a name is left to the name."""
    entries: dict[int, tuple[Mention, Stated | None]] = {mention.start: (mention, None) for mention in linked}
    starts, ends = [mention.start for mention in linked], [mention.end for mention in linked]
    for stated in find_stated(text):
        touched = linked[bisect_right(ends, stated.start) : bisect_left(starts, stated.end)]
        length = stated.end - stated.start
        if all(
            stated.start <= m.start and m.end <= stated.end and (len(m.text) < length or m.key < 0) for m in touched
        ):
            for mention in touched:
                entries.pop(mention.start, None)
            words = text[stated.start : stated.end]
            entries[stated.start] = Mention(stated.start, stated.end, words, None, -1, 1.0, "unknown"), stated
    ordered = [entries[start] for start in sorted(entries)]
    mentions = [mention for mention, _ in ordered]
    values = {position: stated for position, (_, stated) in enumerate(ordered) if stated}
    return Section(text, mentions, values, sentence_starts(text, mentions), carried, shift)


def cut(
    text: str, linked: Sequence[Mention], subject: Mention | None = None, limit: int = SECTION_CHARACTERS
) -> list[Section]:
    """At least one section. `subject` is what the document is said to be about."""
    names = [mention for mention in linked if mention.form not in ("demonym", "concept")]
    topic = subject or (names[0] if names else None)
    if len(text) <= limit and (not subject or (names and names[0].key == subject.key)):
        return [section(text, linked)]
    sentences, starts = sentence_starts(text, linked), [mention.start for mention in linked]
    opening = set(sentences)
    sections: list[Section] = []
    start, opener = 0, None
    while not sections or start < len(text):
        end = _section_end(text, linked, starts, sentences, start, limit)
        own = linked[bisect_left(starts, start) : bisect_left(starts, end)]
        front = [topic] if topic and (subject or topic.start < start) else []
        front += [opener] if opener and not any(opener.text == mention.text for mention in front) else []
        prefix, mentions = "", []
        for mention in front:
            words = mention.text[: limit // 4]
            mentions.append(replace(mention, start=len(prefix), end=len(prefix) + len(words), text=words))
            prefix += f"{words}.\n\n"
        shift = start - len(prefix)
        mentions += [replace(mention, start=mention.start - shift, end=mention.end - shift) for mention in own]
        sections.append(section(prefix + text[start:end], mentions, len(front), shift))
        opener = next((m for m in reversed(own) if m.start in opening and m.form != "concept"), opener)
        start = end
    return sections


def _section_end(
    text: str, linked: Sequence[Mention], starts: list[int], sentences: list[int], start: int, limit: int
) -> int:
    if len(text) - start <= limit:
        return len(text)
    if (end := sentences[bisect_right(sentences, start + limit) - 1]) > start:
        return end
    end = max(text.rfind(" ", start + limit // 2, start + limit) + 1, 0) or start + limit
    last = bisect_left(starts, end) - 1
    return max(end, linked[last].end) if last >= 0 else end
