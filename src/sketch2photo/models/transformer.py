"""MaskGIT's class-conditional transformer (Chang et al. 2022), following the official JAX code."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, cast

import torch
import torch.nn.functional as F
from torch import Tensor, nn


@dataclass(frozen=True)
class TransformerConfig:
    grid: int = 16  # tokens a side: 16 at 256 px, 32 at 512 px
    codes: int = 1024
    classes: int = 1000
    width: int = 768
    hidden: int = 3072
    heads: int = 16
    depth: int = 24

    @property
    def mask_token(self) -> int:
        """The vocabulary holds the codes, then the classes, then the mask."""
        return self.codes + self.classes


class Attention(NamedTuple):
    """One layer's attention, kept as its factors [B, heads, N, d]: N / 96 times smaller than the maps."""

    queries: Tensor
    keys: Tensor

    def logits(self) -> Tensor:
        return (self.queries * self.queries.shape[-1] ** -0.5) @ self.keys.mT

    def maps(self) -> Tensor:
        """[B, heads, query, key]; each row sums to 1."""
        return self.logits().softmax(-1)


def _norm(width: int) -> nn.LayerNorm:
    return nn.LayerNorm(width, eps=1e-12)


def _attend(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    if q.is_cpu and q.dtype == torch.bfloat16:  # here the fused kernel takes twice as long as two matmuls
        rows = zip(q, k, v, strict=True)  # one at a time, so that the maps stay small
        return torch.stack([Attention(queries, keys).maps() @ values for queries, keys, values in rows])
    return F.scaled_dot_product_attention(q, k, v)


class Block(nn.Module):
    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        width, self.heads = config.width, config.heads
        self.qkv, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.mlp = nn.Sequential(nn.Linear(width, config.hidden), nn.GELU("tanh"), nn.Linear(config.hidden, width))
        self.attention_norm, self.mlp_norm = _norm(width), _norm(width)

    def project(self, x: Tensor) -> tuple[Tensor, ...]:
        """Queries, keys and values, each [B, heads, N, d]."""
        return self.qkv(x).unflatten(-1, (3, self.heads, -1)).transpose(1, 3).unbind(2)

    def forward(self, x: Tensor, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        x = self.attention_norm(x + self.out(_attend(q, k, v).transpose(1, 2).flatten(2)))
        return self.mlp_norm(x + self.mlp(x))


class Transformer(nn.Module):
    """Tokens [B, N] are a class token and then the grid, row by row."""

    RENAMES: ClassVar = {
        "tok_emb.weight": "token_embedding",
        "pos_emb": "position_embedding",
        "emb_ln": "embedding_norm",
        "MultiHeadAttention.in_proj_": "qkv.",
        "MultiHeadAttention.out_proj": "out",
        "AttentionLN": "attention_norm",
        "MlpLN": "mlp_norm",
        "MLP": "mlp",
        "Token_Prediction": "head",
    }

    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        self.config, width = config, config.width
        self.token_embedding = nn.Parameter(torch.empty(config.mask_token + 1, width))
        self.position_embedding = nn.Parameter(torch.empty(1 + config.grid**2, width))
        self.embedding_norm = _norm(width)
        self.blocks = cast(Sequence[Block], nn.ModuleList(Block(config) for _ in range(config.depth)))
        self.head = nn.Sequential(nn.Linear(width, width), nn.GELU("tanh"), _norm(width))
        self.bias = nn.Parameter(torch.empty(config.mask_token + 1))

    def forward(self, tokens: Tensor, vocabulary: int | None = None) -> Tensor:
        """Float32 logits [B, N, V] over the first `vocabulary` ids, or over all."""
        x = self._embed(tokens)
        for block in self.blocks:
            x = block(x, *block.project(x))
        # In float32 throughout, since guidance magnifies the rounding in a difference of logits.
        return F.linear(self.head(x), self.token_embedding[:vocabulary], self.bias[:vocabulary])

    def attention(self, tokens: Tensor, layers: Collection[int]) -> list[Attention]:
        """The float32 attention of `layers`, counted from 0, in rising order. Nothing past the last is computed."""
        x, found = self._embed(tokens), []
        for index, block in enumerate(self.blocks):
            q, k, v = block.project(x)
            if index in layers:
                found.append(Attention(q.float(), k.float()))
            if index == max(layers):
                break
            x = block(x, q, k, v)
        return found

    def _embed(self, tokens: Tensor) -> Tensor:
        return self.embedding_norm(self.token_embedding[tokens] + self.position_embedding)
