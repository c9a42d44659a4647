"""One shape cut into two things that touch. A cut follows the strokes: it never runs through an enclosed region."""

import numpy as np

from sketch2photo.methods.clip_layers.drawing import Mask
from sketch2photo.methods.clip_layers.scene.masks import area, filled, mostly_in, pieces
from sketch2photo.methods.clip_layers.scene.shapes import Shape
from sketch2photo.sketch.morphology import components, dilated, eroded

Halves = tuple[Shape, Shape]
POSITIONS = np.linspace(0.1, 0.9, 17)  # of the straight cuts that are tried, across the shape's box
SMALLEST_HALF = 0.06  # of the shape's ink


class Cutter:
    def __init__(self, shape: Shape, pen: int) -> None:
        self._shape, self._reach = shape, pen + 2
        self._cells = components(shape.body & ~dilated(shape.ink, 1), 4)[0]
        # A stroke with one region on both sides, as a whisker has, is no part of that region's outline.
        sides = np.where(shape.body, self._cells, -1).astype(np.float32)
        highest = dilated(np.where(sides == 0, -2, sides), self._reach)
        self._loose = shape.ink & (highest == eroded(np.where(sides == 0, np.inf, sides), self._reach))

    def around(self, where: Mask) -> Halves:
        """What lies in `where`, and the remainder. A stroke between the two belongs to both."""
        inside = mostly_in(self._cells, where, 0.6)
        near, far = (dilated(cells, self._reach) & ~self._loose for cells in (inside, (self._cells > 0) & ~inside))
        loose_inside = self._loose & filled(near)
        return self._half(near | loose_inside | (where & ~far)), self._half(far | ~(where | near | loose_inside))

    def between(self, first: Mask, second: Mask) -> Halves | None:
        """The narrowest cut that parts two points."""
        options = [(a, b) for halves in self._all() for a, b in (halves, halves[::-1])]
        parting = [(a, b) for a, b in options if (a.distance < b.distance)[first].all()]
        return min(((a, b) for a, b in parting if (b.distance < a.distance)[second].all()), key=width, default=None)

    def likeliest(self, stacked: bool) -> list[Halves]:
        """The few narrowest cuts, mostly level ones if one thing is said to be `stacked` on the other."""
        level = _narrowest(self._straight(0), 3 if stacked else 1)
        cuts = [*self._apart(), *level, *([] if stacked else _narrowest(self._straight(1), 2))]
        if stacked and level:  # what sticks up may go on down in front of the other, as a cat on a sofa does
            left, _, right, _ = min((upper for upper, _ in level), key=lambda upper: area(upper.body)).box
            column = np.zeros_like(self._loose)
            column[:, left:right] = True
            cuts += self._sizable([self.around(column)])
        return cuts

    def _all(self) -> list[Halves]:
        return [*self._apart(), *self._straight(0), *self._straight(1)]

    def _apart(self) -> list[Halves]:
        """A piece that does not touch the largest, as a cat under a table."""
        clusters = pieces(filled(dilated(self._shape.ink, 1)), 2)[1:]
        return self._sizable([(self._half(cluster), self._half(~cluster)) for cluster in clusters])

    def _straight(self, axis: int) -> list[Halves]:
        start, end = self._shape.box[1 - axis :: 2]
        along = np.indices(self._cells.shape)[axis]
        return self._sizable([self.around(along < start + position * (end - start)) for position in POSITIONS])

    def _sizable(self, cuts: list[Halves]) -> list[Halves]:
        least = SMALLEST_HALF * area(self._shape.ink)
        return [(a, b) for a, b in cuts if min(area(a.ink & ~b.ink), area(b.ink & ~a.ink)) > least]

    def _half(self, within: Mask) -> Shape:
        return Shape(self._shape.ink & within, self._shape.body & within)


def _narrowest(cuts: list[Halves], count: int) -> list[Halves]:
    """No two of them are alike."""
    chosen: list[Halves] = []
    for cut in sorted(cuts, key=width):
        if all(area(cut[0].body ^ other[0].body) > SMALLEST_HALF * area(cut[0].body | cut[1].body) for other in chosen):
            chosen.append(cut)
    return chosen[:count]


def width(halves: Halves) -> float:
    """How much the halves touch, against the size of the smaller."""
    first, second = halves
    return area(dilated(first.body, 1) & second.body) / min(area(first.body), area(second.body)) ** 0.5
