"""A document as the reader takes it: sections of whole sentences, with the pairs of mentions that may make a claim.

A section after the first opens with the names that its pronouns may refer to, so it is read without the others. Time
and memory then grow in step with a document's length.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from kgtoolkit.documents import Mention
from kgtoolkit.kg.checking.stated import Stated, find_stated

SECTION_CHARACTERS = 1100
REACH = 12
"""How many mentions apart, within a sentence, a subject and its value may be."""

NAME, SHORT, DEMONYM, CONCEPT, UNKNOWN, DATE, NUMBER, YEAR = range(8)
KINDS = 8
NAMES = (NAME, SHORT, UNKNOWN)
_KIND_OF_FORM = {"name": NAME, "given": NAME, "short": SHORT, "demonym": DEMONYM, "concept": CONCEPT}

# A pair is described by its mentions' distance, their sentences' distance, and the standing of the earlier one.
_SENTENCES, _STANDING = 17, 22
LAYOUTS = _STANDING + 32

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


def pairs_of(section: Section) -> NDArray[np.int64]:
    """(pairs, 5): the subject's and the value's position, then three codes for how they lie in the text.

    A mention pairs with those near it in its sentence, and with the earlier names that a pronoun may stand for: the
    first name, the last, and those that opened the latest two sentences.
    """
    kinds, sentence_of, mentions = section.kinds, section.sentence_of, section.mentions
    who = [mention.key if mention.key >= 0 else mention.text for mention in mentions]
    named = [kind in NAMES for kind in kinds]
    rows: list[int] = []
    topic = next((position for position, is_name in enumerate(named) if is_name), -1)
    openers: list[int] = []
    last_name, first = -1, 0
    while first < len(mentions):
        sentence = sentence_of[first]
        stop = bisect_right(sentence_of, sentence)
        names = [position for position in range(first, stop) if named[position]]
        opener = names[0] if names and _opens(section, names[0], sentence) else -1
        roles = ((topic, 1), *zip(reversed(openers[-2:]), (2, 4), strict=False), (last_name, 8))
        standing: dict[int | str, int] = {}
        anchors: dict[int | str, int] = {}
        for position, bit in roles:
            if 0 <= position < first:
                standing[who[position]] = standing.get(who[position], 0) | bit
                anchors[who[position]] = max(position, anchors.get(who[position], -1))
        here = {who[position] for position in names}
        outside = [position for entity, position in anchors.items() if entity not in here]
        for later in range(first, stop):
            for earlier in (*outside, *range(max(first, later - REACH), later)):
                if who[earlier] == who[later]:
                    continue
                steps = min(later - earlier, 8)
                gap = _SENTENCES + min(sentence - sentence_of[earlier], 4)
                code = _STANDING + (standing.get(who[earlier], 0) | (earlier == topic) | 16 * (0 <= opener <= later))
                if named[earlier]:
                    rows += (earlier, later, 8 + steps, gap, code)
                if named[later] and kinds[earlier] < DATE or named[later] and earlier >= first:
                    rows += (later, earlier, 8 - steps, gap, code)
        if opener >= 0:
            openers = [position for position in openers[-2:] if who[position] != who[opener]] + [opener]
        last_name, first = names[-1] if names else last_name, stop
    return np.array(rows, np.int64).reshape(-1, 5)


def is_topical(standing: int) -> bool:
    """From a pair's last code: whether its earlier mention is the first name, or opened the latest sentence."""
    return bool((standing - _STANDING) & 3)


def _opens(section: Section, position: int, sentence: int) -> bool:
    """Whether the name is likely its sentence's subject: only an article or an introductory phrase comes before."""
    before = section.text[section.sentences[sentence] : section.mentions[position].start]
    return before.strip(' "“').lower() in ("", "the") or (before.endswith(", ") and before.count(" ") <= 4)
