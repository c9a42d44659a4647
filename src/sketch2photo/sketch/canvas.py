"""Drawings made on a screen. They have exact colours, no grain and no lighting, so little needs mending."""

import numpy as np

from sketch2photo.sketch.ink import FAINTEST, Mask, Planes, bounds, is_paper_colour, rim
from sketch2photo.sketch.polarity import has_light_strokes, reversed_lightness

_NEAR_WHITE = 215
_GRAIN = 0.08  # small steps between neighbours for each pair of equal ones; photos have over 0.15, and mostly over 1
_RECTANGULAR = 0.97  # of the rectangle around it
_SAME = 8  # levels within which two colours count as one
_TINTED = 24  # levels between the channels of a colour that is not a grey
_FILL_GRID = 64  # a fill is what covers a whole cell of this grid
_SOME_FILLS, _MANY_FILLS = 0.004, 0.05  # shares of the picture


def canvas_colour(pixels: Planes) -> Planes | None:
    """The colour that the drawing lies on, [3, 1, 1]. None for a photo or a scan."""
    colour = np.median(rim(pixels), axis=1)[:, None, None]
    if colour.min() > _NEAR_WHITE and np.mean(rim(pixels) == colour[:, 0]) > 0.9:
        return colour
    # Fills or a frame may take the edges. Then the canvas is the lightest common colour, and nothing has grain.
    codes = (pixels[0] * 65536 + pixels[1] * 256 + pixels[2]).astype(np.int32)[::2, ::2]
    values, counts = np.unique(codes, return_counts=True)
    common, flat = (
        np.array(np.unravel_index(values[counts > share * codes.size], (256, 256, 256)), dtype=np.float32)
        for share in (0.2, 0.08)
    )
    # JPEG gives a busy drawing grain too, but a camera never gives a wide area of one exact, vivid colour.
    vivid = any(np.ptp(one) > 2 * _TINTED and not is_paper_colour(one) for one in flat.T)
    if not vivid and _is_grainy(pixels[1]) and _is_grainy(pixels[1].T):
        return None
    if common.size:
        return common[:, common.sum(axis=0).argmax(), None, None]
    # With no common colour, the ground is a gradient: paint, or else paper under a lamp.
    paper = np.mean([is_paper_colour(one) for one in rim(pixels).T[:: max(pixels.shape) // 16 + 1]]) > 0.9
    return None if paper and not vivid else colour


def pasted_photo(pixels: Planes, canvas: Planes) -> tuple[int, int, int, int] | None:
    """The box of a photo or a scan that lies in a plain margin. If it lies askew, the whole picture."""
    covered = (pixels != canvas).any(axis=0)
    if covered.mean() < 0.05:
        return None
    left, top, right, bottom = box = bounds(covered)
    share = covered[top:bottom, left:right].mean()
    if share < 0.7 or not all(_is_grainy(*pair) for pair in ((pixels[1], covered), (pixels[1].T, covered.T))):
        return None
    if not is_paper_colour(np.median(pixels[:, covered], axis=1)):  # a painting in a margin
        return None
    if share > _RECTANGULAR:
        return box
    import cv2

    _, (width, height), _ = cv2.minAreaRect(cv2.findNonZero(covered.astype(np.uint8)))
    return (0, 0, covered.shape[1], covered.shape[0]) if covered.sum() > _RECTANGULAR * width * height else None


def is_painted(pixels: Planes, canvas: Planes) -> bool:
    """Whether the canvas is part of the picture, as a sky is, rather than something to draw on."""
    if canvas.min() > 255 - _TINTED and np.ptp(canvas) < 2 * _SAME:
        return False
    fills = _fills(pixels, canvas)
    coloured = np.mean(fills.any(axis=0) & (np.ptp(fills, axis=0) > _TINTED))
    if has_light_strokes(pixels, np.ones(pixels.shape[1:], dtype=bool)):  # a chalkboard or a blueprint, or the night
        return bool((fills.any(axis=0).mean() if np.ptp(canvas) > _TINTED else coloured) > _MANY_FILLS)
    lighter = np.mean(fills.min(axis=0) > canvas.max())
    return not is_paper_colour(canvas.ravel()) or bool(max(coloured, lighter) > _SOME_FILLS)


def ink_on_canvas(pixels: Planes, canvas: Planes) -> tuple[Planes, bool]:
    """The ink, and whether the drawing is coloured in. If so, only the canvas changes colour."""
    if canvas.min() < 255 and has_light_strokes(pixels, np.ones(pixels.shape[1:], dtype=bool)):
        pixels = reversed_lightness(pixels)
        canvas = np.median(rim(pixels), axis=1)[:, None, None]
    if np.mean(np.ptp(_fills(pixels, canvas), axis=0) > _TINTED) > _SOME_FILLS:
        nearness = (2 - abs(pixels - canvas).max(axis=0) / _SAME).clip(0, 1)
        return (1 - (pixels + nearness * (255 - canvas)) / 255).clip(0, 1), True
    ink = ((canvas - pixels) / np.maximum(canvas, 64)).clip(0, 1)
    return ink * (ink.max(axis=0) > FAINTEST), False


def _is_grainy(plane: Planes, where: Mask | None = None) -> bool:
    steps = abs(np.diff(plane))
    steps = steps if where is None else steps[where[:, 1:]]
    return bool(np.count_nonzero((steps > 0) & (steps < 4)) > _GRAIN * np.count_nonzero(steps == 0))


def _fills(pixels: Planes, canvas: Planes) -> Planes:
    """A coarse copy, [3, h, w], with the colours of wide, even areas other than the canvas, and 0 elsewhere."""
    step = max(2, max(pixels.shape) // (2 * _FILL_GRID))
    coarse = np.pad(pixels[:, ::step, ::step], ((0, 0), (1, 1), (1, 1)), mode="edge")
    centres = coarse[:, 1:-1, 1:-1]
    around = np.array([coarse[:, :-2, :-2], coarse[:, 2:, 2:], coarse[:, :-2, 2:], coarse[:, 2:, :-2]])
    even = abs(around - centres).max(axis=(0, 1)) <= _SAME
    return np.where(even & (abs(centres - canvas).max(axis=0) > _SAME), np.maximum(centres, 1), 0)
