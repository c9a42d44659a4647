"""From decoded pixels to the drawing alone, on white."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from sketch2photo.sketch.canvas import canvas_colour, ink_on_canvas, is_painted, pasted_photo
from sketch2photo.sketch.ink import FAINTEST, Planes, to_image, to_pixels
from sketch2photo.sketch.polarity import shows_best_on_black
from sketch2photo.sketch.ruling import may_be_ruled, without_ruling
from sketch2photo.sketch.stationery import without_dots
from sketch2photo.sketch.strength import darkened, with_wider_hairlines

_VISIBLE = 0.04  # a depth
_STEEPEST_SCAN = 8  # degrees; on a pure white canvas, steeper lines are hatching


@dataclass(frozen=True)
class Cleaned:
    image: Image.Image | None  # None if nothing was drawn
    corners: np.ndarray | None = None  # of a sheet that lies in the picture: [4, 2], as shares of width and height


def flatten(image: Image.Image, ground: str) -> Image.Image:
    """An RGB or RGBA image laid on a plain ground, as RGB without metadata."""
    flat = Image.new("RGB", image.size, ground)
    flat.paste(image, mask=image if image.mode == "RGBA" else None)
    return flat


def clean(image: Image.Image, reduction: float) -> Cleaned:
    """`image` is `reduction` times smaller than it was drawn."""
    flat = flatten(image, "black" if shows_best_on_black(image) else "white")
    pixels = to_pixels(flat)
    if (canvas := canvas_colour(pixels)) is None:
        return _clean_photo(pixels, (0, 0, *flat.size), reduction)
    if box := pasted_photo(pixels, canvas):
        return _clean_photo(pixels, box, reduction)
    if is_painted(pixels, canvas):
        return Cleaned(flat if (pixels != pixels[:, :1, :1]).any() else None)
    return Cleaned(_clean_digital(pixels, canvas, reduction))


def _clean_digital(pixels: Planes, canvas: Planes, reduction: float) -> Image.Image | None:
    ink, coloured_in = ink_on_canvas(pixels, canvas)
    if may_be_ruled(ink):
        everywhere = np.ones(ink.shape[1:], dtype=bool)
        unruled, rule_depth = without_ruling(ink, everywhere, np.zeros_like(ink[0]), steepest=_STEEPEST_SCAN)
        ink, _ = without_dots(unruled * (unruled.max(axis=0) > FAINTEST) if rule_depth else ink)
    if ink.max() <= _VISIBLE:
        return None
    if not coloured_in:
        ink = darkened(ink, photographed=False)
    return to_image(with_wider_hairlines(ink, gain=reduction) if reduction > 1 else ink)


def _clean_photo(pixels: Planes, box: tuple[int, int, int, int], reduction: float) -> Cleaned:
    from sketch2photo.sketch.photo import ink_in_photo  # imports OpenCV

    left, top, right, bottom = box
    ink = np.zeros_like(pixels)
    ink[:, top:bottom, left:right], corners = ink_in_photo(pixels[:, top:bottom, left:right])
    if corners is not None:
        corners = (corners * (right - left, bottom - top) + (left, top)) / ink.shape[:0:-1]
    if np.count_nonzero(ink.max(axis=0) > _VISIBLE) <= max(ink.shape) // 8:
        return Cleaned(None, corners)
    ink = darkened(ink, photographed=True)
    return Cleaned(to_image(with_wider_hairlines(ink, gain=1) if reduction > 1 else ink), corners)
