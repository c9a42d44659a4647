"""Finding the thin lines that run right across a page, along its rows.

Each line gets its own slope and bend, which allows for a camera held at an angle and for a curled page.
"""

from dataclasses import dataclass

import numpy as np

from sketch2photo.sketch.ink import Mask, Planes
from sketch2photo.sketch.morphology import blurred, dilated, opened

STRIPS = 32  # of columns, in which marks are counted
_FAINTEST = 0.012
_LEAST_COVERAGE = 0.4  # printed rules are often faint and broken
_LEAST_CONTRAST = 0.3
_FAN, _BEND = 0.06, 0.02  # how far a line's ends may leave the common direction, as shares of the width


@dataclass(frozen=True)
class Lines:
    """From top to bottom."""

    rows: np.ndarray  # [lines, W]: the row of each line in each column
    coverage: np.ndarray  # [lines]: the share of its way across the page along which it shows
    strength: np.ndarray  # [lines, 2]: as `strength` measures it, where the line is well printed
    even: Mask  # [lines]: as deep all along, which a rule with a stroke on part of it is not
    roughness: np.ndarray  # [lines]: how much the ink changes along the line, for each change across it
    heaviest: float  # the summed depth of the heaviest strokes in this direction, whether or not they are lines

    @property
    def centres(self) -> np.ndarray:
        return self.rows[:, self.rows.shape[1] // 2]

    @property
    def depth(self) -> np.ndarray:
        return self.strength[:, 0]


def half_width(shape: tuple[int, ...]) -> int:
    """Of the widest line that counts as thin."""
    return max(2, max(shape) // 250)


def ridges(ink: Planes) -> Planes:
    """The thin marks that run along the rows. A stroke that crosses them is not one."""
    ink = np.ascontiguousarray(ink).clip(0)
    return ink - opened(ink, half_width(ink.shape), 0)


def strength(ridge: Planes) -> Planes:
    """A ridge's depth, and its depth summed over its width, [2, H, W]. A stroke beats a rule in one or the other."""
    import cv2

    return np.array([ridge, cv2.boxFilter(ridge, -1, (1, 5), normalize=False)])


def band(rows: np.ndarray, reach: int, height: int) -> tuple[np.ndarray, np.ndarray]:
    """The index that takes [..., band, W] from [H, W]: the pixels around lines given as [..., W]."""
    around = np.rint(rows).astype(int)[..., None, :] + np.arange(-reach, reach + 1)[:, None]
    return around.clip(0, height - 1), np.arange(rows.shape[-1])


def long_lines(depth: Planes, page: Mask, grain: Planes, steepest: float) -> Lines:
    """The lines in [H, W] depths whose common direction is within `steepest` degrees of the rows."""
    ridge = ridges(depth)
    smooth = blurred(ridge, 0.7)
    crests = (smooth > np.maximum(_FAINTEST, 1.5 * grain)) & (smooth >= dilated(smooth, 1, 0)) & page
    rows, coverage = _hough(crests, page, _common_slope(crests, steepest))
    y, x = band(rows, 2, len(page))
    on_page = page[y[:, 2], x] & (rows >= 0) & (rows < len(page))
    strengths = strength(ridge)
    weights = np.sort(strengths[1, crests])
    heaviest = float(weights[-page.shape[1] // 2 :][0]) if len(weights) else 0
    along = strengths[:, y, x].max(axis=2)  # [2, lines, W]
    kept = np.flatnonzero((coverage > _LEAST_COVERAGE) & on_page.any(axis=1))
    quantiles = [np.quantile(along[:, line, on_page[line]], (0.3, 0.7), axis=1) for line in kept]
    low, high = np.reshape(quantiles, (-1, 2, 2)).swapaxes(0, 1)
    patches = blurred(depth, 0.7)[y[kept], x] * on_page[kept, None]  # [lines, 5, W]
    lengthwise, crosswise = (abs(np.diff(patches, axis=axis)).mean(axis=(1, 2)) for axis in (2, 1))
    return Lines(
        rows[kept], coverage[kept], high, low[:, 0] > high[:, 0] / 2, lengthwise / (crosswise + 1e-6), heaviest
    )


def _hough(crests: Mask, page: Mask, slope: float) -> tuple[np.ndarray, np.ndarray]:
    """The parabolas that pass over most crests: their rows, [lines, W], and coverage, [lines]."""
    height, width = page.shape
    across = np.linspace(-1, 1, width)
    tilt = np.rint(slope * across * width / 2).astype(int)
    rise, spare = abs(tilt).max(), int((_FAN + _BEND) * width) + 1

    def by_strip(mask: Mask) -> np.ndarray:
        """How many pixels of each strip are set, with the tilt undone: [strips, shifts, rows]."""
        level = np.zeros((height + 2 * (rise + spare), width), dtype=np.uint8)
        level[np.arange(height)[:, None] + rise + spare - tilt, np.arange(width)] = mask
        counts = np.add.reduceat(level, np.arange(STRIPS) * width // STRIPS, axis=1, dtype=np.int16)
        return np.lib.stride_tricks.sliding_window_view(np.ascontiguousarray(counts.T), height + 2 * rise, axis=1)

    shapes = np.array([(fan, bend) for bend in _multiples(4, _BEND * width) for fan in _multiples(2, _FAN * width)])
    middles = (np.arange(STRIPS) + 0.5) * 2 / STRIPS - 1
    shifts = np.rint(shapes @ [middles, middles**2]).astype(int) + spare  # [shapes, strips]
    votes = np.zeros((len(shapes), height + 2 * rise), dtype=np.int16)
    for hits, shift in zip(by_strip(dilated(crests, 1, 0)), shifts.T, strict=True):
        votes += hits[shift]
    lengths = by_strip(page)[:, spare].sum(axis=0)
    lengths = np.maximum(lengths, 0.6 * lengths.max())  # a short line across a corner proves little

    # Any line through grain or hatching collects votes. A real one has many more than those beside it.
    reach = half_width(page.shape)
    scores = 2 * votes - np.minimum(np.roll(votes, reach, axis=1), np.roll(votes, -reach, axis=1))
    scores = np.roll(scores, 1, axis=1) + 2 * scores + np.roll(scores, -1, axis=1)
    contrast = scores.max(axis=0) / (8 * lengths)
    peaks = np.flatnonzero((contrast > _LEAST_CONTRAST) & (contrast == dilated(contrast[None], 0, reach + 1)[0]))
    peaks = peaks[np.diff(peaks, prepend=-height) > reach]
    best = scores[:, peaks].argmax(axis=0)
    return (peaks - rise)[:, None] + tilt + shapes[best] @ [across, across**2], votes[best, peaks] / lengths[peaks]


def _multiples(step: float, limit: float) -> np.ndarray:
    return step * np.arange(-int(limit / step), int(limit / step) + 1)


def _common_slope(crests: Mask, steepest: float) -> float:
    """The slope along which the crests pile up in the fewest rows."""
    y, x = (along[:: len(along) // 10_000 + 1] for along in np.nonzero(crests))
    slopes = np.tan(np.radians(_multiples(0.5, steepest)))
    piles = (np.bincount((y - slope * x + crests.shape[1]).astype(int) // 2, minlength=3) for slope in slopes)
    sharpness = np.array([np.square(pile[2:] - pile[:-2]).sum() for pile in piles])
    return float(slopes[sharpness.argmax()]) if sharpness.any() else 0
