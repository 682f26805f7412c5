"""Counts what each name has meant. A text is fitted on with the counts of all the others, as a new one would be."""

from collections.abc import Sequence

import numpy as np
from fit_linker_examples import Examples
from fit_linker_words import LEAST_USES

from kgtoolkit.linking.arrays import Array, Table, pair
from kgtoolkit.linking.usage import is_telling, of_usage, usage_codes

MOST = 255


def own_counts(part: Examples) -> tuple[Table, Array]:
    """A row for each text and code; and the row of each option's codes."""
    codes = usage_codes(part.ranking.evidence)
    _, firsts, rows = np.unique(pair(part.ranking.evidence.texts, codes), return_index=True, return_inverse=True)
    sure = part.counted & (part.weights > 0) & ~(part.right & part.unknown) & (codes > 0)
    meant, met = (np.bincount(rows.ravel(), each.ravel()) > 0 for each in (sure & part.right, sure))
    counts = np.column_stack([meant, met & ~meant]).astype(np.float32)
    return Table(codes.ravel()[firsts], counts), counts[rows]


def count_usage(found: Sequence[Examples]) -> Table:
    """Also sets the examples' features of usage, and drops those examples that the list of common names gives away."""
    tables, owns = zip(*map(own_counts, found), strict=True)
    total = Table.total(tables)
    for part, own in zip(found, owns, strict=True):
        others = total[usage_codes(part.ranking.evidence)] - own
        part.ranking.features |= of_usage(others.clip(0, MOST) * (not part.repeated))
        # A common name that this very text put on the list is always right here, as it would not be in a new one.
        evidence, features = part.ranking.evidence, part.ranking.features
        given_away = part.right & features["taught"] & (features["linked_so"] == 0) & (others[0, :, 0] < LEAST_USES)
        part.weights[np.isin(evidence.of, evidence.of[given_away])] = 0
    kept = is_telling(total.rows)
    return Table(total.codes[kept], total.rows[kept].clip(0, MOST).astype(np.uint8))
