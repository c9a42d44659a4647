"""The lines that run behind the things: the horizon, a ridge above it, and the edges of shores and paths below."""

from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sketch2photo.methods.clip_layers.drawing import Array, Mask
from sketch2photo.methods.clip_layers.scene.masks import box_of, extent, filled, pieces
from sketch2photo.methods.clip_layers.scene.page import SIDE, Page
from sketch2photo.methods.clip_layers.scene.shapes import Shape
from sketch2photo.sketch.morphology import blurred, closed, dilated, opened

STRIDE = 3  # columns in a step of a traced line
LEVEL, STEEP = 2, 6  # the most rows that a horizon, and a ridge, climb in a step
MOST_LINES = 4
# What a column is worth to a traced line: on a free stroke, on a thing's outline, or on bare paper. Hidden, it is 0.
FREE, OUTLINE, BARE = 1.0, 0.3, -0.4
CLIMB = 0.25  # the cost of a step, by the square of its rows

# As shares of the width: how far a horizon must reach, and how much of it must be free strokes.
SPAN, SEEN = 0.8, 0.25
SPAN_IN_SCENE, SEEN_IN_SCENE = 0.55, 0.12
HIGHEST = 0.2  # a line above this share of the height is the edge of a strip of sky
ROLLING = 4  # a line that strays this far from straight, on average, may be hills
NARROWEST_RIDGE, SHORTEST_WAY, MARGIN = 0.25, 0.1 * SIDE, 8


@dataclass
class Land:
    left: Mask  # the lines that are not the land's
    ground: Mask | None = None
    horizon: Mask | None = None  # its stroke
    terrain: list[Shape] = field(default_factory=list)


def find_land(page: Page, is_scene: bool, has_terrain: bool) -> Land:
    """Less evidence will do if the words say that this `is_scene`, or that it `has_terrain`."""
    land = Land(page.lines)
    levels: list[tuple[Array, Mask]] = []
    limits = (SPAN_IN_SCENE, SEEN_IN_SCENE) if is_scene else (SPAN, SEEN)
    while len(levels) < MOST_LINES and (found := _level_line(land.left, page.pen, *limits)):
        land.left, stroke = _erased(land.left, *found, page.pen)
        levels.append((found[0], stroke))
        limits = (SPAN, SEEN)
    height, width = page.lines.shape
    levels = sorted((line for line in levels if line[0].mean() > HIGHEST * height), key=lambda line: line[0].mean())
    rows, floor = np.arange(height)[:, None], np.full(width, height - 1.0)
    if levels:
        first = next((index for index, (ys, _) in enumerate(levels) if not _rolls(ys)), len(levels) - 1)
        floor, land.horizon = levels[first]
        land.ground = rows >= floor
        land.terrain += [Shape(ink, (rows >= ys) & (rows < floor), "hills") for ys, ink in levels[:first]]
        land.terrain += [Shape(ink, rows >= ys, "band") for ys, ink in levels[first + 1 :]]
    if levels or has_terrain:
        _take_ridge(land, np.min([floor, *(ys for ys, _ in levels)], axis=0), floor, page.pen)
        _take_way(land, page.pen)
    return land


def _level_line(lines: Mask, pen: int, span: float, seen: float) -> tuple[Array, Mask] | None:
    """The row [W] of the best line across the picture, and the columns [W] in which it is drawn."""
    width = lines.shape[1]
    left, _, right, _ = box_of(lines)
    if right - left < span * width:
        return None
    solid = filled(closed(lines, 1))
    level = lines & ~opened(lines, pen + 2, 0)
    free = level & ~dilated(opened(solid, pen + 1), 2)
    if opened(dilated(free, 1, 0), 0, 3).any(0).mean() < seen:
        return None
    outline = level & dilated(~solid, pen + 1, 0)
    ys = _trace(np.select([free, outline, solid], [FREE, OUTLINE, 0], BARE), LEVEL, CLIMB)
    columns = np.arange(width)
    anchors = np.flatnonzero(opened(dilated(free, 1, 0)[ys, columns][None], 0, 3))
    if len(anchors) < seen * width:
        return None
    drawn = dilated(outline, 1, 0)[ys, columns]
    start, end = np.flatnonzero(drawn)[[0, -1]] if drawn.any() else (0, 0)
    bare = ~dilated(solid, 3, 0)[ys, columns][start:end]
    overhangs = anchors[0] < left + MARGIN or anchors[-1] > right - MARGIN
    if end - start < span * width or bare.mean() > 0.2 or not overhangs:
        return None
    # Along a thing, the trace may have left the line for the thing's own outline.
    straight = np.interp(columns, anchors, ys[anchors])
    drawn &= abs(ys - straight) <= 2 + 0.06 * abs(columns[:, None] - anchors).min(1)
    return blurred(np.interp(columns, columns[drawn], ys[drawn])[None], 1.5)[0], drawn


