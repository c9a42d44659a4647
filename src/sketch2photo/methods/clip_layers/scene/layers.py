"""Shapes, cut out of the sketch at its own size, and the order in which they cover each other."""

from functools import cached_property

import cv2
import numpy as np
from PIL import Image

from sketch2photo.methods.clip_layers.drawing import Mask
from sketch2photo.methods.clip_layers.scene.land import Land
from sketch2photo.methods.clip_layers.scene.masks import area, box_of, nearest, share, union
from sketch2photo.methods.clip_layers.scene.page import Page, channel_range
from sketch2photo.methods.clip_layers.scene.phrases import Phrase
from sketch2photo.methods.clip_layers.scene.records import Kind, Part, Thing
from sketch2photo.methods.clip_layers.scene.shapes import Shape, disc
from sketch2photo.sketch.morphology import dilated

SAME = 20  # colours within this many levels of 255 are one
KINDS: tuple[Kind, ...] = ("sun", "moon", "cloud", "terrain", "object")  # from back to front


class Layers:
    def __init__(self, page: Page, land: Land, shapes: list[Shape]) -> None:
        self._page, self._land, self._shapes = page, land, shapes
        self._horizon = np.zeros_like(page.lines) if land.horizon is None else land.horizon

    def thing(self, shape: Shape, kind: Kind, name: str, parts: tuple[Part, ...]) -> Thing:
        sketch = self._cut_out(shape)
        if kind == "object":
            return Thing(name, sketch, parts=parts)
        is_filled = shape.is_terrain or area(shape.body) > 2 * area(shape.ink)
        region = disc(shape, self._page.pen) if kind == "sun" else shape.body if is_filled else shape.hull
        return Thing(name, sketch, kind, self._page.enlarged(region), parts)

    def rest(self) -> Image.Image:
        taken = self._page.enlarged(dilated(union(self._horizon, *map(_cover, self._shapes)), 2))
        return Image.composite(self._backdrop, self._page.sketch, Image.fromarray(taken))

    def _cut_out(self, shape: Shape) -> Image.Image:
        """On white. The backdrop stays behind, even where it shows through."""
        cover = dilated(_cover(shape), 1)
        others = self._horizon  # which may close the gap between a table's legs
        if shape.is_terrain:
            others = union(others, self._land.lines, *(other.body for other in self._shapes if not other.is_terrain))
        cover = (cover & ~dilated(others, 1)) | dilated(shape.ink, 1)
        mask = self._page.enlarged(cover)
        left, top, right, bottom = box = box_of(mask) if mask.any() else (0, 0, 1, 1)
        drawn = self._page.sketch.crop(box)
        differs = channel_range(cv2.absdiff(np.asarray(drawn), np.asarray(self._backdrop.crop(box))))[1] > SAME
        paper = Image.new("RGB", self._page.sketch.size, "white")
        paper.paste(drawn, box, Image.fromarray(mask[top:bottom, left:right] & differs))
        return paper

    @cached_property
    def _backdrop(self) -> Image.Image:
        """The colours of the sky and of the ground, each continued behind the things."""
        page, ground = self._page, self._land.ground
        bare = ~dilated(union(page.lines, *map(_cover, self._shapes)), 2)
        if not (page.fills & bare).any():
            return Image.new("RGB", page.sketch.size, "white")
        colours = np.full_like(page.pixels, 255)
        for side in (np.ones_like(bare),) if ground is None else (ground, ~ground):
            if (side & bare).any():
                cv2.copyTo(nearest(page.pixels, side & bare), side.view(np.uint8), colours)
        return Image.fromarray(cv2.resize(colours, page.sketch.size))


def back_to_front(named: dict[Shape, Phrase]) -> list[Shape]:
    return sorted(named, key=lambda shape: (KINDS.index(named[shape].kind_of(shape.form)), _depth(shape, named)))


def _cover(shape: Shape) -> Mask:
    """A band's colour is the ground's own."""
    return shape.ink if shape.form == "band" else shape.body | shape.ink


def _depth(shape: Shape, named: dict[Shape, Phrase]) -> float:
    """What stands lower in the picture is nearer. A thing that is on another, or within it, is just in front of it."""
    if shape.is_terrain:
        return shape.box[1] + len(shape.ink) * (shape.form == "path") - len(shape.ink)
    depths = [shape.box[3]]
    for other, phrase in named.items():
        is_on = phrase.owner is named[shape] and phrase.relation in ("on", "on top of", "in", "in front of")
        is_within = area(other.body) > area(shape.body) and share(shape.body, other.hull) > 0.5
        if not other.is_terrain and (is_on or is_within):
            depths.append(other.box[3] + 1)
    return max(depths)
