"""Random views of the picture for the critics: whole and noisy at first, which settles the shape, then closer."""

import torch
import torch.nn.functional as F
from torch import Tensor

from sketch2photo.images.pixels import resized, saturated
from sketch2photo.methods.clip_layers.layout import Layout
from sketch2photo.models import clip, dinov2
from sketch2photo.runtime.rng import BatchRng

PATCHES = 16  # of CLIP's 49 in a view: a third of the work, at the scale that it was trained on
TOKENS = 11  # a side of DINOv2's views
CLASSIFIER_SIDE = 128
FIRST_ZOOM, LAST_ZOOM, WIDEST = 0.75, 0.33, 1.05  # a view's side, as a share of the subject's square
FIRST_NOISE, LAST_NOISE = 0.24, 0.06
BACKDROP_WEIGHT = 0.2  # against the subject's 1
TURN = 0.25  # radians, from one side to the other
CONTRAST = 0.15  # how much more than the picture a view may have


class ViewSampler:
    """Takes `count` views a step, which span the range of zooms. Every second step, one takes in the backdrop."""

    def __init__(self, layout: Layout, rng: BatchRng, count: int) -> None:
        self._layout, self._rng, self._count, self._shots = layout, rng, count, 0
        self._matte = resized(layout.matte, layout.shape(min(32 / layout.share, 128)))
        self._noise = rng.normal(2**19)[0]  # slices of this are much cheaper than fresh noise

    def tokens(self, picture: Tensor, progress: float) -> tuple[Tensor, Tensor, Tensor]:
        """For DINOv2: views [K, 3, S, S], the planned tokens there [K, 1152, n, n], and how much each counts."""
        aims = self._aim(progress)
        centres = _grid(aims, TOKENS)
        weights = BACKDROP_WEIGHT + (2 * _sample(self._matte, centres)[:, 0]).clamp(max=1)
        views = self._augmented(_sample(picture, _grid(aims, TOKENS * dinov2.PATCH)), progress)
        return views, _sample(self._layout.tokens, centres), weights

    def whole(self, picture: Tensor, progress: float) -> tuple[Tensor]:
        """For the classifier: views [K, 3, S, S]. It has no say in the backdrop, or it would paint parts there."""
        share = resized(self._matte, picture.shape[2:]).mul(2).clamp(max=1)
        places = _grid(self._aim(progress / 2), CLASSIFIER_SIDE)
        return (self._augmented(_sample(torch.lerp(picture.detach(), picture, share), places), progress),)

    def patches(self, picture: Tensor, progress: float) -> tuple[Tensor, Tensor]:
        """For CLIP: some patches [K, N, 3, 32, 32] of each view, mostly on the subject, and their places."""
        aims = self._aim(progress)
        centres = _grid(aims, clip.GRID)
        gumbels = -(-self._rng.uniform(self._count, clip.GRID**2)[0].log()).log()
        chosen = (2 * _sample(self._matte, centres).flatten(1) + gumbels).topk(PATCHES).indices  # [K, N]
        offsets = _grid(F.pad(aims[..., :2] / clip.GRID, (0, 1)), clip.PATCH)  # [K, 32, 32, 2]
        places = centres.flatten(1, 2).take_along_dim(chosen[..., None], 1)[:, :, None, None] + offsets[:, None]
        views = self._augmented(_sample(picture, places.flatten(1, 2)), progress)
        return views.unflatten(2, (PATCHES, -1)).transpose(1, 2), chosen

    def _aim(self, progress: float) -> Tensor:
        """Affine maps [K, 2, 3] from a view to the picture."""
        self._shots += 1
        spread, turn, x, y, widening = self._rng.uniform(5, self._count)[0]
        closest = FIRST_ZOOM + (LAST_ZOOM - FIRST_ZOOM) * progress
        zoom = closest + (WIDEST - closest) * (torch.arange(self._count, device=x.device) + spread) / self._count
        shift = (2 * torch.stack([x, y], 1) - 1) * ((1 - zoom[:, None]).abs() + 0.06)
        scales, centre = self._layout.window.diagonal(), self._layout.window[:, 2]
        shift = centre + scales * shift
        if self._shots % 2 == 0:
            zoom[-1] = torch.lerp(zoom[-1], (1 / scales.min()).clamp(min=WIDEST), widening[-1])
            shift[-1] = shift[-1] * (1 - widening[-1])
        cos, sin = zoom * (TURN * (turn - 0.5)).cos(), zoom * (TURN * (turn - 0.5)).sin()
        turning = torch.stack([cos, -sin, sin, cos], 1).view(-1, 2, 2)
        return torch.cat([scales[:, None] * turning, shift[..., None]], 2)

    def _augmented(self, views: Tensor, progress: float) -> Tensor:
        """Views have noise, and more contrast and colour than the picture, so that the critics ask less of either."""
        contrast, saturation, brightness, noise = self._rng.uniform(4, self._count, 1, 1, 1)[0]
        views = saturated(views, 0.95 + 2 * CONTRAST * saturation)
        views = 0.45 + (views - 0.45) * (1.05 + CONTRAST * contrast) + 0.1 * (brightness - 0.5)
        grain = self._noise.narrow(0, self._shots * 7919 % 2**18, views.numel()).view(views.shape)
        return torch.addcmul(views, noise * (FIRST_NOISE + (LAST_NOISE - FIRST_NOISE) * progress), grain)


def _sample(maps: Tensor, places: Tensor) -> Tensor:
    """Maps [1, C, H, W] at places [K, h, w, 2], as [K, C, h, w]."""
    return F.grid_sample(maps.expand(len(places), -1, -1, -1), places, padding_mode="border", align_corners=False)


def _grid(aims: Tensor, side: int) -> Tensor:
    """The places [K, S, S, 2] of a view's pixels."""
    steps = torch.linspace(-1 + 1 / side, 1 - 1 / side, side, device=aims.device)
    across, down, origin = aims[:, None, None].unbind(-1)
    return (across * steps[:, None] + origin) + down * steps[:, None, None]
