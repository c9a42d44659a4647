"""Removing the lines of ruled and squared paper, its margins and its creases.

A drawing has straight lines too. Ruling is told from them by being all of: thin, paler than ink, and one of many at
even spacing over most of the page. The helpers deal with lines along the rows; columns are done by transposing.
"""

import numpy as np

from sketch2photo.sketch.ink import Mask, Planes
from sketch2photo.sketch.lines import STRIPS, Lines, band, half_width, long_lines, ridges, strength
from sketch2photo.sketch.morphology import connected_to, dilated

_FEWEST = 6
_DARKEST = 0.7  # a rule's mean depth along its length
_UNEVENNESS = 0.07  # of the spacing
_ROUGHEST = 0.62  # lines of writing are evenly spaced too
_MARGIN = 0.23  # of the page, at either end
_WHOLE = 0.8  # the coverage of a line that is not broken
_STRONGER = 1.5  # times a rule, and a mark on it was drawn


def may_be_ruled(ink: Planes) -> bool:
    """A quick look that spares most digital drawings the search: much pale ink, met many times across the page."""
    depth = ink.max(axis=0)
    marked = depth > 0
    crossings = (np.count_nonzero(lines[1:] & ~lines[:-1], axis=0) for lines in (marked, marked.T))
    # Rules are met in every column, and dots in a few columns only.
    often = any(np.mean(counts >= _FEWEST) > 0.6 or np.mean(counts >= 3 * _FEWEST) > 0.05 for counts in crossings)
    return often and bool(np.quantile(depth[marked], 0.2) < _DARKEST)


def without_ruling(
    ink: Planes, page: Mask, grain: Planes, *, steepest: float, crease: float = 0
) -> tuple[Planes, float]:
    """The ink without rules in either direction, and their depth or 0.

    Rules may be tilted by `steepest` degrees. Lone lines that are paler than `crease` go too.
    """
    if min(page.shape) < 2 * STRIPS:
        return ink, 0
    depth = ink.max(axis=0)
    across, down = long_lines(depth, page, grain, steepest), long_lines(depth.T, page.T, grain.T, steepest)
    rules_across, rules_down = _rules(across, page), _rules(down, page.T)
    ruled = bool(rules_across.any() or rules_down.any())
    printed_across = _printed(across, rules_across, page, ruled=ruled, crease=crease)
    printed_down = _printed(down, rules_down, page.T, ruled=ruled, crease=crease)

    ink, noise = ink.copy(), float(np.median(grain[::7, ::7]))
    _erase(ink, printed_across, noise)
    _erase(ink.swapaxes(1, 2), printed_down, noise)
    if printed_down:  # where two rules cross, neither is a ridge until the other has gone
        _erase(ink, printed_across, noise)
    return ink, float(np.median([*across.depth[rules_across], *down.depth[rules_down]])) if ruled else 0


def _rules(lines: Lines, page: Mask) -> Mask:
    """Which lines are evenly spaced; none, unless such lines are pale and take up most of the page."""
    rules = np.zeros(len(lines.rows), dtype=bool)
    if len(rules) < _FEWEST:
        return rules
    front = np.flatnonzero(lines.depth > np.quantile(lines.depth, 0.75) / 3)  # the back's rules may show through
    if len(front) < _FEWEST:
        return rules
    centres = lines.centres[front]
    # Perspective changes the spacing from one end of the page to the other.
    gaps = np.pad(np.diff(centres), 5, mode="reflect")
    spacing = np.median(np.lib.stride_tricks.sliding_window_view(gaps, 10), axis=1)
    apart = abs(centres[:, None] - centres) / spacing[:, None]
    # Two spacings count too, since the drawing may hide a neighbour.
    even = (np.minimum(abs(apart - 1), abs(apart - 2)) < _UNEVENNESS + 1 / spacing[:, None]).sum(axis=1) >= 2
    if even.sum() < max(_FEWEST, 0.6 * len(front)) or spacing[even].sum() < 0.45 * page.sum(axis=0).max():
        return rules
    depth, coverage, roughness = (np.median(one[front[even]]) for one in (lines.depth, lines.coverage, lines.roughness))
    writing = depth > _DARKEST / 2 and roughness > _ROUGHEST
    # Broken lines that are as heavy as the drawing's strokes are its posts and walls.
    drawn = coverage < _WHOLE and np.median(lines.strength[front[even], 1]) > lines.heaviest / 2
    rules[front[even]] = depth * coverage < _DARKEST and not (writing or drawn)
    return rules


def _printed(
    lines: Lines, rules: Mask, page: Mask, *, ruled: bool, crease: float
) -> list[tuple[np.ndarray, np.ndarray]]:
    """The rows and the strength of each line to erase."""
    top, bottom = np.flatnonzero(page.any(axis=1))[[0, -1]]
    outer = np.minimum(lines.centres - top, bottom - lines.centres) < _MARGIN * (bottom - top)
    margins = ruled & outer & lines.even & (lines.coverage > _WHOLE) & (lines.depth < _DARKEST)
    creases = lines.even & (lines.coverage > _WHOLE) & (lines.depth < crease)
    printed = list(zip(lines.rows[margins | creases], lines.strength[margins | creases], strict=True))
    if rules.any():
        # Every fifth rule may be heavier, but not so much that a stroke drawn along one passes for it.
        usual = np.median(lines.strength[rules], axis=0)
        printed += zip(lines.rows[rules], lines.strength[rules].clip(usual, _STRONGER * usual), strict=True)
        printed += [(row, usual) for row in (*lines.rows[~rules], *_hidden(lines.rows[rules], len(page)))]
    return printed


def _hidden(rows: np.ndarray, height: int) -> list[np.ndarray]:
    """The rules that were too faint, short or covered to find: in the gaps between [lines, W], and past both ends."""
    gaps = np.diff(rows.mean(axis=1))
    hidden = []
    # Each span bridges a rule that was found, in case a stroke beside it led it astray.
    for index, span in enumerate(rows[2:] - rows[:-2]):
        count = round(span.mean() / max(1, np.median(gaps[max(0, index - 4) : index + 6])))
        hidden += [rows[index] + span * part / count for part in range(1, count)]
    for ends in (rows[:_FEWEST], rows[: -_FEWEST - 1 : -1]):
        step = np.median(ends[:-1] - ends[1:], axis=0)
        hidden += [ends[0] + beyond * step for beyond in range(1, 9)]
    return [row for row in hidden if row.max() >= 0 and row.min() < height]


def _erase(ink: Planes, printed: list[tuple[np.ndarray, np.ndarray]], noise: float) -> None:
    """Take away the ridges along these lines, except where they are too strong to be print."""
    if not printed:
        return
    reach = half_width(ink.shape)
    limits = np.zeros((2, *ink.shape[1:]), dtype=np.float32)
    slack = (0.03 + 2 * noise) * np.array([1, 2])
    for row, usual in printed:
        y, x = band(row, reach + 2, ink.shape[1])
        limits[:, y, x] = np.maximum(limits[:, y, x], (_STRONGER * usual + slack)[:, None, None])
    ridge, on_line = ridges(ink), limits[0] > 0
    excess = (strength(ridge.max(axis=0)) / np.where(on_line, limits, np.inf)).max(axis=0)
    # Print is uneven. A mark that is only somewhat stronger was drawn if it also leaves the line.
    off_line = (ink - ridge * on_line).max(axis=0) > np.median(limits[0, on_line]) / _STRONGER
    drawn = (excess > 1) & connected_to(off_line | (excess > _STRONGER), dilated(off_line | (excess > 1), 1))
    ink -= ridge * (on_line & ~dilated(drawn, 1))
