"""A variational auto-encoder of bags of words: a Gaussian code, decoded into a distribution over the lexicon."""

import math
import random

import torch
from scipy.sparse import csr_array
from torch import Tensor, nn

from kgtoolkit.lm.bags.baseline import Weights
from kgtoolkit.lm.detector import TrainSettings
from kgtoolkit.lm.training import Schedule, fit

_BATCH = 128
_EPOCHS = 8
_LEAST_STEPS = 300


class Autoencoder(nn.Module):
    def __init__(self, words: int, hidden: int, latent: int, beta: float) -> None:
        super().__init__()
        self.inner = nn.Linear(words, hidden)
        self.mean, self.log_variance = nn.Linear(hidden, latent), nn.Linear(hidden, latent)
        self.decoder = nn.Linear(latent, words)
        self.beta = beta

    def forward(self, bags: Tensor) -> Tensor:
        """The negative evidence lower bound, with the KL term weighted by β."""
        inner = torch.tanh(self.inner(bags))
        mean, log_variance = self.mean(inner).float(), self.log_variance(inner).float()
        code = mean + torch.randn_like(mean) * (log_variance / 2).exp()
        error = -(bags * self.decoder(code).float().log_softmax(-1)).sum(-1)
        divergence = (mean.square() + log_variance.exp() - 1 - log_variance).sum(-1) / 2
        return (error + self.beta * divergence).mean()


def fit_autoencoder(matrix: csr_array, hidden: int, latent: int, beta: float, settings: TrainSettings) -> Weights:
    torch.manual_seed(settings.seed)
    rng, (documents, words) = random.Random(settings.seed), matrix.shape
    epochs = settings.epochs or max(_EPOCHS, _LEAST_STEPS * min(_BATCH, documents) / documents)
    order = [row for _ in range(math.ceil(epochs)) for row in rng.sample(range(documents), documents)]
    size = min(_BATCH, documents)
    plan = [order[start : start + size] for start in range(0, math.ceil(epochs * documents), size)]
    model = Autoencoder(words, hidden, latent, beta)
    model.decoder.bias.data = torch.from_numpy(matrix.sum(axis=0)).log()  # starts as the corpus's word frequencies
    fit(model, plan, lambda rows: torch.from_numpy(matrix[rows].toarray()), Schedule(0.0, 1e-2))
    return {name: tensor.numpy() for name, tensor in model.state_dict().items()}
