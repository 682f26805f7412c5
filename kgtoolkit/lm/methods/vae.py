"""`vae`: how badly a variational auto-encoder of normal text rebuilds a document's words."""

from typing import TYPE_CHECKING, Annotated

import numpy as np
from msgspec import Meta

from kgtoolkit.lm.bags.baseline import BagOptions, Error, Weights, bag_method
from kgtoolkit.lm.bags.words import Bag
from kgtoolkit.lm.detector import TrainSettings

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Options(BagOptions, frozen=True):
    hidden: Annotated[int, Meta(ge=1, le=4096)] = 128
    latent: Annotated[int, Meta(ge=1, le=4096)] = 32
    beta: Annotated[float, Meta(ge=0)] = 0.1


def fit_weights(matrix: "csr_array", options: Options, settings: TrainSettings) -> Weights:
    from kgtoolkit.lm.bags.autoencoder import fit_autoencoder

    return fit_autoencoder(matrix, options.hidden, options.latent, options.beta, settings)


def cross_entropy(weights: Weights) -> Error:
    """The weighted mean of -log p(word), decoded from the code's mean. With no known word, that of the rarest."""
    inner = np.ascontiguousarray(weights["inner.weight"].T)

    def error(bag: Bag) -> float:
        hidden = np.tanh(bag.weights.astype(np.float32) @ inner[bag.columns] + weights["inner.bias"])
        code = weights["mean.weight"] @ hidden + weights["mean.bias"]
        logits = weights["decoder.weight"] @ code + weights["decoder.bias"]
        surprise = np.log(np.exp(logits - logits.max()).sum()) + logits.max() - logits
        return float(np.average(surprise[bag.columns], weights=bag.weights) if len(bag.columns) else surprise.max())

    return error


VAE = bag_method(Options(), fit_weights, cross_entropy)
