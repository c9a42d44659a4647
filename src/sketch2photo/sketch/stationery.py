"""Removing what else comes with a notebook: a grid of dots, a spiral binding, punched holes and the page's own edge."""

import numpy as np

from sketch2photo.sketch.ink import Mask, Planes, bounds
from sketch2photo.sketch.morphology import closed, components, connected_to, dilated, eroded, opened

_FEWEST_DOTS = 60
_FEWEST_RINGS = 8
# Shares of the page's longer side.
_LARGEST_DOT = 0.012
_BINDING = 0.16
_MARGIN, _EDGE = 0.09, 0.025


def without_dots(ink: Planes) -> tuple[Planes, bool]:
    """The ink without a printed grid of dots, and whether it had one. Stippling is not so evenly spaced."""
    depth = ink.max(axis=0)
    labels, stats = components(depth > 0)
    small = np.flatnonzero(stats[:, 2:4].max(axis=1) <= max(4, _LARGEST_DOT * max(depth.shape)))
    if len(small) < _FEWEST_DOTS:
        return ink, False
    from scipy.spatial import KDTree

    centres = stats[small, :2] + stats[small, 2:4] / 2
    distances, _ = KDTree(centres).query(centres, k=[2, 4])  # the nearest other dot, and the third nearest
    on_grid = distances[:, 1] < 1.2 * distances[:, 0]
    spacing = np.median(distances[on_grid, 0]) if on_grid.any() else 0
    if on_grid.mean() < 0.4 or on_grid.sum() * spacing**2 < 0.1 * depth.size:
        return ink, False
    return ink * ~np.isin(labels, small[distances[:, 0] > 0.6 * spacing]), True


def without_binding(ink: Planes, page: Mask) -> Planes:
    """The ink without the strip, along any edge of the page, that holds a row of rings or their holes."""
    left, top, right, bottom = bounds(page)
    ink = ink.copy()
    dark = ink[:, top:bottom, left:right].max(axis=0) > 0.55
    for turns in range(4):
        turned = np.rot90(ink[:, top:bottom, left:right], turns, axes=(1, 2))
        if (tips := _ring_tips(np.rot90(dark, turns))) is not None:
            turned *= np.arange(turned.shape[2]) > tips[:, None]
    return ink


def without_edge_marks(ink: Planes, page: Mask, *, ruled: bool) -> Planes:
    """The ink without marks that keep to the page's edge. On ruled paper, holes and logos in the margin go too."""
    left, top, right, bottom = bounds(page)
    side = max(right - left, bottom - top)
    reach = min(round((_MARGIN if ruled else _EDGE) * side), min(right - left, bottom - top) // 6)
    middle = eroded(np.pad(page, 1), reach)[1:-1, 1:-1]
    marks = ink.max(axis=0) > 0
    return ink * connected_to(middle & marks, dilated(marks, side // 150))


def _ring_tips(dark: Mask) -> np.ndarray | None:
    """The column where a binding along the left edge ends, in each row."""
    height = len(dark)
    reach = max(1, height // 250)
    strip = np.ascontiguousarray(dark[:, : round(_BINDING * max(dark.shape))])
    # The spine's shadow joins the rings lengthwise.
    strip = closed(opened(strip & ~opened(strip, height // 20, 0), 0, reach), reach)
    _, stats = components(strip)
    left, top, width, length, area = stats[1:].T
    rings = (area > 4 * reach**2) & (length < height / 10) & (left + width < strip.shape[1])
    if rings.sum() < _FEWEST_RINGS:
        return None
    rings &= area > np.quantile(area[rings], 0.75) / 4
    rows, tips = (top + length / 2)[rings], (left + width)[rings]
    for _ in range(3):  # fit a line to the tips, and drop the marks that are off it
        if len(rows) < _FEWEST_RINGS:
            return None
        line = np.polynomial.Polynomial.fit(rows, tips, 1, domain=(0, height))
        off = abs(tips - line(rows))
        rows, tips = (along[off <= max(2 * reach, 2 * np.median(off))] for along in (rows, tips))
    rows = np.sort(rows)
    rows = rows[np.diff(rows, prepend=-height) > np.quantile(np.diff(rows), 0.75) / 2]  # a ring may be two wires
    gaps = np.diff(rows) if len(rows) > 1 else np.zeros(1)
    even = abs(gaps - np.median(gaps)) < 0.2 * np.median(gaps)
    if even.sum() < _FEWEST_RINGS - 1 or gaps[even].sum() < 0.5 * height or np.median(off) > 2 * reach:
        return None
    return line(np.arange(height)) + 4 * reach
