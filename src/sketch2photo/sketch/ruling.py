"""Removing the printed lines of ruled and squared paper.

A drawing has straight lines too. Ruling is told from them by being all of: pale, thin, right across the page,
and one of many at even spacing. Each line gets its own slope, which allows for a tilted camera.
"""

import numpy as np
import scipy

from sketch2photo.sketch.paper import Mask, Planes

_FEWEST = 6
_DARKEST = 0.65
_STEEPEST = 0.14  # 8 degrees
_COVERAGE = 0.7  # of the page's width, and of its height
_STRIPS = 32


def without_ruling(ink: Planes) -> Planes:
    """[3, H, W] ink without its rules, in either direction, and their margin line."""
    across, ruled = _without_rules(ink, margin=False)
    down, _ = _without_rules(across.swapaxes(1, 2), margin=ruled)
    return down.swapaxes(1, 2)


def _without_rules(ink: Planes, *, margin: bool) -> tuple[Planes, bool]:
    """Remove the rules that run along the rows. With `margin`, a lone red line near an edge goes as well."""
    depth = ink.max(axis=0)
    height, width = depth.shape
    if min(height, width) < 2 * _STRIPS or not (margin or _may_be_ruled(depth)):
        return ink, False
    reach = max(2, max(height, width) // 200)
    ridges = scipy.ndimage.white_tophat(ink, (1, 2 * reach + 1, 1))
    rows = _long_lines(ridges.max(axis=0), reach)  # [lines, W]
    colours = np.quantile(ridges[_band(rows, reach, height)].max(axis=2), 0.7, axis=2).T  # [lines, 3]
    centres = rows[:, width // 2]

    pale = colours.mean(axis=1) < _DARKEST
    regular = _evenly_spaced(centres, page=np.flatnonzero(depth.any(axis=1)))
    ruled = bool(2 * np.sum(pale & regular) > np.sum(regular))
    red = pale & (colours[:, 0] < 0.8 * colours[:, 1]) & (abs(centres / height - 0.5) > 0.25)
    printed = list(zip(rows[red], colours[red], strict=True)) if margin else []
    if ruled:
        # One colour for all, so that a stroke drawn along a rule still stands out from it.
        printed += [(row, np.median(colours[regular], axis=0)) for row in _continued(rows[regular])]

    ink = ink.copy()
    for row, colour in printed:
        at = _band(row, reach, height)
        drawn = (ridges[at] > 1.4 * colour[:, None, None] + 0.04).any(axis=0)
        drawn = scipy.ndimage.binary_dilation(drawn)
        # A stroke that crosses the rule is no ridge in this direction, so it stays whole.
        ink[at] = np.where(drawn, ink[at], (ink[at] - ridges[at]).clip(0))
    return ink, ruled


def _band(rows: np.ndarray, reach: int, height: int) -> tuple[slice, np.ndarray, np.ndarray]:
    """The index that takes [3, ..., band, W] from [3, H, W]: the pixels around lines given as [..., W]."""
    around = rows[..., None, :] + np.arange(-reach - 1, reach + 2)[:, None]
    return slice(None), around.clip(0, height - 1), np.arange(rows.shape[-1])


def _continued(rows: np.ndarray) -> np.ndarray:
    """[lines, W] with three more at each end: on a tilted page, those cut a corner and are too short to find."""
    beyond = np.arange(1, 4)[:, None]
    before, after = (ends[0] + beyond * np.median(ends[:-1] - ends[1:], axis=0) for ends in (rows[:6], rows[:-7:-1]))
    return np.concatenate([before, rows, after]).round().astype(int)


def _may_be_ruled(depth: Planes) -> bool:
    """A quick look that spares most drawings the search: much pale ink, met many times down most columns."""
    marked = depth > 0
    crossings = np.count_nonzero(marked[1:] & ~marked[:-1], axis=0)
    return bool(np.mean(crossings >= _FEWEST) > 0.5 and np.quantile(depth[marked], 0.25) < _DARKEST)


def _long_lines(ridges: Planes, reach: int) -> np.ndarray:
    """The straight lines that cross most of the page, top to bottom: the row of each in each column, [lines, W]."""
    height, width = ridges.shape
    starts = np.arange(_STRIPS) * width // _STRIPS
    near = scipy.ndimage.maximum_filter1d(ridges > 0.02, 3, axis=0)
    share = np.add.reduceat(near, starts, axis=1, dtype=np.float32) * (_STRIPS / width)  # [H, strips]
    share = scipy.ndimage.uniform_filter1d(share, 3, axis=0)
    page = max(np.count_nonzero(share.max(axis=0) > 0.5), _STRIPS // 2)

    rise = int(_STEEPEST * width)
    slopes = np.arange(-rise, rise + 1) / width
    shifts = np.rint(slopes[:, None] * (starts + width / _STRIPS / 2 - width / 2)).astype(int)  # [slopes, strips]
    shifted = np.lib.stride_tricks.sliding_window_view(np.pad(share.T, ((0, 0), (rise, rise))), height, axis=1)
    votes = shifted[np.arange(_STRIPS), shifts + rise].sum(axis=1) / page  # [slopes, H]

    best = votes.max(axis=0)
    peaks = (best > _COVERAGE) & (best == scipy.ndimage.maximum_filter1d(best, 2 * reach + 1))
    runs, count = scipy.ndimage.label(scipy.ndimage.maximum_filter1d(peaks, reach))
    centres = np.array([np.flatnonzero(peaks & (runs == run + 1)).mean() for run in range(count)]).round().astype(int)
    # A thick line fits several slopes equally well; the middle one is right.
    fits = votes[:, centres] >= best[centres] - 0.01
    tilt = slopes @ fits / fits.sum(axis=0)
    return np.rint(centres[:, None] + tilt[:, None] * (np.arange(width) - width / 2)).astype(int)


def _evenly_spaced(centres: np.ndarray, page: np.ndarray) -> Mask:
    """Which lines lie one common spacing from another; none, unless such lines fill the rows in `page`."""
    if len(centres) >= _FEWEST:
        spacing = np.median(np.diff(centres))
        apart = abs(centres[:, None] - centres) / spacing
        # Two spacings count too, since the drawing may hide a neighbour.
        regular = ((abs(apart - 1) < 0.2) | (abs(apart - 2) < 0.2)).any(axis=1)
        if regular.sum() >= max(_FEWEST, _COVERAGE * np.ptp(page) / spacing):
            return regular
    return np.zeros(len(centres), dtype=bool)
