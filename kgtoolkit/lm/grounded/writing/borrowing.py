"""What the writer borrows from a corpus: how it introduces its subjects, and which pronoun each takes."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator

from msgspec import Struct

from kgtoolkit.documents import Mention
from kgtoolkit.kg.checking.view import GraphView, Node
from kgtoolkit.lm.grounded.sections import NAME, Section

POSSESSIVES = {"he": "his", "she": "her", "it": "its"}

_PRONOUN = re.compile(r"[.!?] (He|His|She|Her|Its?) ")
_COPULA = re.compile(r"(?: \([^()]*\))?(?:,[^.]{0,80}?,)? (is|was) (?=an? |the |one of |located )")
_PLAIN = re.compile(r"[\w ,'-]*")
_JOINING = re.compile(r"\b(and|who|which|that|but|known|not)\b")


class Introduction(Struct, frozen=True):
    """ "… is a city in Peru", cut off after one of its mentions."""

    section: Section
    past: bool
    start: int
    positions: list[int]
    simple: bool
    """Whether a "not" in front would deny all of it."""


def introductions(sections: Iterable[Section]) -> Iterator[Introduction]:
    for section in sections:
        if not section.mentions or section.carried or section.kinds[0] != NAME or section.mentions[0].start > 4:
            continue
        if not (copula := _COPULA.match(section.text, section.mentions[0].end)):
            continue
        positions: list[int] = []
        for position, mention in enumerate(section.mentions):
            words = section.text[copula.end() : mention.start]
            if mention.start >= copula.end():
                if words.count(" ") > 12 or not _PLAIN.fullmatch(words) or position in section.stated:
                    break
                positions = [*positions, position]
                if mention.key >= 0 and mention.form != "demonym":
                    yield Introduction(section, copula[1] == "was", copula.end(), positions, not _JOINING.search(words))


class Pronouns:
    def __init__(self, view: GraphView, sections: Iterable[Section]) -> None:
        self._counts: dict[Hashable, Counter[str]] = defaultdict(Counter)
        for section in sections:
            subject: Mention | None = section.mentions[0] if section.mentions else None
            if subject and subject.key >= 0 and (match := _PRONOUN.search(section.text)):
                word = match[1].lower()
                pronoun = next(p for p, possessive in POSSESSIVES.items() if word in (p, possessive))
                for trait in _traits(view[subject.key]):
                    self._counts[trait][pronoun] += 1

    def of(self, node: Node, rng: random.Random) -> str:
        """By the trait that tells most surely; by chance if there is no corpus."""
        seen = [self._counts[trait] for trait in _traits(node) if trait in self._counts]
        if not seen:
            return "it" if self._counts else rng.choice(["it", "it", "it", "he", "she"])
        return max(seen, key=lambda counts: max(counts.values()) / (counts.total() + 2)).most_common(1)[0][0]


def _traits(node: Node) -> list[Hashable]:
    single = [(relation, values[0]) for relation, values in node.values.items() if len(values) == 1]
    return [node.label.partition(" ")[0], *node.classes, *single]
