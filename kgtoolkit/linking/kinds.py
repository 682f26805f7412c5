"""Evidence from what a text calls a name: "the town of Solna" is not Solna Municipality."""

import numpy as np

from kgtoolkit.kg.arrays import expand, find
from kgtoolkit.linking.arrays import Array, pair
from kgtoolkit.linking.features import Evidence, Features
from kgtoolkit.linking.language import Role
from kgtoolkit.linking.reading import after, before
from kgtoolkit.linking.records import Kind, Trait
from kgtoolkit.linking.words import short

_PREDICATE = 5  # words after "is a"


def _first(kinds: Array) -> Array:
    """Each row's first that is not 0."""
    return kinds[np.arange(len(kinds)), (kinds > 0).argmax(axis=1)]


def _said(evidence: Evidence) -> Array:
    """For each span, the kinds in "the city of X", "the city X", "the X river" or "X is a small city"."""
    reading, first, last = evidence.reading, evidence.spans.start, evidence.spans.end
    nouns = evidence.index.language.kinds(short(reading.words.hashes)) * ~reading.capital
    leading = before(nouns | before(nouns) * reading.has(Role.CONNECTOR)) * reading.spaced
    is_a = reading.has(Role.ARTICLE | Role.INDEFINITE) & before(reading.stop) & reading.spaced
    places = (last[:, None] + np.arange(2, 2 + _PREDICATE)).clip(max=len(nouns) - 1)
    unbroken = (~reading.stop[places] & (reading.sentences[places] == reading.sentences[first, None])).cumprod(axis=1)
    predicate = _first(nouns[places] * unbroken) * (reading.opening[first] & after(after(is_a))[last - 1])
    return _first(np.column_stack([leading[first], predicate, after(nouns * reading.spaced)[last - 1]]))


def _other_year(evidence: Evidence) -> Array:
    """Whether a year stands near the name of a work, and none that does is the work's."""
    reading, words = evidence.reading, evidence.reading.words
    works = np.flatnonzero(evidence.options.has(Trait.WORK))
    low, high = words.bounds[evidence.texts[works]], words.bounds[evidence.texts[works] + 1]
    rows, places = expand(np.maximum(evidence.first[works] - 3, low), np.minimum(evidence.last[works] + 1, high))
    own = short(words.hashes[places]) == evidence.options.entities["words"][works[rows], 0]
    years, owned = (np.bincount(works[rows], each, len(evidence.of)) for each in (reading.year[places], own))
    return (years > 0) & (owned == 0)


def of_kind(evidence: Evidence) -> Features:
    """Whether the entity is of the kind that the text says, and of its year."""
    entities, kinds = evidence.options.entities, evidence.index.language.kinds
    own = _first(kinds(entities["words"][:, :4])) | kinds(evidence.type_heads)
    labelled = kinds(entities["head"]) * (entities["label"][:, 1] > 0)
    own = np.where(evidence.person, 0, np.where(own > 0, own, labelled))
    said = _said(evidence)[evidence.of] * ~evidence.demonym
    features = {
        "kind_agrees": own & said > 0,
        "kind_differs": (own & said == 0) & (said > 0) & ((own > 0) | evidence.person),
        "kind_unseen": (own == 0) & (said > 0) & ~evidence.person,
    }
    senses = evidence.senses
    features |= {f"{name}_in_text": np.bincount(senses, values)[senses] > 0 for name, values in features.items()}
    return features | {
        "kind_dropped": (labelled > 0) & (evidence.kind != Kind.LABEL) & (labelled & said == 0),
        "other_year": _other_year(evidence),
    }


def of_label(evidence: Evidence) -> Features:
    """Which ends of the entity's label the name has, and whether the text has all of its words."""
    words, label = evidence.reading.words, evidence.options.entities["label"]
    codes, elided = short(words.hashes), evidence.kind == Kind.ELIDED
    starts, ends = codes[evidence.first] == label[:, 0], (codes[evidence.last - 1, None] == label).any(axis=1)
    found = find(np.sort(pair(words.owners, codes)), pair(evidence.texts[:, None], label))
    absent = ((label > 0) & (found < 0)).any(axis=1)
    return {
        "starts_as_label": starts,
        "ends_as_label": ends,
        "elided_start": elided & ~starts,
        "elided_end": elided & ~ends,
        "label_absent": absent,
        "label_absent_for_piece": absent & (evidence.fragment | np.isin(evidence.kind, (Kind.CLIPPED, Kind.TAUGHT))),
    }
