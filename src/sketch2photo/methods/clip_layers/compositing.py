"""Cutting a painted thing out, and standing it in front of something else. Maps are [1, C, H, W]."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from sketch2photo.images.pixels import blurred, resized

Box = tuple[int, int, int, int]  # left, top, right and bottom, in the picture's pixels

FRINGE = 0.004  # of a thing's longer side: the band inside its outline that may hold some of its old backdrop
EDGE = 0.6  # of the matte's pixels: a lens draws no edge sharper
CONTACT, CAST, DROP = 0.6, 0.42, 0.2  # how much light each kind of shadow takes


@dataclass(frozen=True)
class Cutout:
    box: Box
    rgb: Tensor  # continued past the edge, so that no blend or resampling can bring out a halo
    alpha: Tensor

    @classmethod
    def of(cls, box: Box, painted: Tensor, matte: Tensor) -> "Cutout":
        """From a picture of the box and the thing's matte in it, each at any resolution."""
        shape, matte = (box[3] - box[1], box[2] - box[0]), blurred((2.5 * matte - 0.9).clamp(0, 1), EDGE)
        fringe, solid = max(1, round(FRINGE * max(painted.shape[2:]))), resized(matte, painted.shape[2:])
        core = -F.max_pool2d(-solid, 2 * fringe + 1, 1, fringe)
        # Thin parts have no core, and keep what they can of their own.
        rgb = continued(painted, core + 0.05 * solid**4, 0.7 * fringe)
        return cls(box, resized(rgb, shape), resized(matte, shape))

    @property
    def foot(self) -> int:
        """The picture's lowest row that it covers."""
        rows = self.alpha.amax(3).flatten()
        return self.box[1] + int((torch.arange(len(rows), device=rows.device) * (rows > 0.5 * rows.max())).max())

    def placed(self, shape: tuple[int, int]) -> Tensor:
        """RGBA over the whole picture."""
        left, top, right, bottom = self.box
        return F.pad(torch.cat([self.rgb, self.alpha], 1), (left, shape[1] - right, top, shape[0] - bottom))


def continued(maps: Tensor, known: Tensor, sigma: float) -> Tensor:
    """`maps` where `known` is 1, and elsewhere the mean of the known places nearby."""
    weighted = torch.cat([maps * known, known], 1)
    near = blurred(weighted, sigma) + 1e-3 * blurred(weighted, 4 * sigma) + 1e-6 * weighted.mean((2, 3), keepdim=True)
    return torch.lerp(near[:, :-1] / (near[:, -1:] + 1e-20), maps, known.clamp(max=1))


def over(front: Tensor, back: Tensor) -> Tensor:
    """RGBA over RGBA, neither premultiplied. Where both are clear, a colour of `front`'s is kept."""
    alpha = torch.lerp(back[:, 3:], torch.ones_like(back[:, 3:]), front[:, 3:])
    share = torch.where(alpha > 0, front[:, 3:] / alpha.clamp(min=1e-9), front.any(1, keepdim=True))
    return torch.cat([torch.lerp(back[:, :3], front[:, :3], share), alpha], 1)


def shadow(alpha: Tensor, foot: int, ground: Tensor, wall: Tensor | float) -> Tensor:
    """How much light is lost around a thing that stands on the row `foot`, or hangs on a `wall`."""
    size = float(alpha.sum()) ** 0.5 + 1
    above = (foot - torch.arange(alpha.shape[2], device=alpha.device)[:, None]).clamp(min=0)
    touching = alpha * (-((above / (0.13 * size)) ** 2)).exp()
    contact = blurred(_moved(touching, foot, 1, 0, 0.012 * size), 0.014 * size + 0.5)
    cast = blurred(_moved(alpha, foot, 0.16, 0.12, 0.035 * size), 0.045 * size + 0.5)
    drop = blurred(_moved(alpha, foot, 1, 0, 0.03 * size), 0.04 * size + 0.5)
    return 1 - (1 - CONTACT * ground * contact) * (1 - CAST * ground * cast) * (1 - DROP * wall * drop)


def _moved(maps: Tensor, row: int, squash: float, lean: float, down: float) -> Tensor:
    """Squashed towards `row`, leaning to the right by that much of their height above it, and moved `down`."""
    height, width = maps.shape[2:]
    above = (row + down - torch.arange(height, device=maps.device)[:, None]) / squash
    x, y = torch.broadcast_tensors(torch.arange(width, device=maps.device) - lean * above, row - above)
    places = torch.stack([(2 * x + 1) / width - 1, (2 * y + 1) / height - 1], -1)
    return F.grid_sample(maps, places[None], align_corners=False)
