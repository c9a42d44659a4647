"""Telling light strokes on a dark ground from dark strokes on a light one."""

import numpy as np
from PIL import Image, ImageFilter

from sketch2photo.images.sizes import fit
from sketch2photo.sketch.paper import Planes, rim


def shows_best_on_black(image: Image.Image) -> bool:
    """Whether `image` has pale strokes on a transparent ground, which white would hide."""
    if image.mode != "RGBA":
        return False
    grey, alpha = (np.asarray(band, dtype=np.float32) for band in image.convert("LA").split())
    if alpha.mean() > 128:  # a page with transparent margins
        return False
    on_black = grey * alpha / 255
    on_white = on_black + 255 - alpha
    return _edges(on_white) < 0.7 * _edges(on_black)


def dark_on_light(image: Image.Image) -> Planes:
    """An RGB image as [3, H, W] in 0..255, its lightness reversed if its strokes are lighter than their ground."""
    planes = np.array([np.asarray(band) for band in image.split()], dtype=np.float32)
    if _has_light_strokes(image.convert("L")):
        planes += 255 - planes.max(axis=0) - planes.min(axis=0)  # unlike a negative, this keeps hues
    return planes


def _edges(grey: Planes) -> int:
    return sum(int(np.count_nonzero(abs(np.diff(grey, axis=axis)) > 16)) for axis in (0, 1))


def _has_light_strokes(grey: Image.Image) -> bool:
    pixels = np.asarray(grey)
    margin = np.median(rim(pixels))
    if margin > 215 and np.mean(pixels > 128) > 0.25:
        return False
    # Brightness alone would mistake a dim photo, or a page on a dark desk, for a chalkboard. So the strokes vote:
    # a median filter removes them, and leaves the edges of shadows and desks where they are.
    small = grey.resize(fit(grey.size, 192), Image.Resampling.BOX)
    relief = np.asarray(small, dtype=np.int16) - np.asarray(small.filter(ImageFilter.MedianFilter(9)))
    floor = 4 * np.median(abs(relief))
    light, dark = ((sign * relief - floor).clip(0, 24).sum() for sign in (1, -1))
    if max(light, dark) > 1.5 * min(light, dark):
        return bool(light > dark)
    return bool(margin < 100 and pixels.mean() > margin)
