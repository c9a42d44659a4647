"""The critic that holds a picture to its plan: at each place, DINOv2 should see the token that was planned there."""

import torch
import torch.nn.functional as F
from torch import Tensor

from sketch2photo.models.dinov2 import PATCH, TAPS, Dinov2

TURN = 0.05  # radians, at most


def plan_fit(dinov2: Dinov2, images: Tensor, plan: Tensor) -> Tensor:
    """How well each patch [B, h, w] of RGB [B, 3, 14 h, 14 w] fits its planned token [B, 1152, h, w]."""
    seen, wanted = (tokens.unflatten(1, (len(TAPS), -1)) for tokens in (dinov2(images)[0], plan))
    return F.cosine_similarity(seen, wanted, dim=2).sum(1)


def plan_gradient(dinov2: Dinov2, picture: Tensor, plan: Tensor, grid: tuple[int, int], jitter: Tensor) -> Tensor:
    """How pictures [B, 3, H, W] should change to fit the plans' tokens [B, 1152, h, w], when seen as `grid` patches.

    `jitter` [B, 3] in [0, 1) shifts and turns each view, so that the patches' seams never fall twice in one place.
    """
    (rows, columns), (x, y, turn) = grid, (2 * jitter - 1).unbind(1)
    cos, sin = (TURN * turn).cos(), (TURN * turn).sin()
    aims = torch.stack([cos, -sin * rows / columns, x / columns, sin * columns / rows, cos, y / rows], 1).view(-1, 2, 3)

    def viewed(maps: Tensor, cell: int) -> Tensor:
        places = F.affine_grid(aims, [len(aims), 1, rows * cell, columns * cell], align_corners=False)
        return F.grid_sample(maps, places, padding_mode="reflection", align_corners=False)

    with torch.enable_grad():
        picture = picture.detach().requires_grad_()
        view = F.interpolate(picture, (rows * PATCH, columns * PATCH), mode="bilinear", antialias=True)
        return torch.autograd.grad(plan_fit(dinov2, viewed(view, PATCH), viewed(plan, 1)).sum(), picture)[0]
