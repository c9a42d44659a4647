"""The paper's canvas: a VQGAN's latent."""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from sketch2photo.models.vqgan import Vqgan

RATE = 0.1


class LatentCanvas:
    """A VQGAN's latent that starts as the encoded sketch [1, 3, H, W] in [0, 1]."""

    def __init__(self, vqgan: Vqgan, sketch: Tensor, hold: float, decode: Callable[[Tensor], Tensor]) -> None:
        self._vqgan, self._hold, self._decode = vqgan, hold, decode
        self._start = vqgan.encode(2 * sketch - 1)
        self._low, self._high = (bound.float().view(1, -1, 1, 1) for bound in vqgan.codebook.aminmax(dim=0))
        self.latent = self._start.clone().requires_grad_()
        self._adam = torch.optim.Adam([self.latent], RATE)

    def pixels(self) -> Tensor:
        return _Clamp.apply((self._decode(self._vqgan.quantize(self.latent)) + 1) / 2)

    def render(self, progress: float) -> tuple[Tensor, Tensor]:
        return self.pixels(), self._hold * F.mse_loss(self.latent, self._start) / self._start.var()

    def update(self, progress: float) -> None:
        self._adam.step()
        self._adam.zero_grad()
        self.latent.data.clamp_(self._low, self._high)


class _Clamp(torch.autograd.Function):
    """To [0, 1]. White paper starts at the limit, so a pixel beyond it keeps the gradient that leads back."""

    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        ctx.save_for_backward(x)
        return x.clamp(0, 1)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Tensor:
        (x,) = ctx.saved_tensors
        return grad * (grad * (x - x.clamp(0, 1)) >= 0)
