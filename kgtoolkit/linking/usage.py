"""How often a name meant each of Wikidata's items in the text that the linker was fitted on, and how often not."""

import numpy as np

from kgtoolkit.linking.arrays import Array
from kgtoolkit.linking.features import Evidence, Features
from kgtoolkit.linking.words import chain_hashes, short

_SPREAD = np.uint64(0x9E3779B97F4A7C15)


def usage_codes(evidence: Evidence) -> Array:
    """(2, options): a code of each option's item with its name, and one of the item by any name; 0 if it is no item."""
    items = evidence.options.entities["item"] * _SPREAD
    return short(np.stack([chain_hashes(evidence.hashes[evidence.of], items), items])) * (items > 0)


def is_telling(counts: Array) -> Array:
    """`counts` are (..., 2): the texts in which the item was meant, and those in which it was only a candidate."""
    return (counts[..., 0] > 0) | (counts[..., 1] > 1)


def of_usage(counts: Array) -> Features:
    """`counts` has a row for each of `usage_codes`."""
    features = {}
    for scope, (meant, passed_over) in zip(("name", "item"), (c.T * is_telling(c) for c in counts), strict=True):
        features[f"{scope}_meant"], features[f"{scope}_passed_over"] = np.log1p(meant), np.log1p(passed_over)
        features[f"{scope}_odds"] = np.log((meant + 0.5) / (passed_over + 0.5))
    return features
