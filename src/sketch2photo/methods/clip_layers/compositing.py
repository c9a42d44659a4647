"""Cutting a painted thing out, and standing it in front of something else. Maps are [1, C, H, W]."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from sketch2photo.images.pixels import blurred, grown, resized, sampled
from sketch2photo.methods.clip_layers.scene.masks import Box

Resize = Callable[[Tensor, Sequence[int]], Tensor]  # as `resized`

FRINGE = 0.004  # of a thing's longer side: the band inside its outline that may hold some of its old backdrop
EDGE = 0.6  # of the matte's pixels: a lens draws no edge sharper
CONTACT, CAST, DROP, OCCLUSION = 0.7, 0.52, 0.2, 0.5  # how much light each kind of shadow takes


@dataclass(frozen=True)
class Cutout:
    box: Box  # in the picture's pixels
    rgb: Tensor  # continued past the edge, so that no blend or resampling can bring out a halo
    alpha: Tensor

    @classmethod
    def of(cls, box: Box, painted: Tensor, matte: Tensor, resize: Resize) -> "Cutout":
        """From a picture of the box and the object's matte in it, each at any resolution."""
        shape, matte = (box[3] - box[1], box[2] - box[0]), blurred(_hardened(matte), EDGE)
        fringe, solid = max(1, round(FRINGE * max(painted.shape[2:]))), resized(matte, painted.shape[2:])
        core = -grown(-solid, fringe)
        # Thin parts have no core, and keep what they can of their own.
        rgb, alpha = continued(painted, core + 0.05 * solid**4, 0.7 * fringe), resized(matte, shape)
        return cls(box, resize(rgb, shape), _hardened(alpha) if shape[0] > 2 * matte.shape[2] else alpha)

    @property
    def foot(self) -> int:
        """The picture's lowest row that it covers."""
        rows = self.alpha.amax(3).flatten()
        return self.box[1] + int((torch.arange(len(rows)) * (rows > 0.5 * rows.max())).max())

    @property
    def extent(self) -> float:
        """The side of a square of its area."""
        return float(self.alpha.sum()) ** 0.5 + 1

    def shrunk(self, shape: Sequence[int], small: Sequence[int]) -> Tensor:
        """Premultiplied RGBA over a whole picture of that `shape`, brought to the shape `small`."""
        left, top, right, bottom = (
            edge * small[axis] / shape[axis] for edge, axis in zip(self.box, (1, 0, 1, 0), strict=True)
        )
        left, top, height, width = int(left), int(top), max(1, round(bottom - top)), max(1, round(right - left))
        own = resized(torch.cat([self.rgb * self.alpha, self.alpha], 1), (height, width))
        return F.pad(own, (left, small[1] - left - width, top, small[0] - top - height))


def stacked(picture: Tensor, cutouts: Sequence[Cutout]) -> Tensor:
    """The `cutouts` from back to front, over RGB or RGBA that is not premultiplied. It draws on `picture` itself."""
    covered = picture[:, 3:] if picture.shape[1] == 4 else torch.zeros_like(picture[:, :1])
    for cutout in cutouts:
        left, top, right, bottom = cutout.box
        under, earlier, alpha = (
            picture[:, :3, top:bottom, left:right],
            covered[..., top:bottom, left:right],
            cutout.alpha,
        )
        if earlier.any():  # a cat's shadow on the sofa
            under *= 1 - OCCLUSION * earlier * resized(blurred(resized(alpha, (48, 48)), 1.5), alpha.shape[2:])
        earlier += alpha * (1 - earlier)
        # Where all is clear it takes the cutout's colour, or shrinking the picture would darken the edge.
        under.lerp_(cutout.rgb, (alpha + 1e-6) / (earlier + 1e-6) if picture.shape[1] == 4 else alpha)
    return picture


def continued(maps: Tensor, known: Tensor, sigma: float) -> Tensor:
    """`maps` where `known` is 1, and elsewhere the mean of the known places nearby."""
    weighted = torch.cat([maps * known, known], 1)
    near = blurred(weighted, sigma) + 1e-3 * blurred(weighted, 4 * sigma) + 1e-6 * weighted.mean((2, 3), keepdim=True)
    return torch.lerp(near[:, :-1] / (near[:, -1:] + 1e-20), maps, known.clamp(max=1))


def shadow(alpha: Tensor, foot: float, ground: Tensor, wall: Tensor | float) -> Tensor:
    """How much light is lost around a thing that stands on the row `foot`, or hangs on a `wall`."""
    size = float(alpha.sum()) ** 0.5 + 1
    above = (foot - torch.arange(alpha.shape[2])[:, None]).clamp(min=0)
    touching = alpha * (-((above / (0.13 * size)) ** 2)).exp()
    contact = blurred(_moved(touching, foot, 1, 0, 0.012 * size), 0.014 * size + 0.5)
    cast = blurred(_moved(alpha, foot, 0.16, 0.12, 0.035 * size), 0.045 * size + 0.5)
    drop = blurred(_moved(alpha, foot, 1, 0, 0.03 * size), 0.04 * size + 0.5)
    # The ground is darkest under what hangs low over it, as a car's body does.
    overhang = blurred((alpha * (-above / (0.5 * size)).exp()).amax(2, keepdim=True), 0.05 * size + 0.5)
    rows = torch.arange(alpha.shape[2])[:, None] - foot + 0.035 * size
    cast = cast.maximum(1.25 * overhang * (-((rows / (0.07 * size)) ** 2)).exp()).clamp(max=1)
    return 1 - (1 - CONTACT * ground * contact) * (1 - CAST * ground * cast) * (1 - DROP * wall * drop)


def _moved(maps: Tensor, row: float, squash: float, lean: float, down: float) -> Tensor:
    """Squashed towards `row`, leaning to the right by that much of their height above it, and moved `down`."""
    height, width = maps.shape[2:]
    above = (row + down - torch.arange(height)[:, None]) / squash
    return sampled(maps, torch.arange(width) - lean * above, row - above)


def _hardened(matte: Tensor) -> Tensor:
    """Nothing is half there, and the edge lies a little inside the pen's stroke."""
    return (2.5 * matte - 0.9).clamp(0, 1)
