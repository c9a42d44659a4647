"""An image as a sum of ever finer levels, each of which learns at its own pace."""

from collections.abc import Mapping

import torch
import torch.nn.functional as F
from torch import Tensor

# Brightness, red against blue, and green against magenta, in about the proportions that photos vary in.
TO_RGB = torch.tensor([[0.58, 0.58, 0.58], [0.42, 0, -0.42], [-0.12, 0.24, -0.12]])
MOMENTUM, DECAY = 0.7, 0.1

Gains = Mapping[int, tuple[float, float]]  # a level's side -> how strongly it shows in brightness and in colour


class Pyramid:
    def __init__(self, gains: Gains, batch: int, device: torch.device) -> None:
        self._levels, self._mixes = {}, {}
        for side, (brightness, colour) in gains.items():
            mix = TO_RGB * torch.tensor([[brightness], [colour], [colour]])
            self._mixes[side] = (mix.T if colour else mix[:1, :1]).to(device)
            self._levels[side] = torch.zeros(batch, 3 if colour else 1, side, side, device=device, requires_grad=True)
        self._momenta = {side: torch.zeros_like(level) for side, level in self._levels.items()}
        self._attention = {side: torch.ones(batch, 1, 8, 8, device=device) for side in gains if side >= 8}

    def collapse(self, finest: int) -> Tensor:
        """The sum [B, 3, S, S] of the levels up to that side, at that side. With no colour, it has one channel."""
        image = None
        for side, level in self._levels.items():
            if side <= finest:
                mix = self._mixes[side]
                shown = (
                    level * mix if len(mix) == 1 else (mix.expand(len(level), 3, 3) @ level.flatten(2)).view_as(level)
                )
                image = shown if image is None else F.interpolate(image, side, mode="bilinear") + shown
        assert image is not None
        return image if image.shape[-1] == finest else F.interpolate(image, finest, mode="bilinear")

    @torch.no_grad()
    def step(self, rate: float, *, evenly: bool = False) -> None:
        """Move each level by the same amount, which keeps edges sharper than Adam does.

        `evenly` does the same for each region of a level, however rarely the views have shown it.
        """
        for side, level in self._levels.items():
            if level.grad is None:
                continue
            squares = level.grad.square().mean(1, keepdim=True)
            power = squares.mean((2, 3), keepdim=True) + 1e-30
            if evenly and side in self._attention:
                attention = self._attention[side].lerp_(F.avg_pool2d(squares, side // 8) / power, 0.2)
                power = power * F.interpolate(attention + 0.03, side, mode="bilinear")
            momentum = self._momenta[side].lerp_(level.grad.mul_(power.rsqrt()).clamp_(-3, 3), 1 - MOMENTUM)
            level.mul_(1 - rate * DECAY).sub_(momentum, alpha=rate)
            level.grad = None
