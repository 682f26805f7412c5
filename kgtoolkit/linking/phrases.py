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
        if follows and leading and not _in_list(reading, region) and _encloses(index, region, place):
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


def _encloses(index: NameIndex, region: Choice, place: Choice) -> bool:
    if not (place.inside and place.place and region.place and place.form == region.form == "name"):
        return False
    inner, outer = index.entities(np.array([place.key, region.key]))
    larger = outer["traits"] & Trait.NATION or outer["type"] != inner["type"]  # else they may only share a border
    return bool(larger and not inner["traits"] & Trait.NATION)


def with_titles(reading: Reading, choices: Sequence[Choice]) -> list[Choice]:
    """One text's choices, with "Sir" or "Dr." as a part of the name that it stands before."""
    kept: list[Choice] = []
    for choice in choices:
        title = choice.first - 1
        titled = choice.person and choice.form != "given" and reading.joined[choice.first]
        alone = titled and not reading.joined[title] and not (kept and kept[-1].last > title)  # not "Vice President"
        kept.append(replace(choice, first=title) if alone and reading.roles[title] & Role.HONORIFIC else choice)
    return kept
