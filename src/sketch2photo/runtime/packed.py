"""Frozen layers that run on the packed kernels of an x86 CPU, forwards and for the gradient of their input."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from sketch2photo.runtime import kernels
from sketch2photo.runtime.kernels import Kernel, Packer

IDENTITY = nn.Identity()


class Packers(NamedTuple):
    linear: Packer
    linear_gradient: Packer
    convolution: Packer


PACKERS = {
    "fp32": Packers(kernels.Float32Linear, kernels.Float32Linear, kernels.float32_convolution),
    "bf16": Packers(kernels.Bfloat16Linear, kernels.Bfloat16Linear, kernels.bfloat16_convolution),
    "int8": Packers(kernels.Int8Linear, kernels.Int8Linear, kernels.float32_convolution),
    "int8 gradients": Packers(kernels.Float32Linear, kernels.Int8Linear, kernels.float32_convolution),
}


class _Layouts:
    """One set of weights, packed on first use. From then on the packed ones are the only copy."""

    KEPT = 2  # a loop alternates between at most two shapes

    def __init__(self, pack: Packer, weight: Tensor, bias: Tensor | None) -> None:
        self._pack, self.weight, self._bias = pack, weight, bias
        self._kernels: dict[torch.Size | None, Kernel] = {}

    def __call__(self, x: Tensor, activation: nn.Module = IDENTITY) -> Tensor:
        key = None if self._pack is kernels.Bfloat16Linear else x.shape
        kernel = self._kernels.pop(key, None) or self._pack(self.weight.to_dense(), self._bias, x.shape)
        self._kernels[key], self.weight = kernel, kernel.weight
        if len(self._kernels) > self.KEPT:
            del self._kernels[next(iter(self._kernels))]
        return kernel(x, activation)


class PackedConv(nn.Module):
    """Takes the place of a frozen layer, and of the activation after it."""

    def __init__(self, layer: nn.Conv2d | nn.Linear, activation: nn.Module, forward: Packer, backward: Packer) -> None:
        super().__init__()
        self.activation, self._pack_gradient = activation, backward
        self.layouts = _Layouts(forward, layer.weight.data, None if layer.bias is None else layer.bias.data)
        self._transposed: _Layouts | None = None

    def forward(self, x: Tensor) -> Tensor:
        if x.requires_grad and torch.is_grad_enabled():  # the activation's gradient needs its input
            return self.activation(_WithGradient.apply(x, self))
        return self.layouts(x, self.activation)

    def input_gradient(self, grad: Tensor) -> Tensor:
        if self._transposed is None:
            weight = self.layouts.weight.to_dense().transpose(0, 1)
            self._transposed = _Layouts(self._pack_gradient, weight.flip(2, 3) if grad.ndim == 4 else weight, None)
        return self._transposed(grad)


class PackedLinear(PackedConv):
    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x.reshape(-1, x.shape[-1])).view(*x.shape[:-1], -1)


class _WithGradient(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, layer: PackedConv) -> Tensor:
        ctx.layer = layer
        return layer.layouts(x).detach()  # autograd forbids changing a view in place

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        return ctx.layer.input_gradient(grad), None


def pack_modules(model: nn.Module, packers: Packers) -> None:
    """Replace the linear layers, and the convolutions that keep their input's size.

    An activation that follows one in a `Sequential` runs inside its kernel, unless a gradient is wanted.
    """
    for parent in list(model.modules()):
        for name, child in list(parent.named_children()):
            if type(child) is nn.Linear:
                activation = _take_activation(parent, child)
                setattr(parent, name, PackedLinear(child, activation, packers.linear, packers.linear_gradient))
            elif type(child) is nn.Conv2d and _keeps_size(child):
                activation = _take_activation(parent, child)
                setattr(parent, name, PackedConv(child, activation, packers.convolution, packers.convolution))


def _take_activation(parent: nn.Module, layer: nn.Module) -> nn.Module:
    if type(parent) is nn.Sequential:
        place = list(parent).index(layer) + 1
        if place < len(parent) and type(activation := parent[place]) in kernels.FUSED:
            parent[place] = IDENTITY
            return activation
    return IDENTITY


def _keeps_size(conv: nn.Conv2d) -> bool:
    dense = (conv.stride, conv.dilation, conv.groups, conv.padding_mode) == ((1, 1), (1, 1), 1, "zeros")
    return dense and conv.padding == tuple((side - 1) / 2 for side in conv.kernel_size)
