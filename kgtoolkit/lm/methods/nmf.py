"""`nmf`: what is left of a document once it is rebuilt from the topics of normal text."""

import warnings
from typing import Annotated

import numpy as np
from msgspec import Meta
from scipy.optimize import nnls
from scipy.sparse import csr_array

from kgtoolkit.lm.bags.baseline import BagOptions, Error, Weights, bag_method
from kgtoolkit.lm.bags.words import Bag
from kgtoolkit.lm.detector import TrainSettings


class Options(BagOptions, frozen=True):
    topics: Annotated[int, Meta(ge=1, le=1024)] = 64


def fit_topics(matrix: csr_array, options: Options, settings: TrainSettings) -> Weights:
    from sklearn.decomposition import NMF
    from sklearn.exceptions import ConvergenceWarning

    rounds = max(round(settings.epochs or 50), 1)
    model = NMF(min(options.topics, *matrix.shape), init="nndsvda", max_iter=rounds, random_state=settings.seed % 2**32)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return {"topics": model.fit(matrix).components_}


def residual(weights: Weights) -> Error:
    """min over w ≥ 0 of ‖x − wH‖², solved among the topics alone: with HHᵀ = LLᵀ it is ‖Lᵀw − L⁻¹Hx‖² + a constant."""
    topics = weights["topics"].astype(np.float64)
    lower = np.linalg.cholesky(topics @ topics.T + 1e-9 * np.eye(len(topics)))
    projection = np.ascontiguousarray(np.linalg.solve(lower, topics).T)  # (words, topics)

    def error(bag: Bag) -> float:
        target = bag.weights @ projection[bag.columns]
        return float(1 - target @ target + nnls(lower.T, target, maxiter=30 * len(target))[1] ** 2)

    return error


NMF = bag_method(Options(), fit_topics, residual)
