"""How far a document lies from the normal ones: the Mahalanobis distance of the encoder's pooled states."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kgtoolkit.lm.grounded.inputs import Floats

SHRINKAGE = 0.05


class Topic(NamedTuple):
    centres: Floats  # (views, hidden)
    whiteners: Floats  # (views, hidden, hidden)

    @classmethod
    def fit(cls, documents: Floats) -> "Topic":
        """From (documents, views, hidden), as `pool` gives them."""
        centres = documents.mean(0)
        centred = (documents - centres).transpose(1, 0, 2).astype(np.float64)
        variances, axes = np.linalg.eigh(centred.transpose(0, 2, 1) @ centred / len(documents))
        # With fewer documents than dimensions, most directions only seem to have no variance.
        floor = (SHRINKAGE + documents.shape[2] / len(documents)) * variances.mean(1, keepdims=True) + 1e-9
        return cls(centres, np.ascontiguousarray(axes / np.sqrt(variances + floor)[:, None], np.float32))

    def distance(self, document: Floats) -> float:
        views = len(self.centres)
        whitened = (document[:views] - self.centres)[:, None] @ self.whiteners
        return float(np.log(np.square(whitened).sum((1, 2)) + 1e-9).mean())


def pool(sections: Sequence[Floats], lengths: Sequence[int]) -> Floats:
    """A document's views as unit vectors: the mean of its whole text, then its first section's other views."""
    views = sections[0].copy()
    views[0] = sum(section[0] * max(length, 1) for section, length in zip(sections, lengths, strict=True))
    return views / (np.linalg.norm(views, axis=1, keepdims=True) + 1e-9)
