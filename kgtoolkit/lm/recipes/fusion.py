"""ERNIE's fusion of tokens with entities, and CokeBERT's entity vectors built from a sub-graph."""

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

ENTITY_WIDTH = 128
_HEADS = 4
_HEAD_WIDTH = 32
_NEVER = -1e4  # not -inf: a passage with no entity would make NaN


class SelfAttention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.project = nn.Linear(width, 3 * _HEADS * _HEAD_WIDTH)
        self.out = nn.Linear(_HEADS * _HEAD_WIDTH, width)
        self.norm = nn.LayerNorm(width)

    def forward(self, states: Tensor, real: Tensor) -> Tensor:
        split = self.project(states).reshape(states.shape[0], -1, 3, _HEADS, _HEAD_WIDTH).permute(2, 0, 3, 1, 4)
        logits = split[0] @ split[1].transpose(2, 3) * _HEAD_WIDTH**-0.5  # on a CPU, the fused kernel trains slower
        mixed = logits.masked_fill(~real[:, None, None], _NEVER).softmax(-1) @ split[2]  # (batch, heads, places, width)
        return self.norm(states + self.out(mixed.transpose(1, 2).flatten(2)))


class InformationFusion(nn.Module):
    """h = σ(W̃t·w̃ + W̃e·ẽ + b̃), w = σ(Wt·h + bt), e = σ(We·h + be). A token with no entity drops W̃e·ẽ."""

    def __init__(self, token_width: int, entity_width: int) -> None:
        super().__init__()
        self.token_in = nn.Linear(token_width, token_width)
        self.entity_in = nn.Linear(entity_width, token_width, bias=False)
        self.token_out = nn.Linear(token_width, token_width)
        self.entity_out = nn.Linear(token_width, entity_width)

    def forward(self, tokens: Tensor, entities: Tensor, alignment: Tensor) -> tuple[Tensor, Tensor]:
        """`alignment` is (batch, mentions, tokens), with a 1 at each aligned mention's first token."""
        inner = gelu(self.token_in(tokens) + alignment.transpose(1, 2) @ self.entity_in(entities))
        return gelu(self.token_out(inner)), gelu(self.entity_out(alignment @ inner))


class FusionLayer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.token_attention, self.entity_attention = SelfAttention(width), SelfAttention(ENTITY_WIDTH)
        self.fusion = InformationFusion(width, ENTITY_WIDTH)
        self.token_norm, self.entity_norm = nn.LayerNorm(width), nn.LayerNorm(ENTITY_WIDTH)

    def forward(self, tokens: Tensor, real: Tensor, entities: Tensor, alignment: Tensor) -> tuple[Tensor, Tensor]:
        tokens = self.token_attention(tokens, real)
        entities = self.entity_attention(entities, alignment.sum(-1) > 0)
        token_change, entity_change = self.fusion(tokens, entities, alignment)
        return self.token_norm(tokens + token_change), self.entity_norm(entities + entity_change)


class SubgraphHop(nn.Module):
    """One layer of CokeBERT's S-GNN: e = Σ softmax(k·q)·W[n ± r; n′], with q = tanh(Ŵ·text + b̂), k = W̃(±r) + b̃.

    n is a neighbour's frozen vector, and n′ what the layer below made of it.
    """

    def __init__(self, text_width: int, entity_width: int, relation_width: int, key_width: int = 32) -> None:
        super().__init__()
        self.query = nn.Linear(text_width, key_width)
        self.key = nn.Linear(relation_width, key_width)
        self.message = nn.Linear(2 * entity_width, entity_width, bias=False)
        same = relation_width == entity_width
        self.translation = nn.Identity() if same else nn.Linear(relation_width, entity_width, bias=False)

    def forward(self, text: Tensor, neighbours: Tensor, below: Tensor, relations: Tensor, real: Tensor) -> Tensor:
        """`text` is (batch, width); the rest are (batch, entities, neighbours, ...), the relations already signed."""
        query = torch.tanh(self.query(text))[:, None, None]
        weights = ((self.key(relations) * query).sum(-1) + (~real) * _NEVER).softmax(-1)[:, :, None]
        # W is linear, so it is applied once to the weighted sum and not to each neighbour.
        moved = weights @ neighbours + self.translation(weights @ relations)
        return self.message(torch.cat([moved, weights @ below], -1).squeeze(2))


class SubgraphEncoder(nn.Module):
    def __init__(self, text_width: int, entity_width: int, relation_width: int) -> None:
        super().__init__()
        self.outer = SubgraphHop(text_width, entity_width, relation_width)
        self.inner = SubgraphHop(text_width, entity_width, relation_width)

    def forward(self, text: Tensor, near: tuple[Tensor, Tensor, Tensor], far: tuple[Tensor, Tensor, Tensor]) -> Tensor:
        """Each hop is (vectors, signed relations, real); `far` has one more axis, for the neighbours' neighbours."""
        vectors, relations, real = (part.flatten(1, 2) for part in far)
        below = self.outer(text, vectors, vectors, relations, real).reshape(near[0].shape)
        return self.inner(text, near[0], below, near[1], near[2])
