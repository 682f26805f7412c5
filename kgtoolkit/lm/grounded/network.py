"""The reader: one pass of an encoder gives a section's topic, the relation that each pair of mentions is claimed to
be in, and how out of place each name looks."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import PreTrainedModel

from kgtoolkit.lm.grounded.inputs import Inputs
from kgtoolkit.lm.grounded.pairs import LAYOUTS
from kgtoolkit.lm.grounded.sections import KINDS

WIDTH = 128
PAIR_WIDTH = 256
LEAD_TOKENS = 24
OPENING_TOKENS = 12


class Outputs(NamedTuple):
    topic: Tensor  # (sections, views, hidden): the mean of all tokens, then views of the section's start
    relations: Tensor  # (pairs, relations): logits
    negated: Tensor  # (pairs,): logits
    swapped: Tensor  # (mentions,): logits


class Reader(nn.Module):
    """The first `frozen` layers stay as pretrained. Most of the topic is read there, where training cannot blur it."""

    def __init__(self, encoder: PreTrainedModel, frozen: int, relations: int, classes: int) -> None:
        super().__init__()
        self.encoder, self.frozen = encoder, frozen
        for name, parameter in encoder.named_parameters():
            layer = re.search(r"layers?\.(\d+)\.", name)
            parameter.requires_grad = bool(layer and int(layer[1]) >= frozen)
        self.token = nn.Linear(encoder.config.hidden_size, WIDTH)
        self.kind = nn.Embedding(KINDS, WIDTH)
        self.classes = nn.Embedding(classes + 1, WIDTH, padding_idx=0)
        self.layout = nn.Embedding(LAYOUTS, PAIR_WIDTH)
        for table in (self.kind, self.classes, self.layout):
            table.weight.data *= 0.1
        self.mention = nn.Sequential(nn.Linear(5 * WIDTH, PAIR_WIDTH), nn.GELU())
        self.roles = nn.Linear(PAIR_WIDTH, 2 * (PAIR_WIDTH + WIDTH))
        self.joint = nn.Linear(2 * WIDTH, PAIR_WIDTH)
        self.pair = nn.Sequential(nn.GELU(), nn.Linear(PAIR_WIDTH, PAIR_WIDTH), nn.GELU())
        self.relation = nn.Linear(PAIR_WIDTH, relations + 1)
        self.swapped = nn.Linear(PAIR_WIDTH, 1)
        nn.init.constant_(self.relation.bias, -7.0)

    def forward(self, ids: Tensor, spans: Tensor, kinds: Tensor, pairs: Tensor, mask: Tensor | None = None) -> Outputs:
        """See `Inputs`. For a padded batch, token and mention positions count through all of its sections."""
        states = self.encoder(input_ids=ids, attention_mask=mask, output_hidden_states=True).hidden_states
        plain = states[self.frozen].float()  # (sections, tokens, hidden)
        weights = torch.ones_like(plain[..., :1]) if mask is None else mask[..., None].float()
        # The first token's state is no view: it varies so little that rounding to int8 would swamp it.
        pooled = ((plain, None), (plain, LEAD_TOKENS), (plain, OPENING_TOKENS), (states[-1], OPENING_TOKENS))
        means = [(state[:, :n] * weights[:, :n]).sum(1) / weights[:, :n].sum(1) for state, n in pooled]

        tokens = self.token(states[-1]).flatten(0, 1).float()  # (all tokens, WIDTH)
        totals = F.pad(tokens.cumsum(0), (0, 0, 1, 0))

        def mean(start: Tensor, stop: Tensor) -> Tensor:
            return (totals[stop] - totals[start]) / (stop - start).clamp(min=1)[:, None]

        start, stop, sentence = spans[:, 0], spans[:, 1], spans[:, 2]
        sort = self.kind(kinds[:, 0]) + self.classes(kinds[:, 1:]).sum(1)
        around = [mean(start, stop), tokens[start - 1], tokens[stop], tokens[sentence], sort]
        mentions = self.mention(torch.cat(around, dim=1))  # (mentions, PAIR_WIDTH)

        as_subject, as_value, left, right = self.roles(mentions).split([PAIR_WIDTH, PAIR_WIDTH, WIDTH, WIDTH], dim=1)
        subject, value = pairs[:, 0], pairs[:, 1]
        earlier, later = torch.minimum(subject, value), torch.maximum(subject, value)
        between = mean(torch.maximum(stop[earlier], sentence[later]), start[later])
        joint = self.joint(torch.cat([left[subject] * right[value], between], dim=1))
        logits = self.relation(
            self.pair(as_subject[subject] + as_value[value] + joint + self.layout(pairs[:, 2:]).sum(1))
        )
        return Outputs(torch.stack(means, dim=1), logits[:, :-1], logits[:, -1], self.swapped(mentions)[:, 0])


def collate(inputs: Sequence[Inputs]) -> list[Tensor]:
    """Pads sections to one length, and returns the reader's arguments."""
    length = max(one.ids.shape[1] for one in inputs)
    ids, mask = np.zeros((2, len(inputs), length), np.int64)
    spans, pairs, mentions = [], [], 0
    for row, one in enumerate(inputs):
        ids[row, : one.ids.shape[1]], mask[row, : one.ids.shape[1]] = one.ids[0], 1
        spans.append(one.spans + row * length)
        pairs.append(one.pairs + np.array([mentions, mentions, 0, 0, 0]))
        mentions += len(one.spans)
    joined = (np.concatenate(rows) for rows in (spans, [one.kinds for one in inputs], pairs))
    return [torch.from_numpy(array) for array in (ids, *joined, mask)]
