"""What the name index holds of each entity and of each name."""

from enum import IntEnum

import numpy as np

from kgtoolkit.linking.arrays import Array

LONGEST_NAME = 16  # words


class Kind(IntEnum):
    """How a name comes from its entity. Where two give the same name, the first is kept."""

    DEMONYM = 0
    LABEL = 1
    ALIAS = 2
    TRIMMED = 3  # "Paris" from "Paris, Texas" or "Paris (film)"; "Beatles" from "The Beatles"
    CLIPPED = 4  # "Porto" from "FC Porto"; "Labour" from "Labour Party"; "Henry Dale" from "Henry Hallett Dale"
    SURNAME = 5
    FORENAME = 6
    OPENING = 7  # "Detroit" from "Detroit Tigers"; "Supreme Court" from "Supreme Court of India"
    CLOSING = 8  # "Tigers"; "Navy" from "Royal Navy"; "Lords" from "House of Lords"
    INITIALS = 9
    # Of the rest, the index holds only the taught names that come with the language.
    ELIDED = 10  # the text has more words than the name: middle names
    PADDED = 11  # the text adds the kind of thing, or a plural: "Nile River", "Boeing Co"
    TAUGHT = 12  # the text of a given link
    DERIVED = 13  # an adjective by its ending: "Bavarian"
    FORMAL = 14  # a full name at birth, which shares one word with the label: "James Robert Wills" for Bob Wills
    ECHO = 15  # a short form of a name that stands elsewhere in the text


def is_fragment(kinds: Array) -> Array:
    """Whether each kind of name is only a part of the entity's name, which many others may share."""
    return (kinds >= Kind.SURNAME) & (kinds <= Kind.INITIALS)


class Trait(IntEnum):
    PERSON = 1
    COMMON = 2  # its label has no capital
    CLASS = 4  # other entities are of this type
    WIKIDATA = 8  # where a label without a capital is a common noun, by rule
    NATION = 16  # it has a demonym
    DESCRIBED = 32
    CALENDAR = 64
    WORK = 128  # its description starts with a year, as those of films and books do


ENTITY = np.dtype(
    [
        ("uses", "u4"),  # facts that have it as their value
        ("facts", "u2"),
        ("aliases", "u2"),
        ("sitelinks", "u2"),
        ("traits", "u2"),
        ("item", "u4"),  # its number in Wikidata, or 0; the best-known things were entered first
        ("type", "i4"),  # its most used type, or -1
        ("relations", "i4", 2),  # of its first and last facts, or -1
        ("roles", "i4", 2),  # the relations of the first and last facts that have it as their value
        ("holders", "i4", 2),  # the subjects of those
        ("head", "u4"),  # the main word of its label: "city" in "city of the United States"
        ("initial", "u4"),  # its label's first letter
        ("label", "u4", 4),  # its label's words but for stop words, then zeros
        ("words", "u4", 10),  # the same of its description
    ]
)
NAME = np.dtype([("key", "i4"), ("flags", "u2"), ("kind", "u1"), ("capitals", "u1"), ("tail", "u1")])


def blank(count: int) -> Array:
    entities = np.zeros(count, ENTITY)
    for field in ("type", "relations", "roles", "holders"):
        entities[field] = -1
    return entities


def fame(entities: Array) -> Array:
    """How well known each `ENTITY` is, on a logarithmic scale."""
    counts = entities["uses"].astype(np.float32) + entities["facts"] + entities["aliases"]
    return np.log1p(counts + 2.0 * entities["sitelinks"])
