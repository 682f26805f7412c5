"""Fits the linker's default weights and English word tables, and writes them into the package.

python benchmarks/fit_linker.py DATA
python benchmarks/fit_linker.py DATA ranker  # the weights alone, after one whole run
"""

import json
import sys
from collections.abc import Sequence
from pathlib import Path

import fit_linker_context as context
import linking_data
import numpy as np
import torch
from fit_linker_examples import Examples, gather

from kgtoolkit.linking import ranker
from kgtoolkit.linking.arrays import borders, expand
from kgtoolkit.linking.language import RESOURCES

PRIOR = json.loads((linking_data.HERE / "fit_linker_prior.json").read_text())
"""Weights set by reasoning; the rest are 0. The fit is drawn towards them, and they stand where the data is silent."""
ROUNDS, MEMBERS, HIDDEN, EPOCHS, STEP = 2, 4, 32, 12, 256
PULLS, DECAY = (25.0, 2.0), 0.4


def fit_round(found: Sequence[Examples]) -> ranker.Round:
    """Several networks are fitted side by side, each by its own loss. Their mean is one wider network."""
    torch.manual_seed(0)
    names = sorted(found[0].ranking.features)

    def column(values) -> torch.Tensor:
        return torch.from_numpy(np.concatenate([values(part)[part.weights > 0] for part in found], dtype=np.float32))

    features = torch.stack([column(lambda part, name=name: part.ranking.features[name]) for name in names], dim=1)
    right, weights = column(lambda part: part.right), column(lambda part: part.weights)
    trust = column(lambda part: part.ranking.trust)
    cuts = np.append(np.flatnonzero(column(lambda part: borders(part.ranking.evidence.of))), len(right))
    centres, scales = features.mean(0), features.std(0).clamp(min=0.4)
    prior = torch.tensor([PRIOR.get(name, 0.0) for name in names])
    linear = torch.stack([prior, prior]).requires_grad_()  # for small graphs, and for large ones
    hidden, outputs = torch.nn.Linear(len(names), MEMBERS * HIDDEN), torch.nn.Linear(MEMBERS * HIDDEN, 1, bias=False)
    groups = [{"params": [linear], "weight_decay": 0}, {"params": [*hidden.parameters(), outputs.weight]}]
    optimiser = torch.optim.AdamW(groups, 0.01, weight_decay=DECAY, fused=True)
    count = len(cuts) - 1
    steps = [spans for _ in range(EPOCHS) for spans in torch.randperm(count).split(STEP)]
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.01, len(steps))
    for spans in steps:
        starts = cuts[spans.numpy()]
        owners, rows = map(torch.from_numpy, expand(starts, cuts[spans.numpy() + 1]))
        inputs, truth = features[rows], right[rows]
        units = hidden((inputs - centres) / scales).relu()
        small, large = linear @ inputs.T
        large = large + (units * outputs.weight).view(len(rows), MEMBERS, -1).sum(2).T  # (members, options)
        odds = torch.lerp(small.expand_as(large), large, trust[rows]).clamp(max=40).exp()
        true, total = torch.zeros(2, MEMBERS, len(spans)).index_add(2, owners, torch.stack([odds * truth, odds]))
        likelihood = (true + (torch.bincount(owners, truth) == 0)) / (total + 1)
        loss = -weights[starts] @ (likelihood + 0.003).log().mean(0) / STEP  # some labels are wrong
        optimiser.zero_grad()
        (loss + torch.tensor(PULLS) @ (linear - prior).square().sum(1) / count).backward()
        optimiser.step()
        schedule.step()
    print(f"{count:,} mentions, {len(right):,} options, {len(names)} features")
    with torch.no_grad():
        matrix = hidden.weight / scales
        arrays = torch.vstack([linear, matrix]), hidden.bias - matrix @ centres, outputs.weight[0] / MEMBERS
        return ranker.Round(np.array(names), *(array.detach().numpy() for array in arrays))


def fit_ranker(found: Sequence[Examples]) -> None:
    rounds = [fit_round(found)]
    while len(rounds) < ROUNDS:
        for part in found:
            part.ranking.consider(part.ranking.guess(rounds[-1]))
        rounds.append(fit_round(found))
    fields = ranker.Round.__struct_fields__
    np.savez(ranker.WEIGHTS, **{f"{f}-{n}": getattr(each, f) for n, each in enumerate(rounds) for f in fields})
    ranker.default_rounds.cache_clear()


def main(data: Path, ranker_only: bool) -> None:
    linker = linking_data.wikifacts(data).linker
    unseen = {item.document.id for item in linking_data.real(data, held_out=True)}
    abstracts, articles = (
        [document for document in documents if document.id not in unseen]
        for documents in (linking_data.texts(data / "wikifacts/train.jsonl.gz"), linking_data.articles(data))
    )
    own = [item.document for item in linking_data.written(held_out=False)]
    prose = abstracts + [paragraph for article in articles for paragraph in linking_data.paragraphs(article)]
    # The ranker must weigh the vectors on text that they were not fitted to.
    for_ranker = linking_data.WORK / "linking-vectors-of-abstracts.npz"
    if not ranker_only:
        vocabulary = context.word_vectors(linker, prose + own)
        tables = context.case_counts(prose).arrays("cases") | context.meanings(linker, prose).arrays("meanings")
        np.savez(for_ranker, **tables, **context.fit(linker, abstracts, vocabulary))
    linker.refresh()[0].language.fitted = dict(np.load(for_ranker))
    fit_ranker(gather(linker, data, abstracts, articles))
    if not ranker_only:
        np.savez(RESOURCES / "en.npz", **tables, **context.fit(linker, prose + 3 * own, vocabulary))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] == ["ranker"])
