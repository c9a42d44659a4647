"""Frozen layers for x86 CPUs, with their weights laid out once for oneDNN's kernels.

A plain layer repacks its weights on every call, which at our batch sizes costs about as much as the arithmetic. Linear
layers run as 1x1 convolutions, since on AVX2 only those kernels keep their packing. These are the operators that
torch.compile emits for frozen models; calling them directly needs no compiler.
"""

import math
from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sketch2photo.runtime import winograd

Kernel = Callable[[Tensor], Tensor]  # a convolution that keeps the size, on channels-last [B, C, H, W]
Packer = Callable[[Tensor, Tensor | None, torch.Size], Kernel]

ONES = [1, 1]
GELU_SLOPE = -2 * math.sqrt(2 / math.pi) / math.log(2)


def pack_float(weight: Tensor, bias: Tensor | None, shape: torch.Size) -> Kernel:
    if winograd.is_faster(weight, shape):
        return winograd.convolution(weight, bias)
    padding = [side // 2 for side in weight.shape[2:]]
    packed = torch.ops.mkldnn._reorder_convolution_weight(weight, padding, ONES, ONES, 1, shape)
    return lambda x: torch.ops.mkldnn._convolution_pointwise(x, packed, bias, padding, ONES, ONES, 1, "none", [], "")


def pack_int8(weight: Tensor, bias: Tensor | None, shape: torch.Size) -> Kernel:
    """For 1x1 weights: integers, with one scale for each token and one for each output."""
    # Weights get seven bits: without VNNI, x86 adds pairs of products in 16 bits, and eight would overflow.
    scales = _peaks(weight[..., 0, 0]) / 63
    levels = (weight[..., 0, 0] / scales).round_().to(torch.int8).contiguous()[..., None, None]
    scales, zeros, geometry = scales.flatten(), torch.zeros(len(weight), dtype=torch.long), (ONES, [0, 0], ONES, 1)
    packed = torch.ops.onednn.qconv_prepack(levels, scales, 1.0, 128, *geometry, shape)
    arguments: Any = (1.0, 128, packed, scales, zeros, None, *geometry, 1.0, 0, torch.float32, "none", [], "")
    middle = torch.full(weight.shape[1:2], 128.5)  # addcmul is vectorised for a row, but not for a second scalar

    def kernel(x: Tensor) -> Tensor:
        tokens = x.movedim(1, -1)
        step = _peaks(tokens) / 127
        levels = torch.addcmul(middle, tokens, step.reciprocal()).short().byte()  # three times faster by way of short
        y = torch.ops.onednn.qconv_pointwise(levels.movedim(-1, 1), *arguments).movedim(1, -1)
        return (y.mul_(step) if bias is None else torch.addcmul(bias, y, step, out=y)).movedim(-1, 1)

    return kernel


@cache
def kernels_work() -> bool:
    """The operators are private: another build of torch may lack them, or mean something else by their arguments."""
    x = torch.arange(144.0).sin().view(1, 3, 3, 16).movedim(-1, 1)
    weight, bias = torch.arange(256.0).cos().view(16, 16, 1, 1), torch.ones(16)
    try:
        results = [pack(weight, bias, x.shape)(x) for pack in (pack_float, pack_int8)]
        return all(torch.allclose(result, F.conv2d(x, weight, bias).float(), atol=0.2) for result in results)
    except (AttributeError, RuntimeError, TypeError):
        return False


def _peaks(x: Tensor) -> Tensor:
    return torch.maximum(x.amax(-1, keepdim=True), -x.amin(-1, keepdim=True)).clamp_(min=1e-30)


class PackedConv(nn.Module):
    """Takes the place of a frozen layer. Gradients reach its input through a second packed kernel."""

    def __init__(self, layer: nn.Conv2d | nn.Linear, forward: Packer, backward: Packer) -> None:
        super().__init__()
        weight = layer.weight.data if isinstance(layer, nn.Conv2d) else layer.weight.data[..., None, None]
        self.weight = weight
        # The best layout depends on the input's shape, and a loop alternates between at most two.
        self.kernel = lru_cache(2)(partial(forward, weight, layer.bias))
        self.transposed_kernel = lru_cache(1)(lambda shape: backward(_transposed(weight), None, shape))

    def forward(self, x: Tensor) -> Tensor:
        return _Convolve.apply(x, self)


class PackedLinear(PackedConv):
    def forward(self, x: Tensor) -> Tensor:
        row = x.reshape(1, 1, -1, x.shape[-1]).movedim(-1, 1)
        return super().forward(row).movedim(1, -1).reshape(*x.shape[:-1], -1)


class _Convolve(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, layer: PackedConv) -> Tensor:
        ctx.layer = layer
        return layer.kernel(x.shape)(x.contiguous(memory_format=torch.channels_last))

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        return ctx.layer.transposed_kernel(grad.shape)(grad.contiguous(memory_format=torch.channels_last)), None


class _TanhGelu(nn.Module):
    """The same function by way of a power of two, which torch computes six times as fast as a tanh."""

    def forward(self, x: Tensor) -> Tensor:
        exponent = torch.addcmul(x.new_full(x.shape[-1:], GELU_SLOPE), x, x, value=0.044715 * GELU_SLOPE).mul_(x)
        return torch.div(x, exponent.exp2_().add_(1), out=exponent)


def pack_modules(model: nn.Module, forward: Packer, backward: Packer) -> None:
    """Replace the linear layers, and the convolutions that keep their input's size, which stay in float32."""
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if type(child) is nn.Linear:
                setattr(parent, name, PackedLinear(child, forward, backward))
            elif type(child) is nn.GELU and child.approximate == "tanh":
                # The erf form is faster still, and differs by much less than an int8 level.
                setattr(parent, name, nn.GELU() if forward is pack_int8 else _TanhGelu())
            elif type(child) is nn.Conv2d and _keeps_size(child):
                setattr(parent, name, PackedConv(child, pack_float, pack_float))


def _transposed(weight: Tensor) -> Tensor:
    return (weight.flip(2, 3) if weight.shape[-1] > 1 else weight).transpose(0, 1)


def _keeps_size(conv: nn.Conv2d) -> bool:
    return conv.stride == (1, 1) and conv.padding == tuple(side // 2 for side in conv.kernel_size)
