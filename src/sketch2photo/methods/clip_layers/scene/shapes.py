"""Strokes, grouped into the shapes of things."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from sketch2photo.methods.clip_layers.drawing import Mask
from sketch2photo.methods.clip_layers.scene.masks import (
    Box,
    area,
    box_of,
    distance_to,
    extent,
    filled,
    hull,
    pieces,
    share,
)
from sketch2photo.methods.clip_layers.scene.page import SIDE
from sketch2photo.sketch.morphology import closed, dilated, opened

# What a shape's geometry alone says that it is. A band is the land below a second line, such as a shore.
Form = Literal["sun", "frame", "mountains", "hills", "path", "band"]

MOST_THINGS = 12  # the smaller ones beyond these are left to the surroundings
MOST_PIECES = 120
TOUCH = 1  # strokes within twice this of each other touch
SMALLEST_CLOSED, SMALLEST_TANGLE, SMALLEST_STROKE = 0.035 * SIDE, 0.1 * SIDE, 0.25 * SIDE
REACH, LOOSE_REACH = 0.06, 0.1  # of a thing's size: how far off its loose strokes may lie
FEWEST_RAYS = 4


@dataclass(frozen=True, eq=False)
class Shape:
    ink: Mask
    body: Mask  # with what the ink encloses
    form: Form | None = None

    @cached_property
    def box(self) -> Box:
        return box_of(self.body)

    @cached_property
    def hull(self) -> Mask:
        return hull(self.body)

    @cached_property
    def distance(self) -> np.ndarray:
        return distance_to(self.body)

    @property
    def is_terrain(self) -> bool:
        return self.form not in (None, "sun", "frame")

    def __or__(self, other: "Shape") -> "Shape":
        return Shape(self.ink | other.ink, self.body | other.body, self.form)


def group(lines: Mask, pen: int, horizon: Mask | None, is_scene: bool) -> tuple[list[Shape], list[Shape]]:
    """The things, from the largest down, and the stray marks. Unless it `is_scene`, what lies close is one thing."""
    things: list[Shape] = []
    marks: list[Shape] = []
    for piece in pieces(filled(dilated(lines, TOUCH)), MOST_PIECES):
        ink = lines & piece
        shape = Shape(ink, _body(ink, horizon) if extent(ink) >= SMALLEST_CLOSED else ink)
        (things if _is_substantial(shape, pen) else marks).append(shape)
    for index, thing in enumerate(things[:MOST_THINGS]):
        if rays := _rays(thing, marks, pen):
            things[index], marks = rays, [mark for mark in marks if not (mark.ink & rays.ink).any()]
    hosts: list[Shape] = []
    strays = []
    for index, shape in enumerate([*things, *marks]):
        host = next((at for at, other in enumerate(hosts) if _belongs(shape, other, pen, is_scene)), None)
        if host is not None:
            hosts[host] |= shape
        elif index < len(things) and len(hosts) < MOST_THINGS:
            hosts.append(shape)
        else:
            strays.append(shape)
    return [replace(host, form="frame") if _hangs(host, horizon) else host for host in hosts], strays


def is_closed(shape: Shape, pen: int) -> bool:
    return area(shape.body) - area(shape.ink) > 0.4 * extent(shape.ink) * pen + 0.02 * extent(shape.ink) ** 2


def disc(shape: Shape, pen: int) -> Mask:
    """A sun without its rays."""
    cells = pieces(opened(shape.body, pen + 1), 1)
    return hull(cells[0]) if cells else shape.hull


def _body(ink: Mask, horizon: Mask | None) -> Mask:
    """A thing may be closed by the horizon that it stands on, or by a top corner of the picture."""
    walls = closed(ink if horizon is None else ink | horizon, 2)
    left, top, right, bottom = box_of(ink)
    if top < 3 and bottom < len(ink) / 2:
        walls[:3, left:right] = True
        walls[:bottom, :3] |= left < 3
        walls[:bottom, -3:] |= right > ink.shape[1] - 3
    return filled(closed(ink, 2) | (filled(walls) & ~walls & hull(ink)))


def _is_substantial(shape: Shape, pen: int) -> bool:
    """Whether it could be a thing by itself, as a wave or a tuft of grass could not."""
    size = extent(shape.ink)
    if size < SMALLEST_CLOSED or is_closed(shape, pen):
        return size >= SMALLEST_CLOSED
    is_tangle = size >= SMALLEST_TANGLE and area(shape.ink) > 2.2 * size * pen
    return (is_tangle or size >= SMALLEST_STROKE) and area(shape.hull) > 0.15 * size**2


def _hangs(shape: Shape, horizon: Mask | None) -> bool:
    """Whether it is a rectangle in the air, as a picture or a window on a wall is."""
    left, top, right, bottom = shape.box
    floor = len(shape.ink) * 0.6 if horizon is None else box_of(horizon)[1] - SMALLEST_CLOSED
    return bottom < floor and area(shape.body) > 0.85 * (right - left) * (bottom - top)


def _belongs(shape: Shape, host: Shape, pen: int, is_scene: bool) -> bool:
    if shape.form == "sun":
        return share(shape.ink, host.body) > 0.5
    left, top, right, bottom = shape.box
    if is_scene and right - left > 3 * (bottom - top) and top > host.box[3] - pen:  # a wave, or a shadow
        return False
    if share(shape.ink, host.hull) > 0.5:
        return True
    if is_scene and is_closed(shape, pen) and extent(shape.ink) > 0.2 * extent(host.ink):
        return False
    return bool(host.distance[shape.ink].min() < (REACH if is_scene else LOOSE_REACH) * extent(host.ink))


def _rays(shape: Shape, marks: list[Shape], pen: int) -> Shape | None:
    """The sun, if `shape` is round and strokes point away from it on several sides."""
    if shape.box[1] > len(shape.ink) / 2 or not is_closed(shape, pen):
        return None
    core = disc(shape, pen)
    size = extent(core)
    if area(core) < 0.35 * size**2 or share(core, shape.body) < 0.9:
        return None
    centre, distance = np.argwhere(core).mean(0), distance_to(core)
    loose = [mark.ink for mark in marks if distance[mark.ink].min() < 0.6 * size and extent(mark.ink) < 1.5 * size]
    rays, directions = [], []
    for stroke in [*pieces(shape.ink & (distance > pen), 4 * FEWEST_RAYS), *loose]:
        offsets = np.argwhere(stroke) - centre
        outward = offsets.mean(0) / max(np.linalg.norm(offsets.mean(0)), 1)
        along, across = np.ptp(offsets @ outward), np.ptp(offsets @ [-outward[1], outward[0]])
        if along > 1.3 * across:
            rays.append(stroke)
            directions.append(outward)
    if len(rays) < FEWEST_RAYS or np.linalg.norm(np.mean(directions, 0)) > 0.92:
        return None
    ink = np.any([shape.ink, *rays], 0)
    return Shape(ink, shape.body | ink, "sun")
