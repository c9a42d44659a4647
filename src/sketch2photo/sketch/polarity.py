"""Telling light strokes on a dark ground from dark strokes on a light one."""

import numpy as np
from PIL import Image, ImageFilter

from sketch2photo.images.sizes import fit
from sketch2photo.sketch.ink import Mask, Planes, rim

_PALE = 190  # a grey above this hardly shows on white
_VOTING_SIDE = 192


def shows_best_on_black(image: Image.Image) -> bool:
    """Whether `image` has pale strokes on a transparent ground, which white would hide."""
    if image.mode != "RGBA":
        return False
    grey, alpha = (np.asarray(band, dtype=np.float32) for band in image.convert("LA").split())
    if alpha.mean() > 128 or not alpha.any():  # a page with transparent margins, or nothing
        return False
    # Pale hatching can have more edges than the dark outline around it, so the outermost marks must be pale too.
    drawn = alpha > alpha.max() / 4
    if np.median(np.concatenate([_row_ends(grey, drawn), _row_ends(grey.T, drawn.T)])) < _PALE:
        return False
    on_black = grey * alpha / 255
    on_white = on_black + 255 - alpha
    return _edges(on_white) < 0.7 * _edges(on_black)


def has_light_strokes(pixels: Planes, page: Mask) -> bool:
    """Whether the strokes on `page` are lighter than their ground."""
    grey = pixels.mean(axis=0)
    tones = grey[page][::7]
    margin = np.median(rim(grey) if page.all() else tones)
    if margin > 215 and np.mean(tones > 128) > 0.25:
        return False
    # Brightness alone would mistake a dim photo for a chalkboard. So the strokes vote: a median filter removes them,
    # and leaves the edges of shadows where they are.
    size = fit(grey.shape[::-1], _VOTING_SIDE)
    small, inside = (
        Image.fromarray(plane.astype(np.uint8)).resize(size, Image.Resampling.BOX) for plane in (grey, 255 * page)
    )
    relief = np.asarray(small, dtype=np.int16) - np.asarray(small.filter(ImageFilter.MedianFilter(9)))
    relief = relief[np.asarray(inside) == inside.getextrema()[1]]
    floor = 4 * np.median(abs(relief))
    light, dark = ((sign * relief - floor).clip(0, 24).sum() for sign in (1, -1))
    if max(light, dark) > 1.5 * min(light, dark):
        return bool(light > dark)
    return bool(margin < 100 and tones.mean() > margin)


def reversed_lightness(pixels: Planes) -> Planes:
    """Unlike a negative, this keeps hues."""
    return pixels + (255 - pixels.max(axis=0) - pixels.min(axis=0))


def _row_ends(grey: Planes, drawn: Mask) -> Planes:
    rows = np.flatnonzero(drawn.any(axis=1))
    first, last = drawn[rows].argmax(axis=1), -1 - drawn[rows, ::-1].argmax(axis=1)
    return np.concatenate([grey[rows, first], grey[rows, last]])


def _edges(grey: Planes) -> int:
    return sum(int(np.count_nonzero(abs(np.diff(grey, axis=axis)) > 16)) for axis in (0, 1))
