"""What a drawing says about the picture: the subject's shape, light, lines, tones and colours, and its shadow."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage
from scipy.ndimage import gaussian_filter as blur
from scipy.special import logit
from torch import Tensor

from sketch2photo.clip_guided.silhouette import Mask, silhouette
from sketch2photo.framing import INK, Square

SIDE = 256  # of the subject's square; the lengths below are in its pixels
LIGHT, LIFT = 1.2, 0.25

Array = NDArray[np.floating]


class Drawing(NamedTuple):
    """Maps [C, 256, 256] over the subject's square. Stacked for a batch, each gains a leading axis."""

    alpha: Tensor  # where the subject hides the backdrop
    shadow: Tensor  # that it casts on the backdrop
    base: Tensor  # the subject's RGB logits before any step
    lines: Tensor  # pen strokes, without filled areas
    coloured: Tensor  # where the user chose the colour


def read_drawing(sketch: Image.Image, square: Square, edge: float) -> Drawing:
    """`edge` is how soft the subject's outline is."""
    rgb = np.asarray(square.cut(sketch, SIDE), dtype=np.float32).transpose(2, 0, 1) / 255
    ink = 1 - rgb.min(0)
    drawn = ink > INK * min(1, ink.max())
    inside = silhouette(drawn)
    brush = int(1.8 * _pen_width(drawn)) | 1
    fills = ndimage.grey_opening(ink, brush)
    coloured = _coloured(rgb, drawn & (fills < INK), brush)
    tone = (1 - rgb.mean(0)) * fills / np.maximum(ink, 1e-3)
    colour = logit(0.05 + 0.9 * rgb)
    base = LIFT + LIGHT * _cushion(inside) - 2.4 * blur(tone, 0.7) + coloured * (colour - colour.mean(0))
    # Where no stroke marks the outline, we only guessed it, so it fades.
    guessed = (ndimage.distance_transform_edt(~drawn) / 8 - 0.3).clip(0, 1)
    alpha = (1 - guessed) * blur(inside * 1.0, edge) + guessed * blur(inside * 1.0, 6)
    maps = (alpha, _contact_shadow(inside), base, blur(ink - fills, 1), coloured)
    return Drawing(*(torch.from_numpy(m).float().reshape(-1, SIDE, SIDE) for m in maps))


def _pen_width(drawn: Mask) -> float:
    depth = ndimage.distance_transform_edt(drawn)
    ridges = depth[drawn & (depth == ndimage.maximum_filter(depth, 3))]
    return float(np.clip(2 * np.median(ridges), 2, 12)) if ridges.size else 2


def _coloured(rgb: Array, strokes: Mask, brush: int) -> Array:
    """Filled colour counts, and so do strokes in another colour than the main pen's. A blue pen means nothing."""
    chroma = rgb - rgb.mean(0)
    strength = np.linalg.norm(chroma, axis=0)
    hue = chroma / np.maximum(1 - rgb.min(0), 0.05)  # the same at a stroke's faint edge as at its centre
    pen = np.median(hue[:, strokes], axis=1) if strokes.any() else np.zeros(3)
    other_pen = np.linalg.norm(hue - pen[:, None, None], axis=0) > 0.25
    return blur((np.where(other_pen, strength, ndimage.grey_opening(strength, brush)) / 0.08 - 0.3).clip(0, 1), 0.7)


def _cushion(inside: Mask) -> Array:
    """The shading of the silhouette, if it were inflated and lit from above."""
    depth = ndimage.distance_transform_edt(inside)
    dy, dx = np.gradient(blur(np.sqrt(depth * (2 * depth.max() - depth)), 3))
    return (0.6 * dy + 0.3 * dx + 0.75) / np.sqrt(1 + dx**2 + dy**2) - 0.7


def _contact_shadow(inside: Mask) -> Array:
    """A band at the subject's feet, darkest under the parts that come closest to the ground."""
    rows = np.arange(SIDE)[:, None]
    height = (rows * inside).max() - rows
    nearness = (inside * np.exp(-height.clip(0) / 20)).max(0)
    return blur(nearness, 8) * np.exp(-(((height - 3) / 9) ** 2))
