"""Frozen linear layers for the CPU, with their weights laid out once for oneDNN's kernels.

A plain matmul repacks its weights on every call, which at our batch sizes costs about as much as the arithmetic.
These are the operators that torch.compile emits for frozen x86 models; calling them directly needs no compiler.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn

Matmul = Callable[[Tensor], Tensor]
Packer = Callable[[Tensor, Tensor | None], Matmul]


def pack_float(weight: Tensor, bias: Tensor | None) -> Matmul:
    """`x @ weight.T + bias`, in the weight's own type."""
    packed = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), 256)
    return lambda x: torch.ops.mkldnn._linear_pointwise(x, packed, bias, "none", [], "")


def pack_int8(weight: Tensor, bias: Tensor | None) -> Matmul:
    """`x @ weight.T + bias` in integers, with one scale for each token and one for each output."""
    # Weights get seven bits: without VNNI, x86 adds pairs of products in 16 bits, and eight would overflow.
    scales = _row_peaks(weight) / 63
    packed = torch.ops.onednn.qlinear_prepack((weight / scales).round_().to(torch.int8).contiguous(), None)
    scales, zeros = scales.flatten(), torch.zeros(len(weight), dtype=torch.long)

    def matmul(x: Tensor) -> Tensor:
        step = _row_peaks(x) / 127
        levels = (x / step).add_(128.5).to(torch.uint8)
        y = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, 128, packed, scales, zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return y.mul_(step) if bias is None else torch.addcmul(bias, y, step, out=y)

    return matmul


def _row_peaks(x: Tensor) -> Tensor:
    return torch.maximum(x.amax(-1, keepdim=True), -x.amin(-1, keepdim=True)).clamp_(min=1e-30)


class PackedLinear(nn.Module):
    """Takes the place of a frozen `nn.Linear`. Gradients reach its input through a second packed matmul."""

    def __init__(self, linear: nn.Linear, pack: Packer) -> None:
        super().__init__()
        self._weight, self._pack = linear.weight.data, pack
        self.matmul = pack(self._weight, linear.bias)

    @cached_property
    def transposed_matmul(self) -> Matmul:
        weight = self.__dict__.pop("_weight")
        return self._pack(weight.T, None)

    def forward(self, x: Tensor) -> Tensor:
        return _Matmul.apply(x, self)


class _Matmul(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, layer: PackedLinear) -> Tensor:
        ctx.layer = layer
        return layer.matmul(x.contiguous())

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        return ctx.layer.transposed_matmul(grad.contiguous()), None


def pack_linears(model: nn.Module, pack: Packer) -> None:
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if isinstance(child, nn.Linear):
                setattr(parent, name, PackedLinear(child, pack))
