"""What may be names in a corpus, found before there is a graph to link it to."""

import re
from collections.abc import Iterable

import msgspec

_WORD = re.compile(r"\w+(?:[-'’&.](?!s\b)\w+)*")
_LONGEST = 8
_LINKS = 3
"""The most words in a name, and the most letters in a lower-case word that joins a name's parts: "of", "van"."""


class Names(msgspec.Struct, frozen=True):
    spans: frozenset[str]
    """Every few words that start and end with a word not in lower case. Cheap to look for in a dump."""
    runs: frozenset[str]
    """The longest unbroken ones, which are worth a request each."""

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Names":
        spans: set[str] = set()
        runs: set[str] = set()
        lower: set[str] = set()
        for text in texts:
            words = list(_WORD.finditer(text))
            lower.update(word[0] for word in words if word[0].islower())
            named = [i for i, word in enumerate(words) if not word[0].islower()]
            for n, first in enumerate(named):
                ends = [words[last].end() for last in named[n : n + _LONGEST] if last - first < _LONGEST]
                spans.update(
                    text[words[first].start() : end + dot] for end in ends for dot in (0, text[end : end + 1] == ".")
                )
            for joined in (False, True):
                runs.update(_runs(text, words, named, joined))
        runs = {run for run in runs if run.lower() not in lower and not run[0].islower()}
        return cls(*(frozenset(name for name in names if not name.rstrip(".").isdigit()) for names in (spans, runs)))


def _runs(text: str, words: list[re.Match[str]], named: list[int], joined: bool) -> list[str]:
    gap = re.compile(rf" (?:[a-z]{{1,{_LINKS}}} ){{0,2}}" if joined else " ")
    runs: list[list[int]] = []
    for word in (words[i] for i in named):
        if runs and gap.fullmatch(text, runs[-1][1], word.start()):
            runs[-1][1] = word.end()
        else:
            runs.append([word.start(), word.end()])
    # A sentence's first word may be no part of the name that follows it.
    firsts = [(start, end) for start, end in runs if text[max(0, start - 4) : start].rstrip(' "“”')[-1:] in ".!?:\n"]
    runs += [[space + 1, end] for start, end in firsts if (space := text.find(" ", start, end)) > 0]
    return [run for start, end in runs if (run := text[start:end]).count(" ") < _LONGEST]
