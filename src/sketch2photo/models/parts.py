"""Pieces that more than one network uses."""

from collections.abc import Callable, Mapping
from typing import TypeVar

import torch
import torch.nn.functional as F
from torch import Tensor, nn

State = dict[str, Tensor]
M = TypeVar("M", bound=nn.Module)


class UpsampleConv(nn.Conv2d):
    """Nearest-neighbour doubling and then a 3x3 convolution, as one transposed convolution of 4/9 the work."""

    def __init__(self, width: int) -> None:
        super().__init__(width, width, 3, padding=1)

    def forward(self, x: Tensor) -> Tensor:
        # A doubled pixel meets two neighbouring taps along each axis, so those taps add up.
        summed = F.avg_pool2d(self.weight, 2, stride=1, padding=1, divisor_override=1)
        return F.conv_transpose2d(x, summed.flip(2, 3).transpose(0, 1), self.bias, stride=2, padding=1)


def nearest_codes(features: Tensor, codebook: Tensor) -> Tensor:
    """The id [B, h, w] of the codebook row [V, D] nearest to each of `features` [B, D, h, w]."""
    codebook = codebook.float()
    return (codebook.square().sum(1) - 2 * features.float().movedim(1, -1) @ codebook.T).argmin(-1)


def damped(x: Tensor, share: float) -> Tensor:
    """`x`, through which only that share of the gradient passes.

    On a residual branch, this favours the shorter paths through a network, whose gradients paint less noise
    (Wu et al. 2020, "Skip connections matter").
    """
    return torch.lerp(x.detach(), x, share) if x.requires_grad else x


def renamed(state: Mapping[str, Tensor], renames: Mapping[str, str]) -> State:
    """`state` with each piece of a checkpoint's key replaced by our name for it."""

    def rename(key: str) -> str:
        for theirs, ours in renames.items():
            key = key.replace(theirs, ours)
        return key

    return {rename(key): tensor for key, tensor in state.items()}


def assemble(build: Callable[[], M], state: Mapping[str, Tensor]) -> M:
    """A frozen model over exactly these tensors. Nothing is initialised or copied, so a mapped file stays mapped."""
    with torch.device("meta"):
        model = build()
    model.load_state_dict(state, assign=True)
    return model.requires_grad_(False).eval()
