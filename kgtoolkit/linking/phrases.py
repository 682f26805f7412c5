"""Widens mentions to whole phrases: a place with the regions that it lies in, and a person with a title."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from msgspec.structs import replace

from kgtoolkit.linking.choices import Choice
from kgtoolkit.linking.index import NameIndex
from kgtoolkit.linking.language import Role
from kgtoolkit.linking.reading import Reading
from kgtoolkit.linking.records import Trait
from kgtoolkit.linking.words import COMMA, SPACE


def with_regions(reading: Reading, index: NameIndex, choices: Sequence[Choice]) -> list[Choice]:
    """One text's choices, with "Lyon, France" as one. "Lyon, Spain" stays two, and so does "Ohio, Indiana"."""
    kept = list(choices[:1])
    leading = True  # the last kept choice opens its run of names with commas between them
    for place, region in pairwise(choices):
        follows = place.last == region.first and reading.gaps[region.first] == COMMA | SPACE
        if follows and leading and not _in_list(reading, region) and _encloses(reading, index, region, place):
            kept[-1] = replace(kept[-1], last=region.last, tail=region.tail)
        else:
            kept.append(region)
            leading = not follows or place.person
    return kept


def _in_list(reading: Reading, choice: Choice) -> bool:
    """Whether "and" and another name follow."""
    words, gaps = slice(choice.last, choice.last + 2), reading.words.gaps
    spaced = gaps[words].tolist() == [SPACE, SPACE]
    return bool(spaced and reading.roles[choice.last] & Role.CONJUNCTION and reading.named[choice.last + 1])


def _ends_in_kind(reading: Reading, choice: Choice) -> bool:
    return choice.last - choice.first > 1 and not choice.person and bool(reading.roles[choice.last - 1] & Role.GENERIC)


def _encloses(reading: Reading, index: NameIndex, region: Choice, place: Choice) -> bool:
    """Whether the graph says so, or it is silent and the words have the look of an address."""
    located = place.first and reading.roles[place.first - 1] & Role.LOCATIVE and not place.person
    if region.key < 0:  # "Maracay, Aragua State"
        found = place.form == "name" and region.form != "given"
        return bool(found and located and place.place and _ends_in_kind(reading, region))
    places = [choice.place or _ends_in_kind(reading, choice) for choice in (place, region)]
    if not ((places[0] or located) and places[1] and place.form == region.form == "name"):
        return False
    inner, outer = index.entities(keys := np.array([place.key, region.key]))
    nation = bool(outer["traits"] & Trait.NATION)
    if inner["traits"] & Trait.NATION or (outer["type"] == inner["type"] >= 0 and not nation):
        return False  # they only share a border
    if place.inside:
        return True
    if np.isin([*outer["words"][:2], *index.entities(outer["type"][None])["head"]], index.language.sorts["town"]).any():
        return False
    owners, values = index.neighbours(keys)
    national = index.entities(values)["traits"] & Trait.NATION.value > 0
    own, other = set(values[national & (owners == 0)]), {region.key, *values[national & (owners == 1)]}
    agree = region.key in own if nation else own & other
    return bool((agree or not own) and outer["uses"] > inner["uses"])


def with_titles(reading: Reading, choices: Sequence[Choice]) -> list[Choice]:
    """One text's choices, with "Sir" or "Major General" as a part of the name that it stands before."""
    kept: list[Choice] = []
    lowest = 0
    for choice in choices:
        title = choice.first
        while title > lowest and reading.joined[title] and reading.roles[title - 1] & Role.HONORIFIC:
            title -= 1
        alone = choice.person and choice.form != "given" and not reading.joined[title]  # not "Vice President"
        while alone and kept and kept[-1].first >= title:  # the title was a mention of its own
            kept.pop()
        alone = alone and not (kept and kept[-1].last > title)
        kept.append(replace(choice, first=title) if alone else choice)
        if choice.person or choice.form == "given":
            lowest = choice.last
    return kept
