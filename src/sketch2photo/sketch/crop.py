"""Framing the page, straightened, or else the drawing. Frames are in shares of the picture's width and height."""

import numpy as np
from PIL import Image

from sketch2photo.sketch.ink import bounds
from sketch2photo.sketch.morphology import components, dilated

_DRAWN = 24  # levels from white
_MARGIN = 0.06  # of the drawing's longer side
_SMALL = 0.3  # of the picture's longer side
_SPECK = 0.01  # of all that is drawn
_LEAST_SIDE = 32  # px


def is_small(sketch: Image.Image) -> bool:
    """Whether the drawing takes up so little of a prepared sketch that a model would see it as a few pixels."""
    drawn = _drawn(sketch)
    if not drawn.any():
        return False
    spans = (
        np.diff(np.searchsorted(along.cumsum(), along.sum() * np.array([_SPECK, 1 - _SPECK])))
        for along in (drawn.sum(axis=0), drawn.sum(axis=1))
    )
    return bool(max(spans) < _SMALL * max(sketch.size))


def drawing_frame(sketch: Image.Image) -> np.ndarray:
    """Left, top, right and bottom of what is drawn on a prepared sketch, with a margin. Stray specks don't count."""
    drawn = _drawn(sketch)
    if not drawn.any():
        return np.array([0.0, 0, 1, 1])
    groups, _ = components(dilated(drawn, max(sketch.size) // 40))
    weights = np.bincount(groups[drawn], minlength=groups.max() + 1)
    left, top, right, bottom = bounds(drawn & (weights >= min(_SPECK * weights.sum(), weights.max()))[groups])
    size = np.array([right - left, bottom - top])
    margin = np.maximum(_MARGIN * size.max(), (max(_LEAST_SIDE, size.max() / 4) - size) / 2)
    box = np.array([left, top, right, bottom]) + np.concatenate([-margin, margin])
    return (box / np.tile(sketch.size, 2)).clip(0, 1)


def cut(image: Image.Image, frame: np.ndarray) -> Image.Image:
    left, top, right, bottom = map(round, frame * np.tile(image.size, 2))
    return image.crop((left, top, right, bottom))


def straightened(image: Image.Image, corners: np.ndarray) -> Image.Image:
    """The sheet with these corners, [4, 2], as if seen from above, and turned as little as possible."""
    import cv2

    corners = corners * image.size
    x, y = (corners - corners.mean(axis=0)).T
    corners = corners[np.argsort(np.arctan2(y, x))]  # clockwise
    sides = np.roll(corners, -1, axis=0) - corners
    lengths = np.hypot(*sides.T)
    first = int(np.argmax(sides[:, 0] / lengths))  # the top is the side that points most to the right
    corners, (top, right, bottom, left) = np.roll(corners, -first, axis=0), np.roll(lengths, -first)
    width, height = round((top + bottom) / 2), round((left + right) / 2)
    upright = np.array([(0, 0), (width, 0), (width, height), (0, height)], dtype=np.float32)
    homography = cv2.getPerspectiveTransform(upright, corners.astype(np.float32))
    coefficients = homography.ravel()[:8].tolist()
    return image.transform(
        (width, height), Image.Transform.PERSPECTIVE, coefficients, Image.Resampling.BICUBIC, fillcolor="white"
    )


def _drawn(sketch: Image.Image) -> np.ndarray:
    """All that is not white, so a painted background counts."""
    return np.minimum.reduce([np.asarray(band) for band in sketch.split()]) < 255 - _DRAWN
