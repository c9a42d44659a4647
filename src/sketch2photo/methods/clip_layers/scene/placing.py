"""What a point or a box picks out of the shapes."""

from dataclasses import dataclass, field
from functools import reduce
from operator import or_

from sketch2photo.clip.space import space
from sketch2photo.methods.clip_layers.drawing import Mask
from sketch2photo.methods.clip_layers.scene import vocabulary as nouns
from sketch2photo.methods.clip_layers.scene.cutting import Cutter
from sketch2photo.methods.clip_layers.scene.masks import area, place_mask, share
from sketch2photo.methods.clip_layers.scene.parts import part_at
from sketch2photo.methods.clip_layers.scene.phrases import Phrase
from sketch2photo.methods.clip_layers.scene.shapes import Shape

HELD = 0.7  # the share of a shape's ink that a box must hold, to pick it whole
NEAR = 12  # a point this close to a shape is on it


@dataclass
class Placing:
    shapes: list[Shape]  # not yet named
    marks: list[Shape]
    size: tuple[int, ...]  # height and width
    pen: int
    named: dict[Shape, Phrase] = field(default_factory=dict)
    parts: dict[Phrase, Mask] = field(default_factory=dict)

    def place(self, phrase: Phrase, among_others: bool) -> None:
        where = place_mask(phrase.place, self.size)
        if len(phrase.place) == 2:
            self._by_point(phrase, where, among_others)
        else:
            self._by_box(phrase, where)

    def _by_point(self, phrase: Phrase, point: Mask, among_others: bool) -> None:
        def distance(shape: Shape) -> float:  # a thing lies in front of the terrain, and counts for more than a mark
            is_behind = shape.is_terrain != (phrase.kind == "terrain" or phrase.role == "below")
            return shape.distance[point].min() + NEAR / 2 * (is_behind + (shape in self.marks))

        shape = min([*self.shapes, *self.named, *self.marks], key=distance, default=None)
        if shape is None or (phrase.role != "thing" and (shape in self.marks or not shape.body[point].any())):
            return
        is_largest = all(area(other.body) <= area(shape.body) for other in [*self.shapes, *self.named])
        if phrase.noun in nouns.FEATURES and (not _stands_alone(phrase) or (among_others and is_largest)):
            self.parts[phrase] = part_at(shape, phrase.place, self.pen)
        elif shape not in self.named:
            self._name([shape], phrase)
        elif halves := Cutter(shape, self.pen).between(point, place_mask(self.named[shape].place, self.size)):
            self.named |= {halves[0]: phrase, halves[1]: self.named.pop(shape)}
        elif phrase.role == "thing":
            self.parts[phrase] = part_at(shape, phrase.place, self.pen)

    def _by_box(self, phrase: Phrase, box: Mask) -> None:
        is_land = phrase.kind == "terrain" or phrase.role == "below"
        held = [shape for shape in self.shapes if share(shape.ink, box) > HELD]
        held = [shape for shape in held if shape.is_terrain == is_land] or ([] if is_land else held)
        marks = [mark for mark in self.marks if share(mark.ink, box) > HELD]
        hosts = [shape for shape in [*self.shapes, *self.named] if shape.is_terrain == is_land or not is_land]
        host = max(hosts, key=lambda shape: area(shape.body & box) / (1 + 9 * shape.is_terrain), default=None)
        if held:
            self._name(held + marks, phrase)
        elif is_land:
            self.named[Shape(reduce(or_, (mark.ink for mark in marks), box & False), box, "band")] = phrase
        elif host and not host.is_terrain and share(box, host.hull) > 0.5 and not _is_thing(phrase):
            self.parts[phrase] = part_at(host, phrase.place, self.pen)
        elif host and (halves := Cutter(host, self.pen).around(box))[0].ink.any():
            self._replace(host, halves[1])
            self.named[halves[0]] = phrase
        elif marks:
            self._name(marks, phrase)

    def _name(self, shapes: list[Shape], phrase: Phrase) -> None:
        """Several shapes are one thing, unless the name is a plural."""
        self.shapes = [shape for shape in self.shapes if shape not in shapes]
        things = [shape for shape in shapes if shape not in self.marks]
        self.marks = [mark for mark in self.marks if mark not in shapes]
        apart = phrase.count != 1 and len(things) > 1
        self.named |= dict.fromkeys(things if apart else [reduce(or_, shapes)], phrase)

    def _replace(self, shape: Shape, remainder: Shape) -> None:
        left = [remainder] if area(remainder.ink) > 0.1 * area(shape.ink) else []
        if shape in self.named:
            self.named |= dict.fromkeys(left, self.named.pop(shape))
        else:
            self.shapes = [other for other in self.shapes if other is not shape] + left


def _stands_alone(phrase: Phrase) -> bool:
    return phrase.noun in space().words or phrase.noun in nouns.USUAL_THINGS or phrase.kind != "object"


def _is_thing(phrase: Phrase) -> bool:
    return _stands_alone(phrase) and phrase.noun not in nouns.FEATURES
