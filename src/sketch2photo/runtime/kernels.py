"""oneDNN's kernels for x86 CPUs, each with its weights laid out once.

A plain layer lays out its weights again on every call. These are the operators that torch.compile emits for frozen
models; calling them directly needs no compiler.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, Protocol

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sketch2photo.runtime import winograd

ONES = [1, 1]
TYPICAL_TOKENS = 256
GELU_SLOPE, GELU_CUBIC = -2 * math.sqrt(2 / math.pi) / math.log(2), 0.044715
FUSED = {nn.Identity: "none", nn.GELU: "gelu", nn.ReLU: "relu", nn.SiLU: "swish"}  # by oneDNN's names


class Kernel(Protocol):
    """A convolution that keeps the size of channels-last [B, C, H, W], or a linear layer on [N, C]."""

    weight: Tensor  # `to_dense()` gives the weights back, so their owner needs no copy

    def __call__(self, x: Tensor, activation: nn.Module) -> Tensor: ...


Packer = Callable[[Tensor, Tensor | None, torch.Size], Kernel]  # from weight, bias and input shape


class Convolution:
    """In the dtype of its weights. The best layout depends on the input's `shape`."""

    def __init__(self, weight: Tensor, bias: Tensor | None, shape: torch.Size) -> None:
        self._bias, self._geometry = bias, ([side // 2 for side in weight.shape[2:]], ONES, ONES, 1)
        self.weight = torch.ops.mkldnn._reorder_convolution_weight(weight, *self._geometry, shape)

    def __call__(self, x: Tensor, activation: nn.Module) -> Tensor:
        x = x.to(self.weight.dtype).contiguous(memory_format=torch.channels_last)
        return torch.ops.mkldnn._convolution_pointwise(x, self.weight, self._bias, *self._geometry, *_fused(activation))


def float32_convolution(weight: Tensor, bias: Tensor | None, shape: torch.Size) -> Kernel:
    return winograd.Convolution(weight, bias) if winograd.is_faster(weight, shape) else Convolution(weight, bias, shape)


def bfloat16_convolution(weight: Tensor, bias: Tensor | None, shape: torch.Size) -> Kernel:
    return Convolution(weight.bfloat16(), None if bias is None else bias.bfloat16(), shape)


class Float32Linear:
    """As a 1x1 convolution, since on AVX2 only those kernels keep their layout."""

    def __init__(self, weight: Tensor, bias: Tensor | None, shape: torch.Size) -> None:
        self._convolution = Convolution(_as_filters(weight), bias, _as_row(shape))
        self.weight = self._convolution.weight

    def __call__(self, x: Tensor, activation: nn.Module) -> Tensor:
        if isinstance(activation, nn.GELU) and activation.approximate == "tanh":
            return _tanh_gelu(self(x, nn.Identity()))
        return self._convolution(x[None, None].movedim(-1, 1), activation).movedim(1, -1)[0, 0]


class Bfloat16Linear:
    """Sums in float32, and returns bfloat16. One layout serves any number of tokens."""

    def __init__(self, weight: Tensor, bias: Tensor | None, shape: torch.Size) -> None:
        self._bias = None if bias is None else bias.bfloat16()
        self.weight = torch.ops.mkldnn._reorder_linear_weight(weight.flatten(1).bfloat16().contiguous(), TYPICAL_TOKENS)

    def __call__(self, x: Tensor, activation: nn.Module) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(x.bfloat16(), self.weight, self._bias, *_fused(activation))


class Int8Linear:
    """Integers, with one scale for each token and one for each output. Returns float32."""

    def __init__(self, weight: Tensor, bias: Tensor | None, shape: torch.Size) -> None:
        self.weight, self._bias = weight, bias  # the integers could not give the weights back
        weight = weight.flatten(1).float()
        # Weights get seven bits: without VNNI, x86 adds pairs of products in 16 bits, and eight would overflow.
        scales = _peaks(weight) / 63
        levels = _as_filters((weight / scales).round_().to(torch.int8).contiguous())
        scales, zeros, geometry = scales.flatten(), torch.zeros(len(weight), dtype=torch.long), (ONES, [0, 0], ONES, 1)
        packed = torch.ops.onednn.qconv_prepack(levels, scales, 1.0, 128, *geometry, _as_row(shape))
        self._arguments: Any = (1.0, 128, packed, scales, zeros, None, *geometry, 1.0, 0, torch.float32, "none", [], "")
        self._middle = torch.full(shape[1:], 128.5)  # addcmul is vectorised for a row, but not for a second scalar

    def __call__(self, x: Tensor, activation: nn.Module) -> Tensor:
        x = x.float().contiguous()
        step = _peaks(x) / 127
        levels = torch.addcmul(self._middle, x, step.reciprocal()).short().byte()  # three times faster by way of short
        y = torch.ops.onednn.qconv_pointwise(levels[None, None].movedim(-1, 1), *self._arguments).movedim(1, -1)[0, 0]
        y = y.mul_(step) if self._bias is None else torch.addcmul(self._bias, y, step, out=y)
        # GELU's erf form is much faster than its tanh form, and differs by far less than a level.
        return F.gelu(y) if isinstance(activation, nn.GELU) else activation(y)


def has_bfloat16() -> bool:
    """Emulated, bfloat16 is slower than float32. `ONEDNN_MAX_CPU_ISA=AVX2` hides the instructions."""
    native = torch.cpu.get_capabilities().get("avx512_bf16") and torch.backends.mkldnn.is_available()
    return bool(native and torch.ops.mkldnn._is_mkldnn_bf16_supported())


@cache
def kernels_work() -> bool:
    """The operators are private: another build of torch may lack them, or mean something else by their arguments."""
    x, weight, bias = torch.arange(144.0).sin().view(9, 16), torch.arange(256.0).cos().view(16, 16), torch.ones(16)
    expected = F.linear(x, weight, bias).float().relu()
    try:
        packers: list[Packer] = [Float32Linear, Int8Linear, *([Bfloat16Linear] if has_bfloat16() else [])]
        return all(
            torch.allclose(pack(weight, bias, x.shape)(x, nn.ReLU()).float(), expected, atol=0.2) for pack in packers
        )
    except (AttributeError, RuntimeError, TypeError):
        return False


def _fused(activation: nn.Module) -> tuple[str, list[float], str]:
    return FUSED[type(activation)], [], getattr(activation, "approximate", "")


def _tanh_gelu(x: Tensor) -> Tensor:
    """By way of a power of two. On AVX2, oneDNN's fused tanh takes six times as long."""
    exponent = torch.addcmul(x.new_full(x.shape[-1:], GELU_SLOPE), x, x, value=GELU_CUBIC * GELU_SLOPE).mul_(x)
    return torch.div(x, exponent.exp2_().add_(1), out=exponent)


def _as_filters(weight: Tensor) -> Tensor:
    return weight.flatten(1)[..., None, None]


def _as_row(shape: torch.Size) -> torch.Size:
    """Tokens [N, C] as the pixels of one row."""
    return torch.Size([1, shape[1], 1, shape[0]])


def _peaks(x: Tensor) -> Tensor:
    return torch.maximum(x.amax(-1, keepdim=True), -x.amin(-1, keepdim=True)).clamp_(min=1e-30)
