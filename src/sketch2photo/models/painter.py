"""The painter: a learned optimiser that moves a picture towards its plan. We train it.

A critic's gradient says what should change, but following it directly leaves grain. The painter reads that gradient
beside the picture and the plan, and returns the picture one step nearer to a photo: smooth where the plan is smooth,
and with hair where it has fur. It is fully convolutional and trained at many scales, so it paints any size and shape.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sketch2photo.models.dinov2 import TOKEN_WIDTH

STRIDE = 8  # sides must be multiples of it
SPREAD = 0.13  # how far a photo's pixels typically lie from its base
STEP_WIDTH = 64
MOMENTUM = 0.6


@dataclass(frozen=True)
class PainterConfig:
    widths: tuple[int, int, int] = (32, 96, 160)  # at a half, a quarter and an eighth of the side


class Condition(NamedTuple):
    """All that stays the same from step to step."""

    base: Tensor  # [B, 3, H, W]
    fine: Tensor  # features at a half of the side
    gain: Tensor  # at a quarter: how much texture belongs at each place
    coarse: Tensor  # at an eighth


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = nn.Conv2d(width, width, 3, padding=1), nn.Conv2d(width, width, 3, padding=1)
        self.gain = nn.Linear(STEP_WIDTH, width)

    def forward(self, x: Tensor, stage: Tensor, gain: Tensor | float = 1.0) -> Tensor:
        return x + self.second(F.silu(self.first(x) * (self.gain(stage)[..., None, None] + gain)))


class Painter(nn.Module):
    def __init__(self, config: PainterConfig) -> None:
        super().__init__()
        self.config, (fine, middle, coarse) = config, config.widths
        self.level = nn.Sequential(nn.Linear(1, STEP_WIDTH), nn.SiLU(), nn.Linear(STEP_WIDTH, STEP_WIDTH), nn.SiLU())
        self.tokens_in, self.scale_in = nn.Conv2d(TOKEN_WIDTH, coarse, 1), nn.Linear(1, coarse)
        self.meaning = nn.Sequential(nn.Conv2d(coarse, coarse, 3, padding=1), nn.SiLU(), nn.Conv2d(coarse, coarse, 1))
        self.gain = nn.Conv2d(coarse, middle, 1)
        self.guides_in, self.pixels_in = nn.Conv2d(7, fine, 4, 2, 1), nn.Conv2d(9, fine, 4, 2, 1)
        self.down1, self.down2 = nn.Conv2d(fine, middle, 2, 2), nn.Conv2d(middle, coarse, 2, 2)
        self.encoder, self.centre, self.decoder = (
            nn.ModuleList([Block(width), Block(width)]) for width in (middle, coarse, middle)
        )
        self.up2, self.up1 = nn.ConvTranspose2d(coarse, middle, 2, 2), nn.ConvTranspose2d(middle, fine, 2, 2)
        self.last, self.pixels_out = Block(fine), nn.Conv2d(fine, 3 * 2 * 2, 3, padding=1)

    def condition(self, base: Tensor, matte: Tensor, drawing: Tensor, tokens: Tensor, cell: Tensor) -> Condition:
        """From a starting picture, a matte and a drawing [B, C, H, W] in [0, 1], and tokens [B, 1152, h, w].

        `cell` [B] is how many pixels one token of the plan spans.
        """
        guides = torch.cat([4 * base - 2, 2 * matte - 1, 2 * (1 - drawing)], 1)
        coarse = self.tokens_in(self._cast(tokens)) + self.scale_in((cell[:, None] / 16).log2())[..., None, None]
        size = [side // STRIDE for side in base.shape[2:]]
        coarse = self._cast(F.interpolate(coarse.float(), size, mode="bilinear", antialias=size[1] < tokens.shape[3]))
        coarse = coarse + self.meaning(coarse)
        gain = 1 + F.interpolate(self.gain(coarse), scale_factor=2, mode="bilinear")
        return Condition(base, self.guides_in(self._cast(guides)), gain, coarse)

    def forward(self, picture: Tensor, gradients: Tensor, step: Tensor, condition: Condition) -> Tensor:
        """The next RGB [B, 3, H, W], at `step` [B].

        `gradients` [B, 6, H, W] come from `remember`. At step 0 they are zeros, and the base is flat colour.
        """
        stage = self.level(self._cast(step[:, None].log1p() - 1))
        fine = self.pixels_in(self._cast(torch.cat([(picture - condition.base) / SPREAD, gradients], 1)))
        fine = fine + condition.fine
        x = self.down1(fine)
        for block in self.encoder:
            x = block(x, stage, condition.gain)
        coarse = self.down2(x) + condition.coarse
        for block in self.centre:
            coarse = block(coarse, stage)
        x = x + self.up2(coarse)
        for block in self.decoder:
            x = block(x, stage, condition.gain)
        correction = F.pixel_shuffle(self.pixels_out(self.last(fine + self.up1(x), stage)), 2).float()
        return picture + 0.5 * SPREAD * correction

    def _cast(self, x: Tensor) -> Tensor:
        layout = torch.channels_last if x.ndim == 4 else torch.preserve_format
        return x.to(self.pixels_in.weight.dtype, memory_format=layout)


def remember(gradients: Tensor, gradient: Tensor) -> Tensor:
    """The painter's `gradients` after a new one [B, 3, H, W]: that one at an even strength, and their running mean."""
    power = gradient.square().mean(1, keepdim=True)
    nearby = F.avg_pool2d(F.avg_pool2d(power, STRIDE), 5, 1, 2, count_include_pad=False)
    power = F.interpolate(0.6 * nearby + 0.4 * power.mean((2, 3), keepdim=True), power.shape[2:], mode="bilinear")
    even = (gradient * (power + 1e-30).rsqrt()).clamp(-6, 6)
    return torch.cat([even, MOMENTUM * gradients[:, 3:] + (1 - MOMENTUM**2) ** 0.5 * even], 1)
