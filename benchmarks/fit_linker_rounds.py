"""Fits the ranker's two rounds. Several networks are fitted side by side, each by its own loss; their mean is used."""

import json
from collections.abc import Sequence

import fit_linker_teacher as teacher
import linking_data
import numpy as np
import torch
from fit_linker_context import STATE, Descent, Torch, compact, forgetful, in_bfloat16, joined, layer
from fit_linker_examples import Examples
from fit_linker_usage import count_usage

from kgtoolkit.kg.arrays import borders, expand
from kgtoolkit.linking import context, ranker
from kgtoolkit.linking.arrays import Array, largest
from kgtoolkit.linking.vectors import MEANING

PRIOR = json.loads((linking_data.HERE / "fit_linker_prior.json").read_text())
"""Weights set by reasoning; the rest are 0. The fit is drawn towards them, and they stand where the data is silent."""
PULLS = (150.0, 2.0)  # for small graphs, and for large ones
SHAPES, EPOCHS = ((2, 32), (4, 48)), (4, 12)  # each round's members and their hidden units
STEP, RUN = 256, 8  # spans in a step, and neighbours among them, which share words
AXES, DROPOUT, FORGOTTEN, UNREAD = 160, 0.3, 0.3, 0.06
# Rates and decays.
MATRICES, PLAIN, PAIRING, STATES, LINEAR = (0.004, 0.3), (0.01, 0.2), (0.004, 0.5), (0.0002, 0.0), (0.01, 0.0)

Tensors = dict[str, torch.Tensor]


class Options:
    """The labelled options of all examples, end to end."""

    def __init__(self, found: Sequence[Examples]) -> None:
        self.found, self.names = found, sorted(found[0].ranking.features)
        features = [self.column(lambda part, name=name: part.ranking.features[name]) for name in self.names]
        self.features = torch.from_numpy(np.array(features, np.float32)).T.contiguous()
        self.right, self.weights = self.column(lambda part: part.right), self.column(lambda part: part.weights)
        self.unknown = self.column(lambda part: part.unknown)
        self.trust = torch.from_numpy(self.column(lambda part: part.ranking.trust))
        self.cuts = np.flatnonzero(np.append(self.column(lambda part: borders(part.ranking.evidence.of)), True))

    def column(self, values) -> Array:
        return np.concatenate([values(part)[part.weights > 0] for part in self.found])

    def positions(self, values, tables: Sequence[Array]) -> Array:
        """Each part's rows of its table, as rows of all the tables."""
        offsets = dict(zip(map(id, self.found), np.cumsum([0, *map(len, tables)]), strict=False))
        return self.column(lambda part: values(part.ranking) + offsets[id(part)])


class Listener:
    """The context network while it is fitted."""

    def __init__(self, options: Options, start: Tensors, hidden: int) -> None:
        rankings = [part.ranking for part in options.found]
        self.vectors = rankings[0].evidence.index.language.vectors
        texts = [compact(ranking.text) for ranking in rankings]
        words = [text.vectors for text in texts]
        self.text, self.read = joined(texts), options.column(lambda part: part.ranking.read)
        self.first = options.positions(lambda ranking: ranking.evidence.first, words)
        self.last = options.positions(lambda ranking: ranking.evidence.last, words)
        topics = [ranking.meanings.topics for ranking in rankings]
        portraits = [ranking.meanings.portraits for ranking in rankings]
        self.topics, self.span_of = np.vstack(topics), options.positions(lambda ranking: ranking.evidence.of, topics)
        self.portraits = np.vstack(portraits, dtype=np.float16)
        self.portrait_of = options.positions(lambda ranking: ranking.meanings.portrait_of, portraits)

        project = teacher.principal(8 * self.portraits[::5], AXES)
        width = self.portraits.shape[1]
        self.axes = torch.from_numpy(project(np.eye(width)) - project(np.zeros(width))).float()
        self.states = {name: tensor.clone() for name, tensor in start.items()}
        pairing = layer("mention", 3 * STATE + MEANING, context.MATCHED + hidden)
        pairing |= layer("entity", AXES, context.MATCHED + hidden)
        pairing["matches"] = layer("matches", context.MATCHED, hidden)["matches"]
        self.pairing = pairing
        self.gains = torch.tensor([1.0] * context.MATCHED + [0.3] * hidden)

    def weights(self) -> Tensors:
        scaled = {name: tensor * (0.5 if name == "matches" else self.gains) for name, tensor in self.pairing.items()}
        return self.states | scaled | {"axes": self.axes}

    def heard(self, owners: Array, rows: Array) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        spans = rows[borders(owners)]
        text, words = self.text.around(self.first[spans], self.last[spans])
        keys, entities = np.unique(self.portrait_of[rows], return_inverse=True)
        topics = self.topics[self.span_of[spans]]
        pairs = context.Pairs(forgetful(text, FORGOTTEN), words, topics, self.portraits[keys], owners, entities)
        fit, hidden = context.suitability(in_bfloat16(self.weights()), self.vectors, pairs, Torch(DROPOUT))
        read = torch.from_numpy(self.read[rows] & (np.random.rand(len(spans)) > UNREAD)[owners])
        fit = fit.float() * read
        behind = largest(owners, plain := fit.detach().numpy()) - plain
        return fit, torch.from_numpy(behind), hidden * read[:, None]


