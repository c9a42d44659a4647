"""Where a named part of a thing lies: among the regions that its strokes enclose."""

from typing import NamedTuple

import numpy as np

from sketch2photo.methods.clip_layers.drawing import Mask
from sketch2photo.methods.clip_layers.scene.masks import Labels, area, extent, filled, mostly_in, nearest, place_mask
from sketch2photo.methods.clip_layers.scene.phrases import Phrase
from sketch2photo.methods.clip_layers.scene.shapes import Shape
from sketch2photo.sketch.morphology import closed, components, dilated


class Usual(NamedTuple):
    box: tuple[float, float, float, float]  # that holds it, in fractions of the thing's own box
    least: float  # the area of each of its regions, as a share of the thing's
    most: float
    aspect: tuple[float, float] = (0, np.inf)  # each region's width over its height
    single: bool = False  # only the largest such region


_WHEEL = Usual((0, 0.45, 1, 1), 0.004, 0.15, (0.75, 1.35))
_CLASP = Usual((0.3, 0.25, 0.7, 0.85), 0.0005, 0.04, (0.3, 4))
# The table is model-labelled.
USUAL = {
    "sole": Usual((0, 0.68, 1, 1), 0.03, 0.45, (3, np.inf)),
    "seat": Usual((0, 0.4, 1, 0.75), 0.015, 0.45, (1.5, np.inf)),
    "backrest": Usual((0, 0, 1, 0.5), 0.1, 0.7, single=True),
    "clasp": _CLASP,
    "buckle": _CLASP,
    "roof": Usual((0, 0, 1, 0.52), 0.08, 0.55, (1.3, np.inf)),
    "door": Usual((0.1, 0.45, 0.9, 1), 0.02, 0.2, (0.25, 0.8), single=True),
    "wheel": _WHEEL,
    "tyre": _WHEEL,
    "tire": _WHEEL,
    "sail": Usual((0, 0, 1, 0.8), 0.08, 0.6, (0.2, 1.4)),
    "hull": Usual((0, 0.6, 1, 1), 0.15, 0.7, (2, np.inf)),
    "trunk": Usual((0.25, 0.45, 0.75, 1), 0.03, 0.35, (0, 0.8), single=True),
    "lid": Usual((0.15, 0, 0.85, 0.35), 0.002, 0.25),
    "shade": Usual((0, 0, 1, 0.6), 0.3, 1, single=True),
    "lampshade": Usual((0, 0, 1, 0.6), 0.3, 1, single=True),
    "label": Usual((0, 0.35, 1, 0.9), 0.08, 0.45, single=True),
}
NEAR = 12  # a point this close to a shape is on it
SMALLEST_FACE, HAIR_GAP = 0.15, 0.07  # as shares of the portrait's area, and of its size


def part_at(shape: Shape, place: tuple[float, ...], pen: int) -> Mask:
    """The regions that a box mostly covers, or the one at a point. A box that covers none is taken as it is."""
    cells, where = _cells(shape.body, shape.ink)[0], place_mask(place, shape.ink.shape)
    if len(place) == 2:
        where = dilated(where, NEAR)
        if not cells[where].any():
            return where
        return _with_outline(cells == nearest(cells, cells > 0)[place_mask(place, cells.shape)], shape, pen)
    snapped = _with_outline(mostly_in(cells, where, 0.6), shape, pen)
    return snapped if area(snapped) > 0.25 * area(where & shape.body) else where & shape.hull


def usual_parts(
    phrases: list[Phrase], named: dict[Shape, Phrase], unnamed: list[Shape], pen: int
) -> dict[Phrase, Mask]:
    """The phrases with neither a place nor a shape that can be found on their owners, or else on the largest thing."""
    things = sorted(
        (shape for shape in [*named, *unnamed] if not shape.is_terrain), key=lambda shape: -area(shape.body)
    )
    parts = {}
    for phrase in phrases:
        shapes = [shape for shape, owner in named.items() if owner is phrase.owner] if phrase.owner else things[:1]
        if phrase.place or phrase in named.values() or phrase.role == "setting" or len(shapes) != 1:
            continue
        if (region := _usual_part(shapes[0], phrase.noun, pen)) is not None:
            parts[phrase] = region
    return parts


def _usual_part(shape: Shape, noun: str, pen: int) -> Mask | None:
    """None if no region fits what is usual for such a part."""
    if noun == "hair":
        return _hair(shape, pen)
    if not (usual := USUAL.get(noun)):
        return None
    left, top, right, bottom = shape.box
    within = np.zeros_like(shape.ink)
    within[top:bottom, left:right] = place_mask(usual.box, (bottom - top, right - left))
    cells, stats = _cells(shape.body, shape.ink)
    shares, aspects = stats[:, 4] / max(area(shape.body), 1), stats[:, 2] / stats[:, 3].clip(1)
    fits = np.bincount(cells[within], minlength=len(stats)) > 0.8 * stats[:, 4]
    fits &= (usual.least < shares) & (shares < usual.most) & (usual.aspect[0] < aspects) & (aspects < usual.aspect[1])
    fits[0] = False
    if not fits.any():
        return None
    return _with_outline(cells == (shares * fits).argmax() if usual.single else fits[cells], shape, pen)


def _hair(shape: Shape, pen: int) -> Mask | None:
    """In a portrait: what is drawn above and beside the face, which is the largest region."""
    head = filled(closed(np.pad(shape.body, 64), int(HAIR_GAP * extent(shape.ink))))[64:-64, 64:-64]
    cells, stats = _cells(shape.body, shape.ink)
    if len(stats) < 2:
        return None
    face = stats[1:, 4].argmax() + 1
    _, top, _, height, size = stats[face]
    if size < SMALLEST_FACE * area(head) or top > (shape.box[1] + shape.box[3]) / 2:
        return None
    hair = head & ~dilated(filled(cells == face), pen)
    hair[top + int(0.85 * height) :] = False
    return hair if 0.15 * size < area(hair) < 2 * size else None


def _cells(body: Mask, ink: Mask) -> tuple[Labels, np.ndarray]:
    return components(body & ~dilated(ink, 1), 4)


def _with_outline(cells: Mask, shape: Shape, pen: int) -> Mask:
    return dilated(cells, pen // 2 + 2) & shape.body
