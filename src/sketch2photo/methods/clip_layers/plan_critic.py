"""The critic that holds a picture to its plan: at each place, DINOv2 should see the token that was planned there."""

import torch
import torch.nn.functional as F
from torch import Tensor

from sketch2photo.models.dinov2 import PATCH, WIDTH, Dinov2

TURN = 0.05  # radians, at most


def plan_fit(dinov2: Dinov2, images: Tensor, plan: Tensor, places: Tensor | None = None) -> Tensor:
    """How well each patch [B, N] of RGB [B, 3, 14 h, 14 w] fits its planned token [B, 384 taps, h, w].

    DINOv2 runs only as deep as the plan has taps, and sees only the patches at `places` [B, N] if they are given.
    """
    taps, wanted = plan.shape[1] // WIDTH, plan.flatten(2).mT
    seen = dinov2(images, places, taps)[0].flatten(2).mT
    if places is not None:
        wanted = wanted.take_along_dim(places[..., None], 1)
    seen, wanted = (tokens.contiguous().unflatten(2, (taps, -1)) for tokens in (seen, wanted))
    # Spelled out, since the backward pass of `cosine_similarity` is several times slower.
    return ((seen * F.normalize(wanted, dim=3)).sum(3) * seen.square().sum(3).rsqrt()).sum(2)


def plan_gradient(
    dinov2: Dinov2, picture: Tensor, plan: Tensor, grid: tuple[int, int], jitter: Tensor, places: Tensor | None = None
) -> Tensor:
    """How pictures [B, 3, H, W] should change to fit the plans' tokens [B, C, h, w], when seen as `grid` patches.

    `jitter` [B, 3] in [0, 1) shifts and turns each view, so that the patches' seams never fall twice in one place.
    """
    (rows, columns), (x, y, turn) = grid, (2 * jitter - 1).unbind(1)
    cos, sin = (TURN * turn).cos(), (TURN * turn).sin()
    aims = torch.stack([cos, -sin * rows / columns, x / columns, sin * columns / rows, cos, y / rows], 1).view(-1, 2, 3)

    def viewed(maps: Tensor, cell: int) -> Tensor:
        points = F.affine_grid(aims, [len(aims), 1, rows * cell, columns * cell], align_corners=False)
        return F.grid_sample(maps, points, padding_mode="reflection", align_corners=False)

    with torch.enable_grad():
        picture = picture.detach().requires_grad_()
        view = F.interpolate(picture, (rows * PATCH, columns * PATCH), mode="bilinear", antialias=True)
        return torch.autograd.grad(plan_fit(dinov2, viewed(view, PATCH), viewed(plan, 1), places).sum(), picture)[0]
