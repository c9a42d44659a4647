"""The painter's two jobs: a first picture from the plan's flat colours, and a finished one from the underpainting."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from sketch2photo.images.pixels import blurred, resized
from sketch2photo.methods.clip_layers.layout import Layout
from sketch2photo.methods.clip_layers.plan_critic import plan_gradient
from sketch2photo.models.dinov2 import WIDTH, Dinov2
from sketch2photo.models.painter import STRIDE, Condition, remember
from sketch2photo.models.planner import GRID
from sketch2photo.runtime.rng import BatchRng
from sketch2photo.weights.trained import Trained

SMALLEST_CELL, LARGEST_CELL = 12, 35  # the pixels to a token that the painter was trained on
PATCH_SIDES = (21, 19)  # the pixels to one of the critic's patches, step by step
TILE = 640  # the critic sees a larger picture in pieces, as attention grows with the square of the area
TAPS = 2  # of DINOv2's three; the last adds nothing to fine detail
MARGIN, CHANCE = 0.13, 0.25  # the share of patches that the critic sees beyond the subject, and luck's part in them
UNSHARP = 0.4
COUNT_STEP = 32  # counts of patches are multiples of it, as each new one needs new kernels


@dataclass(frozen=True)
class Painting:
    trained: Trained
    dinov2: Dinov2
    layout: Layout
    rng: BatchRng

    def first_picture(self, longer: float) -> Tensor:
        """RGB [1, 3, H, W] with that longer side, in one pass."""
        shape = self.layout.shape(longer, STRIDE)
        subject, backdrop = resized(self.layout.colours, shape).chunk(2, 1)
        flat = torch.lerp(backdrop, subject, resized(self.layout.matte, shape))
        return self.layout.restored(self._step(flat, flat.new_zeros(1, 6, *shape), 0, self._condition(flat)))

    def finish(self, underpainting: Tensor, longer: int, steps: int) -> Iterator[Tensor]:
        """Yield the picture after each step. It stays below `longer` if that would be finer than the painter knows."""
        return self._painted(self._enlarged(underpainting, longer), steps)

    def sharpened(self, underpainting: Tensor, longer: int) -> Tensor:
        """At the size that `finish` gives, but by an unsharp mask alone, for when there is no step to spare."""
        detail = underpainting - blurred(underpainting, 1)
        return self._enlarged(underpainting + UNSHARP * detail, longer)

    def _enlarged(self, picture: Tensor, longer: int) -> Tensor:
        size = max(min(longer, LARGEST_CELL * GRID / self.layout.share), *picture.shape[2:])
        return self.layout.restored(F.interpolate(picture, self.layout.shape(size, STRIDE), mode="bicubic"))

    def _painted(self, picture: Tensor, steps: int) -> Iterator[Tensor]:
        condition, gradients = self._condition(picture), picture.new_zeros(1, 6, *picture.shape[2:])
        for step in range(steps):
            gradients = remember(gradients, self._gradient(picture, PATCH_SIDES[step % len(PATCH_SIDES)]))
            yield (picture := self._step(picture, gradients, step + 1, condition))

    def _step(self, picture: Tensor, gradients: Tensor, step: int, condition: Condition) -> Tensor:
        painted = self.trained.painter(picture, gradients, picture.new_full([1], step), condition)
        return (picture + _without_dots(painted - picture)).clamp(-0.1, 1.1)

    def _condition(self, base: Tensor) -> Condition:
        layout, (height, width) = self.layout, base.shape[2:]
        cell = base.new_full([1], max(height, width) * layout.share / GRID).clamp(SMALLEST_CELL, LARGEST_CELL)
        matte, drawing = (resized(maps, (height, width)) for maps in (layout.matte, layout.drawing))
        return self.trained.painter.condition(base, matte, drawing, layout.tokens, cell)

    def _gradient(self, picture: Tensor, patch: int) -> Tensor:
        rows, columns = (-(-side // TILE) for side in picture.shape[2:])
        grid = (max(1, round(picture.shape[2] / rows / patch)), max(1, round(picture.shape[3] / columns / patch)))
        shape = (rows * grid[0], columns * grid[1])
        plan = resized(self.trained.raw(self.layout.tokens)[:, : TAPS * WIDTH], shape)

        def tiles(maps: Tensor) -> list[Tensor]:
            return [tile for band in maps.tensor_split(rows, 2) for tile in band.tensor_split(columns, 3)]

        gradient = torch.empty_like(picture)
        maps = (gradient, picture, plan, resized(self.layout.matte, shape))
        for place, tile, tokens, matte in zip(*map(tiles, maps), strict=True):
            seen = _worth_seeing(matte, CHANCE * self.rng.uniform(1, *grid))
            place.copy_(plan_gradient(self.dinov2, tile, tokens, grid, self.rng.uniform(3), seen))
        return gradient


def _worth_seeing(matte: Tensor, chance: Tensor) -> Tensor | None:
    """The places [1, N] of the subject's patches, and of a margin. The backdrop is out of focus, and needs no detail.

    A GPU sees them all, since fixed shapes are worth more there than fewer patches.
    """
    if not matte.is_cpu:
        return None
    count = COUNT_STEP * math.ceil((float(matte.sum()) + MARGIN * matte.numel()) / COUNT_STEP)
    subject = (4 * matte).clamp(max=1)
    return (subject + F.avg_pool2d(subject, 3, 1, 1) + chance).flatten(1).topk(min(count, matte.numel())).indices


def _without_dots(change: Tensor) -> Tensor:
    """Asked for texture, the painter sets a ringed dot on the last pixel of each cell. This fills it in."""
    before, after = 3, STRIDE - 3  # brings each dot to the middle of a cell's first 5 x 5 pixels
    padded = F.pad(change, (before, after, before, after), "replicate").contiguous()
    cells = padded.unflatten(3, (-1, STRIDE)).unflatten(2, (-1, STRIDE))[:, :, :, :5, :, :5]
    shares = torch.linspace(0.25, 0.75, 3, device=change.device)
    down = torch.lerp(cells[:, :, :, :1, :, 1:4], cells[:, :, :, 4:, :, 1:4], shares[:, None, None])
    across = torch.lerp(cells[:, :, :, 1:4, :, :1], cells[:, :, :, 1:4, :, 4:], shares)
    cells[:, :, :, 1:4, :, 1:4] = (down + across) / 2
    return padded[..., before:-after, before:-after]