def fit_round(found: Sequence[Examples], number: int, start: Tensors | None = None) -> dict[str, Array]:
    """`start` is the context network, if this round has one."""
    torch.manual_seed(0)
    np.random.seed(0)
    options, (members, units) = Options(found), SHAPES[number]
    centres, scales = options.features.mean(0), options.features.std(0).clamp(min=0.4)
    prior = torch.tensor([PRIOR.get(name, 0.0) for name in options.names])[:, None]
    linear, behind = prior.repeat(1, 2), torch.tensor([0.5])
    hidden, bias = layer("", len(prior), members * units).values()
    outputs = torch.empty(members, units).uniform_(-1, 1) / (members * units) ** 0.5
    listener = Listener(options, start, members * units) if start else None
    count = len(options.cuts) - 1
    orders = (np.random.permutation(count // RUN)[:, None] * RUN + np.arange(RUN) for _ in range(EPOCHS[number]))
    steps = [spans for order in orders for spans in np.array_split(order.ravel(), count // STEP)]
    matrices, others = [hidden], [([bias, outputs], *PLAIN), ([linear, behind], *LINEAR)]
    if listener:
        matrices += [tensor for tensor in listener.pairing.values() if tensor.ndim == 2]
        others.append(([tensor for tensor in listener.pairing.values() if tensor.ndim < 2], *PAIRING))
        others.append((listener.states.values(), *STATES))
    descent = Descent((matrices, *MATRICES), others, len(steps))

    def weights() -> Tensors:
        matrix = hidden / scales[:, None]
        biases = torch.cat([torch.zeros(2), bias - centres @ matrix])
        return {
            "features": torch.hstack([linear, matrix]),
            "features_bias": biases,
            "outputs": outputs,
            "behind": behind,
        }

    for spans in steps:
        starts = options.cuts[spans]
        owners, rows = expand(starts, options.cuts[spans + 1])
        heard = listener.heard(owners, rows) if listener else (0, 0, 0)
        with torch.autocast("cpu", torch.bfloat16):
            scores = ranker.scores(weights(), options.features[rows], options.trust[rows], heard, Torch())
        odds, truth = scores.clamp(max=40).exp(), torch.from_numpy(options.right[rows, None])
        both = torch.stack([odds * truth, odds])  # (2, options, members)
        true, total = torch.zeros(2, len(spans), members).index_add(1, torch.from_numpy(owners), both)
        unknown = torch.from_numpy(options.unknown[starts, None])
        likelihood = ((true + unknown) / (total + 1) + 0.003).log().mean(1)  # some labels are wrong
        loss = -torch.from_numpy(options.weights[starts]).float() @ likelihood / STEP
        (loss + (linear - prior).square().sum(0) @ torch.tensor(PULLS) / count).backward()
        descent.step()
    print(f"{count:,} mentions, {len(options.right):,} options, {len(options.names)} features")
    fitted = weights() | (listener.weights() if listener else {})
    whole = {name: (tensor.detach() * context.WEIGHT_GRID).round().short().numpy() for name, tensor in fitted.items()}
    return whole | {"names": np.array(options.names)}


def fit(found: Sequence[Examples], start: Tensors) -> None:
    usage = count_usage(found).arrays("usage")
    first = fit_round(found, 0)
    for part in found:
        part.ranking.consider(part.ranking.guess(ranker.unpacked(first)))
    rounds = enumerate([first, fit_round(found, 1, start)])
    weights = {f"{number}-{name}": array for number, each in rounds for name, array in each.items()}
    np.savez_compressed(ranker.WEIGHTS, **weights, **usage)
    ranker.default_rounds.cache_clear()
    ranker.default_usage.cache_clear()
