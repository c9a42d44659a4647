"""An image as a sum of ever finer levels, each of which learns at its own pace."""

from collections.abc import Mapping

import torch
import torch.nn.functional as F
from torch import Tensor

from sketch2photo.methods.clip_layers.layout import Layout

# Brightness, red against blue, and green against magenta, in about the proportions that photos vary in.
TO_RGB = torch.tensor([[0.58, 0.58, 0.58], [0.42, 0, -0.42], [-0.12, 0.24, -0.12]])
DECAY = 0.1

Gains = Mapping[int, tuple[float, float]]  # a level's cells across the subject -> its strength in brightness and colour


class Pyramid:
    def __init__(self, gains: Gains, layout: Layout, region: Tensor, stretch: float = 1) -> None:
        """Over the whole picture, of which `region` [1, 1, H, W] shows. Levels finer than its pixels are left out.

        Cells are `stretch` times as wide as they are high.
        """
        self._shape, self._area = region.shape[2:], region.mean() + 1e-3
        self._levels, self._mixes = [], []
        for cells, (brightness, colour) in gains.items():
            if cells / layout.share <= 1.5 * max(self._shape):
                is_finest = cells / layout.share > 0.9 * max(self._shape)  # a slight resampling would only blur it
                rows, columns = self._shape if is_finest else layout.shape(cells / layout.share)
                shape = rows, max(1, round(columns / stretch))
                mix = TO_RGB * torch.tensor([[brightness], [colour], [colour]])
                self._mixes.append((mix.T if colour else mix[:1, :1]).to(region.device))
                self._levels.append(region.new_zeros(1, 3 if colour else 1, *shape, requires_grad=True))
        self._momenta = [torch.zeros_like(level) for level in self._levels]

    def collapse(self) -> Tensor:
        """The sum [1, 3, H, W] of the levels. With no colour, it has one channel."""
        image = self._levels[0].new_zeros(1, 1, 1, 1)
        for level, mix in zip(self._levels, self._mixes, strict=True):
            shown = (mix @ level.flatten(2)).view_as(level)
            image = F.interpolate(image, level.shape[2:], mode="bilinear") + shown
        return image if image.shape[2:] == self._shape else F.interpolate(image, self._shape, mode="bilinear")

    @torch.no_grad()
    def step(self, rate: float, inertia: float) -> None:
        """Move each level by the same amount, which keeps edges sharper than Adam does."""
        for level, momentum in zip(self._levels, self._momenta, strict=True):
            assert level.grad is not None
            scale = (level.grad.square().mean() / self._area + 1e-30).rsqrt()
            momentum.lerp_(level.grad.mul_(scale).clamp_(-3, 3), 1 - inertia)
            level.mul_(1 - rate * DECAY).sub_(momentum, alpha=rate)
            level.grad = None
