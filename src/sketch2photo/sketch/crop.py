"""Framing the page, straightened, or else the drawing. Frames are in shares of the picture's width and height."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from PIL import Image, ImageOps

from sketch2photo.job import Frame
from sketch2photo.sketch.clean import clean, flatten
from sketch2photo.sketch.decode import Decoded
from sketch2photo.sketch.frame import WHOLE, homography
from sketch2photo.sketch.ink import bounds
from sketch2photo.sketch.limits import LONGEST
from sketch2photo.sketch.morphology import components, dilated, resized

DETAILED = 4 * LONGEST  # px, of the picture that a small frame is cut from
_DRAWN = 24  # levels from white
_MARGIN = 0.06  # of the drawing's longer side
_SMALL = 0.3  # of the picture's longer side
_SPECK, _MOST_LOST = 0.01, 0.05  # of all that is drawn
_LEAST_SIDE = 32  # px


def is_small(sketch: Image.Image) -> bool:
    """Whether the drawing takes up so little of a prepared sketch that a model would see it as a few pixels."""
    drawn = _drawn(sketch)
    if not drawn.any():
        return False
    totals = (drawn.sum(axis=axis).cumsum() for axis in (0, 1))
    spans = (np.ptp(np.searchsorted(total / total[-1], [_SPECK, 1 - _SPECK])) for total in totals)
    return bool(max(spans) < _SMALL * max(sketch.size))


def cropped(detailed: Decoded, *, raw: bool) -> tuple[Image.Image | None, Frame | None]:
    """The picture and its frame, which is found in the whole picture at the usual size. None if nothing was drawn."""
    overview = detailed.shrunk(LONGEST)
    found = clean(overview.image, overview.reduction)
    if found.image is None and not raw:
        return None, None
    sketch = found.image or flatten(overview.image, "white")
    if found.corners is not None:
        corners = _upright(found.corners * sketch.size) / sketch.size
        framed = partial(_straightened, corners=corners)
    else:
        box = _drawing_frame(sketch)
        framed, corners = partial(_cut, frame=box), box[[0, 1, 2, 1, 2, 3, 0, 3]].reshape(4, 2)
    return _framed(framed, sketch, detailed, overview, raw), tuple((x, y) for x, y in corners.tolist())


def _framed(
    framed: Callable[[Image.Image], Image.Image], sketch: Image.Image, detailed: Decoded, overview: Decoded, raw: bool
) -> Image.Image:
    sketch = framed(sketch)
    if not raw and (detailed.image.size == overview.image.size or max(sketch.size) > LONGEST / 2):
        return ImageOps.contain(sketch, (LONGEST, LONGEST)) if max(sketch.size) > LONGEST else sketch
    part = replace(detailed, image=framed(detailed.image)).shrunk(LONGEST)
    return flatten(part.image, "white") if raw else _sharpened(sketch, clean(part.image, part.reduction).image)


def _sharpened(sketch: Image.Image, closer: Image.Image | None) -> Image.Image:
    """A closer reading in place of a small one.

    Only the whole picture showed what is desk, ruling or drawing, so nothing may come back or go that did not there.
    """
    if closer is None:
        return sketch
    marks = np.asarray(sketch).min(axis=2) < 255
    kept = resized(_drawn(closer), sketch.size) > 0
    if np.sum(_drawn(sketch) & ~dilated(kept, 2)) > _MOST_LOST * _drawn(sketch).sum():
        return sketch
    allowed = Image.fromarray(dilated(marks, 1)).resize(closer.size)
    return Image.composite(closer, Image.new("RGB", closer.size, "white"), allowed)


def _drawing_frame(sketch: Image.Image) -> np.ndarray:
    """Left, top, right and bottom of what is drawn on a prepared sketch, with a margin. Stray specks don't count."""
    drawn = _drawn(sketch)
    if not drawn.any():
        return np.array([0.0, 0, 1, 1])
    reach = max(sketch.size) // 40
    groups, stats = components(dilated(drawn, reach))
    extents = stats[:, 2:4].max(axis=1) - 2 * reach
    left, top, right, bottom = bounds(drawn & (extents >= min(reach / 2, extents[1:].max() / 4))[groups])
    size = np.array([right - left, bottom - top])
    margin = np.maximum(_MARGIN * size.max(), (max(_LEAST_SIDE, size.max() / 4) - size) / 2)
    box = np.array([left, top, right, bottom]) + np.concatenate([-margin, margin])
    return (box / np.tile(sketch.size, 2)).clip(0, 1)


def _cut(image: Image.Image, frame: np.ndarray) -> Image.Image:
    left, top, right, bottom = map(round, frame * np.tile(image.size, 2))
    return image.crop((left, top, right, bottom))


def _upright(corners: np.ndarray) -> np.ndarray:
    """A sheet's corners [4, 2] clockwise from its top left, so that it is turned as little as possible."""
    x, y = (corners - corners.mean(axis=0)).T
    corners = corners[np.argsort(np.arctan2(y, x))]
    sides = np.roll(corners, -1, axis=0) - corners
    first = int(np.argmax(sides[:, 0] / np.hypot(*sides.T)))  # the top is the side that points most to the right
    return np.roll(corners, -first, axis=0)


def _straightened(image: Image.Image, corners: np.ndarray) -> Image.Image:
    """The sheet with these upright corners, as if seen from above."""
    corners = corners * image.size
    top, right, bottom, left = np.hypot(*(np.roll(corners, -1, axis=0) - corners).T)
    width, height = round((top + bottom) / 2), round((left + right) / 2)
    coefficients = homography(np.multiply(WHOLE, (width, height)), corners).ravel()[:8].tolist()
    return image.transform(
        (width, height), Image.Transform.PERSPECTIVE, coefficients, Image.Resampling.BICUBIC, fillcolor="white"
    )


def _drawn(sketch: Image.Image) -> np.ndarray:
    """All that is not white, so a painted background counts."""
    return np.minimum.reduce([np.asarray(band) for band in sketch.split()]) < 255 - _DRAWN
