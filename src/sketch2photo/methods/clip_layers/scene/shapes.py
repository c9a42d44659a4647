"""Strokes, grouped into the shapes of things."""

from dataclasses import dataclass, replace
from functools import cached_property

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
    union,
)
from sketch2photo.methods.clip_layers.scene.page import SIDE
from sketch2photo.methods.clip_layers.scene.records import Form
from sketch2photo.sketch.morphology import closed, dilated, opened

MOST_THINGS = 12  # the smaller ones beyond these are left to the surroundings
MOST_PIECES = 120
TOUCH = 4  # shapes that come this near are one, until a name or a place parts them
SMALLEST_CLOSED, SMALLEST_TANGLE, SMALLEST_STROKE = 0.035 * SIDE, 0.1 * SIDE, 0.25 * SIDE
SMALLEST_FIGURE = 0.06 * SIDE  # with a loop in it, as a stick figure's head is
REACH, LOOSE_REACH = 0.06, 0.1  # of a thing's size: how far off its loose strokes may lie
TANGLE = 2.2  # the length of a tangle's strokes against its size
OVERLAP, SMALLEST_NEIGHBOUR = 0.3, 0.2
FEWEST_RAYS = 4
SKY, CLEAR = 0.4, 0.08 * SIDE


@dataclass(frozen=True, eq=False)
class Shape:
    ink: Mask
    body: Mask  # with what the ink encloses
    form: Form | None = None

    @cached_property
    def box(self) -> Box:
        return box_of(self.body)

    @property
    def size(self) -> int:
        left, top, right, bottom = self.box
        return max(right - left, bottom - top)

    @property
    def is_flat(self) -> bool:
        left, top, right, bottom = self.box
        return right - left > 3 * (bottom - top)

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
    inks = [lines & piece for piece in pieces(filled(dilated(lines, 1)), MOST_PIECES)]
    shapes = [Shape(ink, _body(ink, horizon) if extent(ink) >= SMALLEST_CLOSED else ink) for ink in inks]
    for shape in shapes[: 2 * MOST_THINGS]:
        if sun := _with_rays(shape, shapes, pen):
            shapes = [
                sun if other is shape else other for other in shapes if other is shape or not area(other.ink & sun.ink)
            ]
    # The second round joins the shapes that their loose strokes have grown into each other.
    for _ in range(2):
        shapes = _gathered(shapes, pen, is_scene)
    things = [shape for shape in shapes if _is_substantial(shape, pen)][:MOST_THINGS]
    marks = [shape for shape in shapes if shape not in things]
    return [replace(thing, form="frame") if _hangs(thing, horizon) else thing for thing in things], marks


def is_closed(shape: Shape, pen: int) -> bool:
    return area(shape.body) - area(shape.ink) > shape.size * (0.4 * pen + 0.02 * shape.size)


def is_apart(shape: Shape, subject: Shape, pen: int) -> bool:
    """Whether it is more than a loose stroke of the subject."""
    return (is_closed(shape, pen) and is_closed(subject, pen)) or subject.distance[shape.ink].min() > CLEAR


def is_in_the_sky(shape: Shape, subject: Shape) -> bool:
    """Whether it is a sun, or high up and well clear of the subject, as a moon or a cloud is."""
    is_high = shape.box[3] < SKY * len(shape.ink) and shape.box[3] < (subject.box[1] + subject.box[3]) / 2
    return shape.form == "sun" or (is_high and subject.distance[shape.ink].min() > CLEAR)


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
    body = closed(ink, 2)
    body[top:bottom, left:right] |= opened(filled(walls), 3)[top:bottom, left:right]
    return filled(body)


def _is_substantial(shape: Shape, pen: int) -> bool:
    """Whether it could be a thing by itself, as a wave or a tuft of grass could not."""
    if shape.size < SMALLEST_CLOSED or is_closed(shape, pen):
        return shape.size >= SMALLEST_CLOSED
    is_tangle = shape.size >= SMALLEST_TANGLE and area(shape.ink) > TANGLE * shape.size * pen
    has_loop = shape.size >= SMALLEST_FIGURE and area(filled(shape.ink)) > area(shape.ink) + pen
    return is_tangle or has_loop or (shape.size >= SMALLEST_STROKE and not shape.is_flat)


def _gathered(shapes: list[Shape], pen: int, is_scene: bool) -> list[Shape]:
    """Each shape joins the first larger one that it belongs to."""
    hosts: list[Shape] = []
    strays = []
    for shape in sorted(shapes, key=lambda shape: -shape.size):
        at = next((at for at, host in enumerate(hosts) if _belongs(shape, host, pen, is_scene)), None)
        if at is not None:
            hosts[at] |= shape
        elif len(hosts) < 2 * MOST_THINGS and (shape.size >= SMALLEST_TANGLE or _is_substantial(shape, pen)):
            hosts.append(shape)
        else:
            strays.append(shape)
    return hosts + strays


def _hangs(shape: Shape, horizon: Mask | None) -> bool:
    """Whether it is a rectangle in the air, as a picture or a window on a wall is."""
    left, top, right, bottom = shape.box
    floor = len(shape.ink) * 0.6 if horizon is None else box_of(horizon)[1] - SMALLEST_CLOSED
    return bottom < floor and area(shape.body) > 0.85 * (right - left) * (bottom - top)


def _belongs(shape: Shape, host: Shape, pen: int, is_scene: bool) -> bool:
    reach = max((REACH if is_scene else LOOSE_REACH) * host.size, TOUCH)
    if max(*np.subtract(shape.box[:2], host.box[2:]), *np.subtract(host.box[:2], shape.box[2:])) > reach:
        return False
    if "sun" in (shape.form, host.form):
        return share(shape.ink, host.body) > 0.5
    if is_scene and shape.is_flat and shape.box[1] > host.box[3] - pen and not is_closed(shape, pen):  # a wave
        return False
    if share(shape.ink, host.hull) > (OVERLAP if is_scene else 0):
        return True
    stands_alone = is_scene and is_closed(shape, pen) and shape.size > SMALLEST_NEIGHBOUR * host.size
    return bool(host.distance[shape.ink].min() < (TOUCH if stands_alone else reach))


def _with_rays(shape: Shape, others: list[Shape], pen: int) -> Shape | None:
    """The sun, if `shape` is round and strokes point away from it on several sides."""
    if shape.box[1] > len(shape.ink) / 2 or not is_closed(shape, pen):
        return None
    core = disc(shape, pen)
    size = extent(core)
    if area(core) < 0.35 * size**2 or share(core, shape.body) < 0.9:
        return None
    centre, distance = np.argwhere(core).mean(0), distance_to(core)
    small = [other for other in others if other is not shape and other.size < 1.5 * size]
    loose = [other.ink for other in small if distance[other.ink].min() < 0.6 * size]
    rays, directions = [], []
    for stroke in [*pieces(shape.ink & (distance > pen), 4 * FEWEST_RAYS), *loose]:
        offsets = np.argwhere(stroke) - centre
        outward = offsets.mean(0) / max(np.linalg.norm(offsets.mean(0)), 1)
        along, across = np.ptp(offsets @ outward), np.ptp(offsets @ [-outward[1], outward[0]])
        if along > across and across < max(along / 2, 2 * pen):
            rays.append(stroke)
            directions.append(outward)
    if len(rays) < FEWEST_RAYS or np.linalg.norm(np.mean(directions, 0)) > 0.92:
        return None
    ink = union(shape.ink, *rays)
    return Shape(ink, shape.body | ink, "sun")
