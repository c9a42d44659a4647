"""The lines that run behind the things: the horizon, a ridge above it, and the edges of shores and paths below."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from sketch2photo.methods.clip_layers.drawing import Array, Mask
from sketch2photo.methods.clip_layers.scene.masks import area, box_of, extent, filled, mostly_in, pieces, union
from sketch2photo.methods.clip_layers.scene.page import SIDE
from sketch2photo.methods.clip_layers.scene.shapes import Shape
from sketch2photo.methods.clip_layers.scene.tracing import erased, trace
from sketch2photo.sketch.morphology import blurred, closed, components, connected_to, dilated, opened

MOST_LINES = 4
MARGIN = 8  # a stroke that ends this near to the picture's edge runs out of it
# What a column is worth to a traced line: on a free stroke, on a thing's outline, or on bare paper. Hidden, it is 0.
FREE, OUTLINE, BARE = 1.0, 0.3, -0.4
# As shares of the width: how far a horizon must reach, and how much of it must be free strokes.
ALONE, IN_SCENE = (0.8, 0.25), (0.55, 0.12)
MOST_BARE, MOST_BARE_RIDGE, LEAST_FREE_RIDGE = 0.2, 0.06, 0.6  # as shares of the line itself
SHORT_RUN, LONG_RUN = 3, 10  # as radii: a free stretch that counts, and one that a horizon must have
HIGHEST = 0.2  # a line above this share of the height is the edge of a strip of sky
ROLLING = 4  # a line that strays this far from straight, on average, may be hills
NARROWEST_RIDGE, SHORTEST_WAY = 0.25, 0.07 * SIDE
SHOULDERS = 0.45  # a path is taller than this against its width, and a portrait's shoulders are flatter


@dataclass
class Land:
    lines: Mask  # what is left for the things
    ground: Mask | None = None
    horizon: Mask | None = None  # its stroke
    terrain: list[Shape] = field(default_factory=list)


def find_land(lines: Mask, pen: int, is_scene: bool, has_ridge: bool, has_way: bool) -> Land:
    """Less evidence will do if the words say that this `is_scene`, or name a ridge or a way."""
    land = Land(lines)
    height, width = lines.shape
    rows, floor = np.arange(height)[:, None], np.full(width, height - 1.0)
    levels: list[tuple[Array, Mask]] = []
    for count in range(MOST_LINES):
        if not (found := _level_line(land.lines, pen, is_sure=is_scene or count > 0, is_first=count == 0)):
            break
        land.lines, stroke = erased(land.lines, *found, pen)
        levels += [(found[0], stroke)] * bool(found[0].mean() > HIGHEST * height)
    levels.sort(key=lambda level: level[0].mean())
    if levels:
        first = next((index for index, (ys, _) in enumerate(levels) if not _rolls(ys)), len(levels) - 1)
        floor, land.horizon = levels[first]
        land.ground = rows >= floor
        land.terrain += [Shape(ink, (rows >= ys) & (rows < floor), "hills") for ys, ink in levels[:first]]
        land.terrain += [Shape(ink, rows >= ys, "band") for ys, ink in levels[first + 1 :]]
    shared = [_shared(land.lines, ys, stroke, pen) for ys, stroke in levels]
    land.lines = union(land.lines, *(across for across, _ in shared))
    if levels or has_ridge:
        _take_ridge(land, np.min([floor, *(ys for ys, _ in levels)], axis=0), floor, pen)
    if levels or has_way:
        _take_way(land, pen, has_way)
    land.lines = union(land.lines, *(connected_to(land.lines, land.lines | bases) for _, bases in shared))
    return land


def _solid(lines: Mask) -> Mask:
    """The lines with what they enclose. What runs out of the picture, as mountains do, encloses nothing."""
    inner = closed(lines, 1)
    inner[:, :MARGIN] = inner[:, -MARGIN:] = False
    return filled(inner) | lines


def _free(lines: Mask, solid: Mask, pen: int) -> Mask:
    """The strokes with bare paper on both sides."""
    return lines & ~dilated(opened(solid, pen + 1), 1)


def _level_line(lines: Mask, pen: int, is_sure: bool, is_first: bool) -> tuple[Array, Mask] | None:
    """The row [W] of the best line across the picture, and the columns [W] in which it is drawn."""
    columns = np.arange(width := lines.shape[1])
    least_span, least_free = IN_SCENE if is_sure and is_first else ALONE
    left, _, right, _ = box_of(lines)
    if right - left < least_span * width:
        return None
    solid, level = _solid(lines), lines & ~opened(lines, pen + 2, 0)
    free, outline = _free(level, solid, pen), level & dilated(~solid, pen + 1, 0)
    if opened(dilated(free, 1, 0), 0, SHORT_RUN).any(0).mean() < least_free:
        return None
    ys = trace(np.select([free, outline, solid], [FREE, OUTLINE, 0], BARE), climb=2, cost=0.25)
    is_free = dilated(free, 1, 0)[ys, columns][None]
    anchors = np.flatnonzero(opened(is_free, 0, SHORT_RUN))
    if len(anchors) < least_free * width or not opened(is_free, 0, LONG_RUN).any():
        return None
    # A horizon is free at its ends, and an animal's back is not.
    free_ends = int(anchors[0] < left + MARGIN) + int(anchors[-1] > right - MARGIN)
    if free_ends < (1 if is_sure else 2):
        return None
    drawn = dilated(outline | free, 1, 0)[ys, columns]
    start, end = np.flatnonzero(drawn)[[0, -1]]
    bare = area(~dilated(solid, 3, 0)[ys, columns][start:end])
    if end - start < least_span * width or bare > min(MOST_BARE * (end - start), len(anchors) / 2):
        return None
    # Beside a thing, the trace may have left the line for the thing's own outline.
    leeway = 2 + 0.06 * abs(columns[:, None] - anchors).min(1)
    drawn &= abs(ys - np.interp(columns, anchors, ys[anchors])) <= leeway
    return blurred(np.interp(columns, columns[drawn], ys[drawn])[None], 1.5)[0], drawn


def _rolls(ys: Array) -> bool:
    columns = np.arange(len(ys))
    return bool(abs(ys - np.polyval(np.polyfit(columns, ys, 1), columns)).mean() > ROLLING)


def _shared(lines: Mask, ys: Array, stroke: Mask, pen: int) -> tuple[Mask, Mask]:
    """The stretches of an erased line that things need: where one lies across it, and where it is one's base."""
    whole = closed(lines | stroke, 1)
    solid = filled(whole)
    cells, stats = components(solid & ~whole, 4)
    below = np.arange(len(lines))[:, None] > ys + pen
    across = mostly_in(cells, below, 0)
    # A house has its wall beside bare paper. The gap between a table's legs has not, and a stick figure's tapers.
    walled = mostly_in(cells, dilated(~solid, 0, pen + 2) & ~dilated(below, 3 * pen, 0), 0)
    boxy = (stats[:, 4] > 0.6 * stats[:, 2] * stats[:, 3]).take(cells)
    return stroke & dilated(across, pen + 1), stroke & dilated(walled & boxy, pen + 1)


