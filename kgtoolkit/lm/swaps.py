"""Corrupting text by swapping its mentions for other entities' names."""

import random
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Literal

from msgspec import Struct
from msgspec.structs import replace

from kgtoolkit.documents import Mention

if TYPE_CHECKING:
    from kgtoolkit.kg.checking.view import GraphView

SwapKind = Literal["entities", "typed", "contradiction"]

_TRIES = 8


class Swapped(Struct, frozen=True):
    text: str
    mentions: list[Mention]
    """One for each of the original's mentions, at its new place."""
    originals: dict[int, Mention]
    """What stood at each swapped position in `mentions`."""


def apply_swaps(text: str, mentions: Sequence[Mention], replacements: Mapping[int, Mention]) -> Swapped:
    """Puts each replacement's text and entity in place of the mention at that position."""
    pieces, moved, shift, done = [], [], 0, 0
    for position, mention in enumerate(mentions):
        new = replacements.get(position, mention)
        start = mention.start + shift
        moved.append(replace(new, start=start, end=start + len(new.text)))
        pieces += [text[done : mention.start], new.text]
        shift += len(new.text) - (mention.end - mention.start)
        done = mention.end
    return Swapped("".join(pieces) + text[done:], moved, {position: mentions[position] for position in replacements})


class Swapper:
    """Draws replacements from a corpus's own mentions, so that a swapped name is spelt as people spell it."""

    def __init__(self, view: "GraphView", corpus: Iterable[Sequence[Mention]]) -> None:
        self._view = view
        pool = [mention for mentions in corpus for mention in mentions if self.swappable(mention)]
        view.load(mention.key for mention in pool)
        often: dict[tuple[str, int | None], list[Mention]] = defaultdict(list)
        for mention in pool:
            for class_ in (None, *view[mention.key].classes):
                often[_family(mention), class_].append(mention)
        self._often = dict(often)
        self._once = {kind: list({m.key: m for m in mentions}.values()) for kind, mentions in often.items()}

    @staticmethod
    def swappable(mention: Mention) -> bool:
        return mention.key >= 0 and mention.form != "short"

    def draw(self, mention: Mention, rng: random.Random, typed: bool) -> Mention | None:
        """Another entity's mention, of the same type if asked. Half of the draws favour often-named entities."""
        classes = self._view[mention.key].classes if typed else (None,)
        for _ in range(_TRIES if classes else 0):
            pools = self._often if rng.random() < 0.5 else self._once
            other = rng.choice(pools.get((_family(mention), rng.choice(classes)), [mention]))
            if other.key != mention.key and other.text != mention.text:
                return other
        return None

    def swap(
        self, text: str, mentions: Sequence[Mention], positions: Iterable[int], rng: random.Random, typed: bool
    ) -> Swapped:
        """Swaps the mentions at these positions, where a replacement can be found."""
        drawn = {position: self.draw(mentions[position], rng, typed) for position in positions}
        return apply_swaps(text, mentions, {position: new for position, new in drawn.items() if new})

    def corrupt(self, text: str, mentions: Sequence[Mention], kind: SwapKind, rng: random.Random) -> Swapped | None:
        """`entities` swaps half of the names for any others, `typed` one for another of its type, and
        `contradiction` one that the graph gives as a value of the first. None if the text allows no such swap."""
        named = [i for i, mention in enumerate(mentions) if self.swappable(mention) and mention.form != "concept"]
        if not named:
            return None
        if kind == "entities":
            return self._first([rng.sample(named, (len(named) + 1) // 2)], text, mentions, rng, False, set())
        subject = self._view[mentions[named[0]].key]
        stated = set(subject.neighbours.tolist()) if kind == "contradiction" else set()
        if kind == "contradiction":
            named = [i for i in named if mentions[i].key in stated and mentions[i].key != subject.key]
        return self._first([[i] for i in rng.sample(named, len(named))], text, mentions, rng, True, stated)

    def _first(
        self,
        choices: list[list[int]],
        text: str,
        mentions: Sequence[Mention],
        rng: random.Random,
        typed: bool,
        avoid: set[int],
    ) -> Swapped | None:
        for positions in choices:
            swapped = self.swap(text, mentions, positions, rng, typed)
            if swapped.originals and not any(swapped.mentions[i].key in avoid for i in swapped.originals):
                return swapped
        return None


def _family(mention: Mention) -> str:
    return mention.form if mention.form in ("demonym", "concept") else "name"
