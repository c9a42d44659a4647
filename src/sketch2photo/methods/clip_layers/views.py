"""Random views of the layers canvas: whole and noisy at first, which settles the shape, then closer and cleaner."""

from dataclasses import replace

import torch
import torch.nn.functional as F
from torch import Tensor

from sketch2photo.methods.clip_layers.canvas import Layers
from sketch2photo.models.clip import GRID, PATCH
from sketch2photo.runtime.rng import BatchRng

PATCHES = 16  # of CLIP's 49 in a view; a third of the work, at the scale that it was trained on
CLASSIFIER_SIDE = 128
FIRST_ZOOM, WIDEST = 0.95, 1.1  # a view's side, as a share of the subject's square
FIRST_NOISE, LAST_NOISE = 0.4, 0.1


class ViewSampler:
    """Takes `count` views of each picture a step. Every second step, one of them takes in the backdrop."""

    def __init__(self, rng: BatchRng, count: int, closest: float, wide_first: bool) -> None:
        self._rng, self._count, self._closest, self._wide = rng, count, closest, not wide_first
        self._grain = rng.normal(2**17)  # slices of this are much cheaper than fresh noise
        self._shots = 0

    def patches(self, layers: Layers, progress: float) -> tuple[Tensor, Tensor]:
        """For CLIP: some patches [B * K, N, 3, 32, 32] of each view, mostly on the subject, and their places."""
        aims = self._aim(layers, progress)
        centres = _grid(aims, GRID).flatten(2, 3)  # [B, K, 49, 2]
        preference = (
            2
            * F.grid_sample(F.adaptive_avg_pool2d(layers.matte[:, :1].detach(), 16), centres, align_corners=False)[:, 0]
        )
        if self._wide:
            preference[:, -1] = 0
        gumbels = -(-self._rng.uniform(self._count, GRID**2).log()).log()
        chosen = (preference + gumbels).topk(PATCHES).indices  # [B, K, N]
        offsets = _grid(F.pad(aims[..., :2] / GRID, (0, 1)), PATCH)  # [B, K, 32, 32, 2]
        places = centres.take_along_dim(chosen[..., None], 2)[:, :, :, None, None] + offsets[:, :, None]
        return self._augment(layers, places, progress), chosen.flatten(0, 1)

    def whole(self, layers: Layers, progress: float, *, backdrop_share: float) -> tuple[Tensor]:
        """For the classifier: views [B * K, 3, S, S]."""
        places = _grid(self._aim(layers, progress), CLASSIFIER_SIDE)[:, :, None]
        return (self._augment(replace(layers, backdrop_share=backdrop_share), places, progress)[:, 0],)

    def _aim(self, layers: Layers, progress: float) -> Tensor:
        """Affine maps [B, K, 2, 3] from a view to the subject's square. The views span the range of zooms."""
        self._wide = not self._wide
        spread, turn, x, y, flip, widening = self._rng.uniform(6, self._count).unbind(1)
        closest = FIRST_ZOOM + (self._closest - FIRST_ZOOM) * progress
        zoom = closest + (WIDEST - closest) * (torch.arange(self._count, device=x.device) + spread) / self._count
        shift = (2 * torch.stack([x, y], -1) - 1) * ((1 - zoom).abs() + 0.06)[..., None]
        if self._wide:
            towards = widening[:, -1].sqrt()
            zoom[:, -1] = torch.lerp(zoom[:, -1], layers.frame[:, 2].clamp(min=WIDEST), towards)
            shift[:, -1] += layers.frame[:, :2] * towards[:, None]
        turn, flip = 0.3 * (turn - 0.5), torch.where(flip < 0.5, -1, 1)
        cos, sin = zoom * turn.cos(), zoom * turn.sin()
        return torch.stack([cos * flip, -sin, shift[..., 0], sin * flip, cos, shift[..., 1]], -1).unflatten(-1, (2, 3))

    def _augment(self, layers: Layers, places: Tensor, progress: float) -> Tensor:
        """Pixels [B * K, N, 3, S, S] at `places` [B, K, N, S, S, 2], under random exposure and noise."""
        pixels = layers.sample(places.flatten(1, 3)).unflatten(2, places.shape[1:4]).movedim(1, 3)
        contrast, saturation, brightness, noise = self._rng.uniform(4, self._count, 1, 1, 1, 1).unbind(1)
        # Views have more contrast and colour than the canvas, so the critics ask less of either.
        contrast, saturation = 1.05 + 0.3 * contrast, 0.95 + 0.6 * saturation
        level = 0.45 * (1 - contrast) + 0.1 * (brightness - 0.5)
        grey = torch.addcmul(level, pixels.mean(3, keepdim=True), contrast * (1 - saturation))
        self._shots += 1
        grain = self._grain.narrow(1, self._shots * 7919 % 2**15, pixels[0, 0].numel()).view_as(pixels[:, :1])
        noise = noise * (FIRST_NOISE + (LAST_NOISE - FIRST_NOISE) * progress)
        return torch.addcmul(torch.addcmul(grey, pixels, contrast * saturation), noise, grain).flatten(0, 1)


def _grid(aims: Tensor, side: int) -> Tensor:
    """The places [B, K, S, S, 2] of a view's pixels."""
    steps = torch.linspace(-1 + 1 / side, 1 - 1 / side, side, device=aims.device)
    across, down, origin = aims[:, :, None, None].unbind(-1)
    return (across * steps[:, None] + origin) + down * steps[:, None, None]