def _take_ridge(land: Land, foot: Array, floor: Array, pen: int) -> None:
    """Mountains are an outline against the sky that starts and ends at their `foot`, or at the picture's edges."""
    height, width = land.lines.shape
    rows, columns = np.arange(height)[:, None], np.arange(width)
    solid = _solid(land.lines)
    outline = land.lines & dilated(~solid, pen) & ~opened(land.lines, 3 * pen + 2, 0)
    free = _free(outline, solid, pen)
    worth = np.select([rows > foot + 1, rows > foot - 2, free, outline, solid], [-1, 0, FREE, OUTLINE, -0.1], -1)
    is_lower = outline & (rows > outline.argmax(0) + 3 * pen)  # as a snow line is
    ys = trace(worth - FREE / 2 * is_lower, climb=6, cost=0.002)
    drawn, is_free = (dilated(mask, 2, 1)[ys, columns] for mask in (outline, free))
    is_bare, ridge = ~dilated(solid, 2, 1)[ys, columns], np.zeros(width, bool)
    for at in map(np.flatnonzero, pieces((ys < foot - 2)[None], MOST_LINES)):
        is_grounded = is_free[at[:MARGIN]].any() or is_free[at[-MARGIN:]].any()
        is_drawn = is_free[at].mean() > LEAST_FREE_RIDGE and is_bare[at].mean() < MOST_BARE_RIDGE
        ridge[at] = len(at) > NARROWEST_RIDGE * width and is_grounded and is_drawn
    if not ridge.any():
        return
    body = ridge & (rows >= ys) & (rows < floor)
    lines, ink = erased(land.lines, ys, ridge & drawn, pen)
    in_front = mostly_in(components(solid & ~land.lines, 4)[0], ~dilated(body, pen), 0.05)
    lines |= ink & dilated(in_front, pen + 1)
    clusters = components(dilated(filled(lines), 1))[0]
    crags = lines & mostly_in(clusters, body, 0.8) & ~mostly_in(clusters, opened(filled(lines), pen + 1), 0)
    land.lines = lines & ~crags
    land.terrain.insert(0, Shape(ink | crags, body, "mountains"))


def _take_way(land: Land, pen: int, is_named: bool) -> None:
    """A path is two free strokes that come in from the picture's edge, below the horizon."""
    height, width = land.lines.shape
    free = _free(land.lines, _solid(land.lines), pen)
    edges = []
    for stroke in pieces(free if land.ground is None else free & land.ground, 2 * MOST_LINES):
        left, _, right, bottom = box_of(stroke)
        if extent(stroke) > SHORTEST_WAY and min(left, width - right, height - bottom) < MARGIN:
            edges.append(stroke)
    if len(edges) < 2:
        return
    ink = edges[0] | edges[1]
    first, second = (np.argwhere(stroke)[:, ::-1] for stroke in edges[:2])  # x and y, from the top down
    below = [[second[-1, 0], height], [first[-1, 0], height]][::-1]  # takes in a corner that lies between them
    outline = np.concatenate([first, below, second[::-1]]).astype(np.int32)
    body = cv2.fillPoly(np.zeros((height, width), np.uint8), [outline], 1).view(bool) | ink
    left, top, right, bottom = box_of(body)
    meets_horizon = land.horizon is not None and area(dilated(land.horizon, MARGIN) & ink) > 0
    if is_named or meets_horizon or bottom - top > SHOULDERS * (right - left):
        land.lines = land.lines & ~ink
        land.terrain.append(Shape(ink, body, "path"))
