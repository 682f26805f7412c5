import math

import numpy as np
import pytest
import torch

from kgtoolkit.lm.bags.autoencoder import Autoencoder
from kgtoolkit.lm.bags.words import Bag, Lexicon
from kgtoolkit.lm.methods.nmf import residual
from kgtoolkit.lm.methods.vae import cross_entropy


def test_unknown_words_count_in_a_bags_length():
    bag = Lexicon.fit(["red fish", "red"], 10).bag("RED red squid")
    red, squid = 1 + math.log(2), 1 + math.log(3 / 2)
    assert (bag.columns.tolist(), bag.weights.tolist()) == ([0], pytest.approx([red / math.hypot(red, squid)]))


def test_nmf_rebuilds_a_document_from_topics_without_subtracting_any():
    error = residual({"topics": np.array([[1, 1, 0], [0, 1, 0]], np.float32)})
    assert error(Bag(np.array([0, 1]), np.array([0.6, 0.8]))) == pytest.approx(0, abs=1e-6)
    # (1, 0, 0) is the first topic less the second; half of the first is the best that is allowed.
    assert error(Bag(np.array([0]), np.array([1.0]))) == pytest.approx(0.5)
    assert error(Bag(np.array([2]), np.array([1.0]))) == pytest.approx(1)


def test_the_autoencoders_loss_and_score_match_a_worked_case():
    model = Autoencoder(words=2, hidden=1, latent=1, beta=0.5)
    for parameter in model.parameters():
        parameter.data.zero_()
    model.mean.bias.data += 2
    model.decoder.bias.data = torch.tensor([1.0, 3.0]).log()
    error = -(0.6 * math.log(1 / 4) + 0.8 * math.log(3 / 4))
    assert model(torch.tensor([[0.6, 0.8]])).item() == pytest.approx(error + 0.5 * 2**2 / 2)
    score = cross_entropy({name: tensor.numpy() for name, tensor in model.state_dict().items()})
    assert score(Bag(np.array([0, 1]), np.array([0.6, 0.8]))) == pytest.approx(error / 1.4)
