"""The scores that need no model: whether a photo follows the strokes, and whether it looks painted."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image, ImageFilter
from scipy.stats import mannwhitneyu
from torch import Tensor

from sketch2photo.evaluation.metrics import Row
from sketch2photo.evaluation.pictures import SIDE, Picture
from sketch2photo.images.pixels import to_tensor

# The medians of `mottle` and `patchiness` over 250 ImageNet photos of the Sketchy Database, 25 of each of the
# MaskSketch paper's ten classes, each resized whole from 256 to 224 px with Lanczos.
REAL_MOTTLE, REAL_PATCHINESS = 0.015463, 0.077507

EDGE_BLUR, EDGE_SLACK = 1.5, 2  # px: the blur leaves out texture, and an edge may miss its stroke by the slack
FINE, COARSE = 3, 11  # px: blotches lie between these sizes


def score_pixels(pictures: Sequence[Picture]) -> list[Row]:
    return [
        {
            "structure": structure(picture.area, picture.strokes),
            "mottle": mottle(pixels_of(picture.area)) / REAL_MOTTLE,
            "patchiness": patchiness(pixels_of(picture.area)) / REAL_PATCHINESS,
        }
        for picture in pictures
    ]


def pixels_of(area: Image.Image) -> Tensor:
    """[3, SIDE, SIDE] in [0, 1]."""
    return to_tensor(area, (SIDE, SIDE))


def structure(area: Image.Image, strokes: np.ndarray) -> float | None:
    """The chance that an edge on a stroke is stronger than one elsewhere, rescaled from 0 (unrelated) to 1."""
    if strokes.all() or not strokes.any():
        return None
    slopes = torch.stack(torch.gradient(pixels_of(area.filter(ImageFilter.GaussianBlur(EDGE_BLUR))), dim=(1, 2)))
    edges = F.max_pool2d(slopes.square().sum((0, 1))[None], 2 * EDGE_SLACK + 1, 1, EDGE_SLACK)[0].double().numpy()
    on, off = edges[strokes], edges[~strokes]
    return float(2 * mannwhitneyu(on, off).statistic / (len(on) * len(off)) - 1)


def mottle(pixels: Tensor) -> float:
    """How blotchy the calmest quarter of the middle is. A photo has smooth parts; a painted picture has none."""
    grey = pixels.mean(0, keepdim=True)
    blotches = (_box_blur(grey, FINE) - _box_blur(grey, COARSE)).abs()
    return _middle_cells(blotches, cell=7, border=6).quantile(0.25).item()


def patchiness(pixels: Tensor) -> float:
    """How much the colour, without its lightness, varies over the middle."""
    return _middle_cells(pixels - pixels.mean(0), cell=8, border=5).var(1).sum().sqrt().item()


def _box_blur(pixels: Tensor, side: int) -> Tensor:
    return F.avg_pool2d(pixels, side, stride=1, padding=side // 2, count_include_pad=False)


def _middle_cells(pixels: Tensor, cell: int, border: int) -> Tensor:
    """[C, cells]: the means of squares of `cell` px, without the outer `border` squares."""
    return F.avg_pool2d(pixels, cell)[:, border:-border, border:-border].flatten(1)
