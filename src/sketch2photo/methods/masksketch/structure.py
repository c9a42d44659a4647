"""How closely each token attends as the sketch's token in the same place does. Higher is closer.

P is the sketch's attention and Q the candidate's. A logit is linear in its key, so the mean of one map's logits under
another map is a fused attention call with the keys as values, and no N x N map is ever stored.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from sketch2photo.models.transformer import Attention


class Guide:
    """The sketch's side of the score, which stays the same at every step."""

    def __init__(self, sketch: list[Attention], score: str) -> None:
        self._sketch = sketch
        # log P = logits - log Z. Jeffreys subtracts each map's own mean logit, in which log Z cancels.
        self._offset = _own_mean_logit if score == "jeffreys" else _log_partition
        self._weight = 0.5 if score == "jeffreys" else 1.0
        self._offsets = [self._offset(attention) for attention in sketch]

    def by_layer(self, candidate: list[Attention]) -> Tensor:
        """[B, L, N], averaged over heads.

        "jeffreys" is the paper's `-(KL(P||Q) + KL(Q||P)) / 2`; "cross-entropy" is the released `P log Q + Q log P`.
        """
        scores = [
            (_mean_logit(q, under=p) - self._offset(q) + _mean_logit(p, under=q) - p_offset).mean(1)
            for p, p_offset, q in zip(self._sketch, self._offsets, candidate, strict=True)
        ]
        return self._weight * torch.stack(scores, 1)


def _mean_logit(attention: Attention, under: Attention) -> Tensor:
    mean_keys = F.scaled_dot_product_attention(under.queries, under.keys, attention.keys)
    return (attention.queries * mean_keys).sum(-1) * mean_keys.shape[-1] ** -0.5


def _own_mean_logit(attention: Attention) -> Tensor:
    return _mean_logit(attention, under=attention)


def _log_partition(attention: Attention) -> Tensor:
    return attention.logits().logsumexp(-1)