def _take_ridge(land: Land, foot: Array, floor: Array, pen: int) -> None:
    """Mountains are an outline against the sky that starts and ends at their `foot`, or at the picture's edges."""
    height, width = land.left.shape
    rows, columns = np.arange(height)[:, None], np.arange(width)
    solid = filled(closed(land.left, 1))
    skyline = land.left & dilated(~solid, pen) & ~opened(land.left, 3 * pen + 2, 0)
    free = skyline & ~dilated(opened(solid, pen + 1), 1)
    worth = np.select([rows > foot + 1, rows > foot - 2, free, skyline, solid], [-1, 0, FREE, OUTLINE, -0.1], -1)
    ys = _trace(worth - 0.5 * (skyline & (rows > skyline.argmax(0) + 3 * pen)), STEEP, 0.002)  # not a snow line
    drawn, is_free = dilated(skyline, 2, 1)[ys, columns], dilated(free, 2, 1)[ys, columns]
    ridge = np.zeros(width, bool)
    for run in pieces((ys < foot - 2)[None], MOST_LINES):
        at = np.flatnonzero(run)
        grounded = is_free[at[:MARGIN]].any() and is_free[at[-MARGIN:]].any()
        if len(at) > NARROWEST_RIDGE * width and grounded and is_free[at].mean() > 0.6:
            ridge[at] = True
    if ridge.any():
        land.left, ink = _erased(land.left, ys, ridge & drawn, pen)
        land.terrain.insert(0, Shape(ink, ridge & (rows >= ys) & (rows < floor), "mountains"))


def _take_way(land: Land, pen: int) -> None:
    """A path is two free strokes that come in from the picture's edge, below the horizon."""
    height, width = land.left.shape
    free = land.left & ~dilated(opened(filled(closed(land.left, 1)), pen + 1), 1)
    edges = []
    for stroke in pieces(free if land.ground is None else free & land.ground, 8):
        left, _, right, bottom = box_of(stroke)
        if extent(stroke) > SHORTEST_WAY and min(left, width - right, height - bottom) < MARGIN:
            edges.append(stroke)
    if len(edges) < 2:
        return
    first, second = (np.argwhere(stroke)[:, ::-1] for stroke in edges[:2])  # each from the top down
    outline = [first, second[::-1]]
    if (first[-1, 1] < height - MARGIN) != (second[-1, 1] < height - MARGIN):  # it leaves by a corner
        outline.insert(1, np.array([[min(first[-1], second[-1], key=lambda end: end[1])[0], height - 1]]))
    region = cv2.fillPoly(np.zeros((height, width), np.uint8), [np.concatenate(outline).astype(np.int32)], 1)
    ink = edges[0] | edges[1]
    land.left = land.left & ~ink
    land.terrain.append(Shape(ink, region.view(bool) | ink, "path"))


def _trace(worth: np.ndarray, climb: int, cost: float) -> np.ndarray:
    """The rows [W] of the line from left to right that gathers the most `worth` [H, W], by dynamic programming."""
    height, width = worth.shape
    steps, climbs = width // STRIDE, np.arange(-climb, climb + 1)
    padded = np.pad(blurred(worth, 0.7).T, ((0, 0), (climb, climb)), mode="edge")
    shifted = sliding_window_view(padded, height, axis=1)  # [W, climbs, H]
    gains = np.zeros((steps, len(climbs), height), np.float32) - (cost * climbs**2).astype(np.float32)[:, None]
    for column in range(STRIDE):
        gains += shifted[column::STRIDE][:steps, climb + np.rint(climbs * (1 - (column + 1) / STRIDE)).astype(int)]
    totals = np.full(height + 2 * climb, -np.inf, np.float32)
    totals[climb:-climb] = 0
    before = sliding_window_view(totals, height)
    for gain in gains:
        gain += before
        totals[climb:-climb] = gain.max(0)
    ys = [int(totals[climb:-climb].argmax())]
    for gain in gains[::-1]:
        ys.append(ys[-1] + climbs[gain[:, ys[-1]].argmax()])
    return np.interp(np.arange(width), np.arange(steps + 1) * STRIDE - 1, ys[::-1]).round().astype(int)


def _erased(lines: Mask, ys: np.ndarray, drawn: Mask, pen: int) -> tuple[Mask, Mask]:
    """`lines` without a traced line, but with the strokes that cross it; and that line's stroke."""
    points = np.stack([np.arange(len(ys)), ys.round()], 1).astype(np.int32)
    track = cv2.polylines(np.zeros(lines.shape, np.uint8), [points], False, 1).view(bool) & drawn
    reach = pen // 2 + 2
    stroke = lines & dilated(track, reach)
    left = lines & ~stroke
    return left | (stroke & closed(dilated(left, 0, 1), reach + 1)), stroke


def _rolls(ys: Array) -> bool:
    columns = np.arange(len(ys))
    return bool(abs(ys - np.polyval(np.polyfit(columns, ys, 1), columns)).mean() > ROLLING)
