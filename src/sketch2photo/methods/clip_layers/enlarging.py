"""The same picture at another size. A larger one gains crisp edges from the enlarger, and grain that follows them.

It works from pixels alone, one doubling at a time and in tiles.
"""

from dataclasses import dataclass
from itertools import product

import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from sketch2photo.images.pixels import blurred, to_image, to_tensor
from sketch2photo.methods.clip_layers.grain import Grain, flow
from sketch2photo.models.enlarger import Enlarger
from sketch2photo.runtime.rng import BatchRng

TILE, MARGIN = 256, 16  # px before a doubling; the margin keeps seams out of sight
WORTH_DOUBLING = 1.15  # a smaller gain in size is left to plain resampling
FIRST_SHARE, FADING = 0.8, 0.8  # of the enlarger's change; it fades, or each doubling would sharpen the last one's work
OVERSHOOT = 0.02  # how far a pixel may leave the range of its neighbours, as a share of that range
COMB = {1: 0.25, 2: 1 / 12}  # by distance along an edge, the weight of the pixel on either side
ALPHA_CONTRAST = 1.6


@dataclass(frozen=True)
class Enlarging:
    enlarger: Enlarger
    device: torch.device

    def at_size(self, image: Image.Image, size: tuple[int, int], seed: int) -> Image.Image:
        """An RGB or RGBA image at `size`. The seed decides only where each hair of the grain lies."""
        share = FIRST_SHARE
        while WORTH_DOUBLING * max(image.size) < max(size):
            grain = Grain(2 * TILE, BatchRng([seed], f"grain {image.size}", self.device))
            image, share = self._doubled(image, grain, share), FADING * share
        return image.resize(size, Image.Resampling.LANCZOS)

    def _doubled(self, image: Image.Image, grain: Grain, share: float) -> Image.Image:
        doubled = Image.new(image.mode, (2 * image.width, 2 * image.height))
        for top, left in product(range(0, image.height, TILE), range(0, image.width, TILE)):
            tile = _tile(image, left, top).to(self.device)
            larger = _sharpened(tile, self.enlarger, share)[..., 2 * MARGIN : -2 * MARGIN, 2 * MARGIN : -2 * MARGIN]
            larger[:, :3] = grain.added(larger[:, :3], tile[:, :3], MARGIN)
            doubled.paste(to_image(larger[0]), (2 * left, 2 * top))
        return doubled


def _tile(image: Image.Image, left: int, top: int) -> Tensor:
    """[1, 3 or 4, H, W] with its margin. Beyond its edges, the picture goes on as it ends."""
    right, bottom = min(left + TILE, image.width), min(top + TILE, image.height)
    before = [min(MARGIN, room) for room in (left, top)]
    after = [min(MARGIN, room) for room in (image.width - right, image.height - bottom)]
    part = image.crop((left - before[0], top - before[1], right + after[0], bottom + after[1]))
    lacking = [MARGIN - got for pair in zip(before, after, strict=True) for got in pair]
    tile = F.pad(to_tensor(part, part.size)[None], lacking, "replicate")
    return _bled(tile) if image.mode == "RGBA" else tile


def _bled(tile: Tensor) -> Tensor:
    """What is transparent takes the colour of the subject beside it, as any other would come out as a halo."""
    colour, alpha = tile.split([3, 1], 1)
    nearby, weight = blurred(torch.cat([colour * alpha, alpha], 1), 2).split([3, 1], 1)
    return torch.cat([torch.where(alpha > 0, colour, nearby / weight.clamp(min=1e-6)), alpha], 1)


def _sharpened(tile: Tensor, enlarger: Enlarger, share: float) -> Tensor:
    """At twice the size. What was flat stays exactly so."""
    low, high = (F.interpolate(bound, scale_factor=2, mode="bilinear") for bound in _ranges(tile))
    smooth = F.interpolate(tile, scale_factor=2, mode="bicubic")
    colour = smooth[:, :3].lerp(enlarger(_combed(tile[:, :3])), share)
    middle, slack = (low + high) / 2, OVERSHOOT * (high - low)
    alpha = middle[:, 3:].lerp(smooth[:, 3:], ALPHA_CONTRAST).clamp(low[:, 3:], high[:, 3:])
    return torch.cat([colour, alpha], 1).clamp(low - slack, high + slack)


def _ranges(tile: Tensor) -> tuple[Tensor, Tensor]:
    """The least and the greatest value around each pixel."""
    tile = tile.contiguous(memory_format=torch.channels_last)
    return -F.max_pool2d(-tile, 3, 1, 1), F.max_pool2d(tile, 3, 1, 1)


def _combed(picture: Tensor) -> Tensor:
    """Smoothed along its edges, never across. A ragged edge would otherwise come out as a crisp saw."""
    angle, coherence = flow(picture, 2)
    height, width = picture.shape[2:]
    step = torch.stack([angle.cos() * 2 / width, angle.sin() * 2 / height], -1)[:, 0]
    places = F.affine_grid(torch.eye(2, 3, device=picture.device)[None], [1, 1, height, width], align_corners=False)

    def change(distance: int) -> Tensor:
        return F.grid_sample(picture, places + distance * step, "bicubic", "reflection", align_corners=False) - picture

    return picture + coherence**3 * sum(weight * (change(far) + change(-far)) for far, weight in COMB.items())
