"""From decoded pixels to dark strokes on white.

The work is done on *ink*: the share of the paper's light that each pixel takes away, [3, H, W] float32,
0 on bare paper and 1 where it is black. A pixel's *depth* is its ink in the channel that has most.
"""

import numpy as np
import scipy
from PIL import Image

from sketch2photo.errors import SketchError
from sketch2photo.sketch.paper import Planes, ink_on_paper
from sketch2photo.sketch.polarity import dark_on_light, shows_best_on_black
from sketch2photo.sketch.ruling import without_ruling

_STROKE_DEPTH = 0.75  # a drawing whose firm strokes are paler than this is darkened
_STROKE_DARKNESS = 0.5  # the same in luma, where even full yellow is pale
_LUMA = np.array([0.299, 0.587, 0.114], dtype=np.float32)


def flatten(image: Image.Image, ground: str) -> Image.Image:
    """An RGB or RGBA image laid on a plain ground, as RGB without metadata."""
    flat = Image.new("RGB", image.size, ground)
    flat.paste(image, mask=image if image.mode == "RGBA" else None)
    return flat


def clean(image: Image.Image, reduction: float) -> Image.Image:
    """`image` as dark strokes on white. It is `reduction` times smaller than it was drawn."""
    flat = flatten(image, "black" if shows_best_on_black(image) else "white")
    ink, photographed = ink_on_paper(dark_on_light(flat))
    ink = without_ruling(ink)
    if np.count_nonzero(ink.max(axis=0) > 0.04) <= (max(image.size) // 8 if photographed else 0):
        raise SketchError("is blank: no strokes stand out from the background")
    ink = _darken(ink)
    if reduction > 1:
        ink = _widen_hairlines(ink, gain=1 if photographed else reduction)
    return Image.merge("RGB", [Image.fromarray(plane) for plane in (255.5 - 255 * ink).astype(np.uint8)])


def _darken(ink: Planes) -> Planes:
    """Bring faint strokes up to full strength, keeping hues and the order of tones."""
    depth = ink.max(axis=0)
    crests = _crests(depth)
    # Strokes set the level, so that neither one dark blot nor a wide pale wash decides it.
    strokes = ink[:, crests if np.count_nonzero(crests) > max(depth.shape) // 8 else depth == depth.max()]
    firm = np.quantile(strokes.max(axis=0), 0.8)
    gain = max(1, _STROKE_DEPTH / firm)
    if gain > 1:
        darker = np.interp(depth, [0, firm, 1], [0, _STROKE_DEPTH, 1]).astype(np.float32)
        ink, depth = ink * (darker / np.maximum(depth, 1e-6)), darker
    darkness = gain * np.quantile(_LUMA @ strokes, 0.8)
    if darkness < _STROKE_DARKNESS:
        ink = ink + (1 - ink) * depth * np.float32((_STROKE_DARKNESS - darkness) / (1 - darkness))
    return ink.clip(0, 1)


def _crests(depth: Planes) -> np.ndarray:
    """Where a row or a column passes over the darkest point of a stroke."""
    reach = max(3, max(depth.shape) // 64)
    crests = np.zeros(depth.shape, dtype=bool)
    for lines, found in ((depth, crests), (depth.T, crests.T)):
        padded = np.pad(lines, ((reach, reach), (0, 0)), mode="edge")
        before, after, far_before, far_after = (padded[reach + by :][: len(lines)] for by in (-1, 1, -reach, reach))
        found |= (lines >= before) & (lines > after) & (lines > 2 * np.maximum(far_before, far_after))
    return crests


def _widen_hairlines(ink: Planes, gain: float) -> Planes:
    """Redraw lone lines that shrinking left under 1.5 px wide, which a model's 224 px would lose altogether."""
    depth = ink.max(axis=0)
    thin = scipy.ndimage.maximum_filter(scipy.ndimage.uniform_filter(depth, 3), 5) < 0.5
    lone = scipy.ndimage.grey_opening(depth, 4) == 0  # as opposed to the grain of a shaded area
    hairlines = ink * (thin & lone) * np.minimum(gain, 1 / np.maximum(depth, 1e-6))
    return np.maximum(ink, scipy.ndimage.maximum_filter(hairlines, (1, 3, 3)))
