"""The finest texture of an enlargement: hairs where the picture has a direction, and grit where it has none.

It is as strong as the texture that is already there, so a sky or a glaze stays smooth.
"""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from sketch2photo.images.pixels import blurred, grown
from sketch2photo.runtime.rng import BatchRng

DIRECTIONS = 16
HAIR_LENGTH, HAIR_WIDTH, GRIT_WIDTH, COARSEST = 2.6, 0.45, 0.5, 1.3  # px, as Gaussians' widths
STRENGTH = 1.8  # against the texture of the picture before its doubling
SMOOTH, ROUGHEST = 0.003, 0.025  # the texture that is only shading, and the most that counts
SHADOW_SHARE = 0.4  # of a mid-tone's grain that black gets


class Grain:
    """Square sheets of noise. Each wraps around, so tiles of that side meet without a seam."""

    def __init__(self, side: int, rng: BatchRng) -> None:
        drawn = rng.normal(side, side)
        white = torch.fft.rfft2(drawn.cpu())  # not every GPU has Fourier transforms
        down, across = 2 * math.pi * torch.fft.fftfreq(side)[:, None], 2 * math.pi * torch.fft.rfftfreq(side)
        angles = torch.arange(DIRECTIONS)[:, None, None] * math.pi / DIRECTIONS
        along, athwart = across * angles.cos() + down * angles.sin(), down * angles.cos() - across * angles.sin()
        radius = down.hypot(across)

        def sheets(blur: Tensor) -> Tensor:
            fine = (-0.5 * blur.clamp(max=60)).exp() * (1 - (-0.5 * (COARSEST * radius) ** 2).exp())
            noise = torch.fft.irfft2(white * fine)
            return (noise / noise.std((1, 2), keepdim=True))[None].to(drawn.device)

        self._hairs = sheets((HAIR_LENGTH * along) ** 2 + (HAIR_WIDTH * athwart) ** 2)  # [1, DIRECTIONS, side, side]
        self._grit = sheets((GRIT_WIDTH * radius) ** 2).roll(side // 2, -1)  # shifted, to be independent of the hairs

    def added(self, larger: Tensor, source: Tensor, margin: int) -> Tensor:
        """RGB [1, 3, H, W] with grain. `source` is the same at half the size, with `margin` more on each side."""
        angle, coherence = flow(source, 4)
        direction = (angle * DIRECTIONS / math.pi).round() % DIRECTIONS
        maps = torch.cat([direction, coherence, _texture(source)], 1)[..., margin:-margin, margin:-margin]
        direction, coherence, texture = F.interpolate(maps, scale_factor=2).split(1, 1)
        hairs, grit = (sheets[..., : larger.shape[2], : larger.shape[3]] for sheets in (self._hairs, self._grit))
        noise = coherence * hairs.gather(1, direction.long()) + (1 - coherence**2) * grit
        return larger + STRENGTH * texture * noise * (SHADOW_SHARE + 2 * (1 - SHADOW_SHARE) * larger)


def flow(picture: Tensor, sigma: float) -> tuple[Tensor, Tensor]:
    """From the structure tensor: the angle that edges run at [B, 1, H, W], and how well they agree, from 0 to 1."""
    down, across = torch.gradient(blurred(picture.mean(1, keepdim=True), 0.8), dim=(2, 3))
    moments = torch.cat([down**2 - across**2, -2 * across * down, across**2 + down**2], 1)
    cos, sin, energy = blurred(moments, sigma).split(1, 1)
    return torch.atan2(sin, cos) / 2, cos.hypot(sin) / (energy + 1e-6)


def _texture(picture: Tensor) -> Tensor:
    """How rough each place is. The least nearby counts, so that an edge puts no grain on the sky beside it."""
    grey = picture.mean(1, keepdim=True)
    rough = blurred((grey - blurred(grey, 1.2)).abs(), 1)
    spread = grown(grey, 1) + grown(-grey, 1)
    return (blurred(-grown(-rough, 3), 1.5).minimum(spread / 4) - SMOOTH).clamp(0, ROUGHEST)
