"""The pairs of a section's mentions that may make a claim."""

from bisect import bisect_right

import numpy as np
from numpy.typing import NDArray

from kgtoolkit.lm.grounded.sections import DATE, NAMES, Section

REACH = 12
"""How many mentions apart, within a sentence, a subject and its value may be."""

# A pair is described by its mentions' distance, their sentences' distance, and the standing of the earlier one.
_SENTENCES, _STANDING = 17, 22
LAYOUTS = _STANDING + 32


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
