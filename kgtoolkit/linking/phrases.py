"""Widens mentions to whole phrases: a place with the regions that it lies in, and a person with a title."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from msgspec.structs import replace

from kgtoolkit.linking.choices import Choice
from kgtoolkit.linking.index import NameIndex
from kgtoolkit.linking.language import Role
from kgtoolkit.linking.reading import Reading
from kgtoolkit.linking.records import Trait
from kgtoolkit.linking.words import APOSTROPHE, COMMA, PERIOD, SPACE


def with_regions(reading: Reading, index: NameIndex, choices: Sequence[Choice]) -> list[Choice]:
    """One text's choices, with "Lyon, France" as one. "Lyon, Spain" stays two, and so does "Ohio, Indiana"."""
    kept = []
    for run in _comma_runs(reading, choices):
        listed, place, count = _in_list(reading, run), run[0], 1
        while count < len(run) and _encloses(reading, index, run[count], place, listed):
            place = run[count] if run[count].place else replace(place, inside=False)
            count += 1
        last = run[count - 1]
        tail = ord(".") if count > 1 and _is_short_region(reading, index, last) else last.tail
        kept += [replace(run[0], last=last.last, tail=tail), *run[count:]]
    return kept


def _comma_runs(reading: Reading, choices: Sequence[Choice]) -> Iterator[Sequence[Choice]]:
    """Names with only commas between them. A person's ends its run."""
    start = 0
    for number, (left, right) in enumerate(pairwise(choices), 1):
        if left.last != right.first or reading.gaps[right.first] != COMMA | SPACE or left.person:
            yield choices[start:number]
            start = number
    if choices:
        yield choices[start:]


def _in_list(reading: Reading, run: Sequence[Choice]) -> bool:
    """Whether "and" and another name follow."""
    end = run[-1].last
    spaced = (reading.words.gaps[end : end + 2] & ~COMMA).tolist() == [SPACE, SPACE]
    return bool(len(run) > 1 and spaced and reading.roles[end] & Role.CONJUNCTION and reading.named[end + 1])


def _ends_in_kind(reading: Reading, choice: Choice) -> bool:
    return choice.last - choice.first > 1 and not choice.person and bool(reading.roles[choice.last - 1] & Role.GENERIC)


def _is_short_region(reading: Reading, index: NameIndex, choice: Choice) -> bool:
    dotted = reading.words.gaps[choice.last] & PERIOD
    return bool(dotted and reading.words.spelling(choice.first, choice.last) in index.language.short_regions)


def _encloses(reading: Reading, index: NameIndex, region: Choice, place: Choice, listed: bool) -> bool:
    """Whether the graph says so, or it is silent and the words have the look of an address."""
    if place.form != "name" or region.form not in ("name", "unknown"):
        return False
    if place.place and _is_short_region(reading, index, region):  # "Erie, Pa."
        return True
    if listed:
        return False
    located = place.first and reading.roles[place.first - 1] & Role.LOCATIVE and not place.person
    closed = reading.words.gaps[region.last] & ~(SPACE | APOSTROPHE) > 0
    if region.key < 0:  # "Maracay, Aragua State"
        return bool(place.place and located and (closed or _ends_in_kind(reading, region)))
    places = [choice.place or _ends_in_kind(reading, choice) for choice in (place, region)]
    inner, outer = index.entities(keys := np.array([place.key, region.key]))
    places[1] |= not region.person and not outer["traits"] & Trait.DESCRIBED and place.place and closed
    if not ((places[0] or located) and places[1]) or reading.words.gaps[region.last] == APOSTROPHE:
        return False
    nation = bool(outer["traits"] & Trait.NATION)
    if inner["traits"] & Trait.NATION or (outer["type"] == inner["type"] >= 0 and not nation):
        return False  # they only share a border
    if place.inside and (closed or outer["uses"] >= inner["uses"]):  # "Chelsea, London"
        return True
    if np.isin([*outer["words"][:2], *index.entities(outer["type"][None])["head"]], index.language.sorts["town"]).any():
        return False  # "In Bavaria, Munich is…"
    if place.inside:
        return True
    owners, values = index.neighbours(keys)
    national = index.entities(values)["traits"] & Trait.NATION.value > 0
    own, other = (
        set(values[national & (owners == 0)]),
        {region.key} if nation else set(values[national & (owners == 1)]),
    )
    return bool(own & other or not own or not other)


def with_titles(reading: Reading, choices: Sequence[Choice]) -> list[Choice]:
    """One text's choices, with "Sir" or "Major General" as a part of the name that it stands before."""
    kept: list[Choice] = []
    lowest = 0
    for choice in choices:
        title = choice.first
        while title > lowest and reading.joined[title] and reading.roles[title - 1] & Role.HONORIFIC:
            title -= 1
        named = choice.person or (choice.form == "name" and choice.last - choice.first > 1 and not choice.place)
        alone = named and choice.form != "given" and not reading.joined[title]  # not "Vice President"
        while alone and kept and kept[-1].first >= title:  # the title was a mention of its own
            kept.pop()
        alone = alone and not (kept and kept[-1].last > title)
        kept.append(replace(choice, first=title) if alone else choice)
        if choice.person or choice.form == "given":
            lowest = choice.last
    return kept
