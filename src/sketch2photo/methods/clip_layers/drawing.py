"""What a drawing says outright: its strokes, and the colours that were chosen."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage
from scipy.ndimage import gaussian_filter as blur

from sketch2photo.sketch.framing import INK

Array = NDArray[np.floating]
Mask = NDArray[np.bool_]

FAINTEST = 0.25  # a drawing is darkened as if its darkest marks were at least this dark
OTHER_PEN = 0.25  # how far a stroke's hue must be from the main pen's to be a choice


def darkened(drawing: Image.Image) -> Array:
    """RGB [3, H, W] in [0, 1]. Faint lines are made as dark as those that the networks learned from."""
    ink = 1 - np.asarray(drawing).transpose(2, 0, 1).astype(np.float32, order="C") / 255
    grey = ink.min(0)
    gain = max(1, 0.85 / max(np.quantile(ink.max(0), 0.997), FAINTEST))
    return (1 - ink - (gain - 1) * grey).clip(0, 1)


def chosen_colours(rgb: Array) -> Array:
    """Where [H, W] the colour is meant: in fills, and in strokes unlike the main pen's. A blue pen means nothing."""
    ink = 1 - rgb.min(0)
    chroma = rgb - rgb.mean(0)
    strength = np.linalg.norm(chroma, axis=0)
    if strength.max() < 0.03:
        return np.zeros_like(ink)
    drawn = ink > INK * ink.max()
    brush = int(1.8 * _pen_width(drawn)) | 1
    strokes = drawn & (ndimage.grey_opening(ink, brush) < INK)
    hue = chroma / np.maximum(ink, 0.05)  # the same at a stroke's faint edge as at its centre
    pen = np.median(hue[:, strokes], axis=1) if strokes.any() else np.zeros(3)
    other_pen = np.linalg.norm(hue - pen[:, None, None], axis=0) > OTHER_PEN
    return blur((np.where(other_pen, strength, ndimage.grey_opening(strength, brush)) / 0.08 - 0.3).clip(0, 1), 0.7)


def _pen_width(drawn: Mask) -> float:
    depth = ndimage.distance_transform_edt(drawn)
    ridges = depth[drawn & (depth == ndimage.maximum_filter(depth, 3))]
    return float(np.clip(2 * np.median(ridges), 2, 12)) if ridges.size else 2
