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

from sketch2photo.methods.clip_layers.looks import Tint
from sketch2photo.methods.clip_layers.silhouette import Mask, silhouette
from sketch2photo.sketch.framing import INK, Square

SIDE = 256  # of the subject's square when we find its shape; the lengths below are in these pixels
DETAIL = 2  # tones and colours are read this many times finer
LIGHT, LIFT = 1.2, 0.25

Array = NDArray[np.floating]


class Drawing(NamedTuple):
    """Maps [C, S, S] over the subject's square. Stacked for a batch, each gains a leading axis."""

    depth: Tensor  # the distance from the outline, positive inside
    slack: Tensor  # how freely the outline may move; thin parts have little, or they would break
    guessed: Tensor  # where no stroke is near
    shadow: Tensor  # that the subject casts on the backdrop
    base: Tensor  # the subject's RGB logits before any step
    lines: Tensor  # pen strokes, without filled areas
    coloured: Tensor  # in and beside the colours that the user chose
    focus: Tensor  # over the whole picture instead: how sharp the ground is, which is most at the subject's feet


def read_drawing(sketch: Image.Image, undercoat: Tint) -> tuple[Drawing, tuple[float, float, float]]:
    """The maps, and the centre and half side of the whole picture, where the subject's square runs from -1 to 1."""
    square = Square.around_subject(sketch)
    x, y, half = sketch.width / 2 - square.x, sketch.height / 2 - square.y, max(sketch.size) / 2
    x, y, half = x / square.half, y / square.half, half / square.half
    cut = square.cut(sketch, SIDE * DETAIL)
    ink = 1 - np.asarray(cut.reduce(DETAIL)).min(2) / 255
    drawn = ink > INK * min(1, ink.max())
    inside = silhouette(drawn)

    marks, lines, coloured = _marks(cut, _pen_width(drawn))
    light = ndimage.zoom(LIFT + LIGHT * _cushion(inside), DETAIL, order=1)
    base = light + marks + np.multiply.outer(undercoat, 1 - coloured)
    depth = blur(ndimage.distance_transform_edt(inside) - ndimage.distance_transform_edt(~inside), 0.9)
    slack = blur((ndimage.maximum_filter(depth, 25) / 16).clip(0.15, 1), 2)
    guessed = blur((ndimage.distance_transform_edt(~drawn) / 8 - 0.3).clip(0, 1), 2)
    rows = np.linspace(-1, 1, SIDE)[:, None]
    feet = np.where(inside, rows, -1).max()
    focus = 0.3 + 0.9 * np.exp(-4 * (y + half * rows - feet) ** 2).repeat(SIDE, 1)
    maps = (depth, slack, guessed, _contact_shadow(inside), base, lines, coloured, focus)
    return Drawing(*(torch.from_numpy(m).float().reshape(-1, *m.shape[-2:]) for m in maps)), (x, y, half)


def _marks(cut: Image.Image, pen_width: float) -> tuple[Array, Array, Array]:
    """The logits of filled areas and colours, the strokes, and where colour was chosen."""
    rgb = np.asarray(cut, dtype=np.float32).transpose(2, 0, 1) / 255
    ink, brush = 1 - rgb.min(0), int(1.8 * pen_width * DETAIL) | 1
    fills = ndimage.grey_opening(ink, brush)
    coloured = _coloured(rgb, (ink > INK * ink.max()) & (fills < INK), brush)
    tone = (1 - rgb.mean(0)) * fills / np.maximum(ink, 1e-3)
    colour = logit(0.05 + 0.9 * rgb)
    marks = 1.25 * coloured * (colour - colour.mean(0)) - 2.4 * blur(tone, 0.7)
    # Just beside a chosen colour, as in the white spots of a red cap, the critics would paint its opposite.
    return marks, blur(ink - fills, 0.75 * DETAIL), blur(ndimage.maximum_filter(coloured, 13 * DETAIL), DETAIL)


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
