"""What a point or a box picks out of the shapes."""

from dataclasses import dataclass, field
from functools import reduce
from operator import or_

from sketch2photo.clip.space import space
from sketch2photo.methods.clip_layers.drawing import Mask
from sketch2photo.methods.clip_layers.scene import vocabulary as nouns
from sketch2photo.methods.clip_layers.scene.cutting import Cutter
from sketch2photo.methods.clip_layers.scene.masks import area, place_mask, share
from sketch2photo.methods.clip_layers.scene.page import Page
from sketch2photo.methods.clip_layers.scene.parts import NEAR, part_at
from sketch2photo.methods.clip_layers.scene.phrases import Phrase
from sketch2photo.methods.clip_layers.scene.shapes import Shape

HELD = 0.7  # the share of a shape's ink that a box must hold, to pick it whole


@dataclass
class Placing:
    page: Page
    shapes: list[Shape]  # not yet named
    marks: list[Shape]
    named: dict[Shape, Phrase] = field(default_factory=dict)
    parts: dict[Phrase, Mask] = field(default_factory=dict)

    def place(self, phrases: list[Phrase]) -> None:
        among_others = sum(phrase.role == "thing" for phrase in phrases) > 1
        for phrase in phrases:
            if len(phrase.place) == 2 and phrase.role != "above":
                self._by_point(phrase, self._where(phrase), among_others)
            elif phrase.place and phrase.role != "above":
                self._by_box(phrase, self._where(phrase))

    def _where(self, phrase: Phrase) -> Mask:
        return place_mask(phrase.place, self.page.lines.shape)

    def _by_point(self, phrase: Phrase, point: Mask, among_others: bool) -> None:
        def distance(shape: Shape) -> float:  # a thing lies in front of the terrain, and counts for more than a mark
            is_behind = shape.is_terrain != (phrase.kind == "terrain" or phrase.role == "below")
            return shape.distance[point].min() + NEAR / 2 * (is_behind + (shape in self.marks))

        shape = min([*self.shapes, *self.named, *self.marks], key=distance, default=None)
        if shape is None or (
            phrase.role in ("below", "setting") and (shape in self.marks or not shape.body[point].any())
        ):
            return
        is_largest = all(area(other.body) <= area(shape.body) for other in [*self.shapes, *self.named])
        if phrase.role == "feature" or (phrase.noun in nouns.DETACHABLE and among_others and is_largest):
            self.parts[phrase] = part_at(shape, phrase.place, self.page.pen)
        elif shape not in self.named:
            self._name([shape], phrase)
        elif halves := Cutter(shape, self.page.pen).between(point, self._where(self.named[shape])):
            self.named |= {halves[0]: phrase, halves[1]: self.named.pop(shape)}
        elif phrase.role == "thing":
            self.parts[phrase] = part_at(shape, phrase.place, self.page.pen)

    def _by_box(self, phrase: Phrase, box: Mask) -> None:
        is_land = phrase.kind == "terrain" or phrase.role == "below"
        held = [shape for shape in self.shapes if share(shape.ink, box) > HELD]
        held = [shape for shape in held if shape.is_terrain == is_land] or ([] if is_land else held)
        marks = [mark for mark in self.marks if share(mark.ink, box) > HELD]
        hosts = [shape for shape in [*self.shapes, *self.named] if shape.is_terrain == is_land or not is_land]
        host = max(hosts, key=lambda shape: area(shape.body & box) / (1 + 9 * shape.is_terrain), default=None)
        if held and phrase.role != "feature":
            self._name(held + marks, phrase)
        elif is_land:
            self.named[Shape(reduce(or_, (mark.ink for mark in marks), box & False), box, "band")] = phrase
        elif (
            host
            and not host.is_terrain
            and (phrase.role == "feature" or (share(box, host.hull) > 0.5 and not _is_thing(phrase)))
        ):
            self.parts[phrase] = part_at(host, phrase.place, self.page.pen)
        elif host and (halves := Cutter(host, self.page.pen).around(box))[0].ink.any():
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


def _is_thing(phrase: Phrase) -> bool:
    """Whether it is a thing in its own right, as a cat is, even where it lies within another."""
    is_known = phrase.noun in space().words or phrase.noun in nouns.USUAL_THINGS or phrase.noun in nouns.PEOPLE
    return is_known and phrase.noun not in nouns.FEATURES
