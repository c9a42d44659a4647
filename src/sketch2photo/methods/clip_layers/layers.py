"""One object of a composition, on a canvas of its own that just holds it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from torch import Tensor

from sketch2photo.images.pixels import resized, to_image, to_tensor
from sketch2photo.method_specs import MIN_SIZE
from sketch2photo.methods.clip_layers.compositing import Cutout, Resize
from sketch2photo.methods.clip_layers.layout import lay_out
from sketch2photo.methods.clip_layers.loading import Models
from sketch2photo.methods.clip_layers.scene.masks import Box
from sketch2photo.methods.clip_layers.stages import first_picture
from sketch2photo.methods.clip_layers.subjects import Subject
from sketch2photo.options import Options
from sketch2photo.sketch.framing import Square

MARGIN = 0.06  # around the matte, as a share of the subject's square
FIRST_SIDE = 176  # pixels across that square in a first picture


class Layer:
    def __init__(self, models: Models, subject: Subject, size: tuple[int, int], behind: Tensor, seed: int) -> None:
        """In a picture of that `size`. It is painted on the RGB that will be `behind` it, so that its edges blend."""
        self._models, self._subject, self._seed = models, subject, seed
        self._box = left, top, right, bottom = box_around(subject, size)
        square = _square(subject, size)
        plan = replace(subject.plan, square=Square(square.x - left, square.y - top, square.half))
        layout = lay_out(plan, (right - left, bottom - top))
        left, top, right, bottom = box_around(subject, (behind.shape[3], behind.shape[2]))
        backdrop = resized(behind[..., top:bottom, left:right], layout.colours.shape[2:]).to(layout.colours.device)
        self._layout = replace(layout, colours=layout.colours.slice_scatter(backdrop, 1, 3))
        self._cutout: Cutout | None = None

    def cutout(self) -> Cutout:
        """Until it is painted, from its first picture."""
        if self._cutout is None:
            first = first_picture(self._models, self._layout, self._seed, FIRST_SIDE / self._layout.share)
            self._cutout = Cutout.of(self._box, first.cpu(), self._layout.matte.cpu(), resized)
        return self._cutout

    def paint(self, options: Options) -> Iterator[None]:
        """Yield after each step."""
        options = replace(options, size=max(MIN_SIZE, *self._layout.size))
        for step, render in enumerate(self._subject.paint(self._models, self._layout, self._seed, options), 1):
            if step == options.step_count:
                enlarged = enlarger(self._models, self._seed)
                self._cutout = Cutout.of(self._box, render().cpu(), self._layout.matte.cpu(), enlarged)
            yield


def enlarger(models: Models, seed: int) -> Resize:
    """Like `resized`, for RGB on the CPU, but with new detail."""

    def enlarged(rgb: Tensor, shape: Sequence[int]) -> Tensor:
        size = shape[1], shape[0]
        return to_tensor(models.enlarging.at_size(to_image(rgb[0]), size, seed), size)[None]

    return enlarged


def box_around(subject: Subject, size: tuple[int, int]) -> Box:
    """Around its matte, and inside a picture of that size."""
    square = _square(subject, size)
    left, right = _span(subject.plan.matte.amax(2).flatten(), square.x, square.half, size[0])
    top, bottom = _span(subject.plan.matte.amax(3).flatten(), square.y, square.half, size[1])
    return left, top, right, bottom


def _square(subject: Subject, size: tuple[int, int]) -> Square:
    square, scale = subject.plan.square, max(size) / max(subject.sketch.size)
    return Square(square.x * scale, square.y * scale, square.half * scale)


def _span(covered: Tensor, centre: float, half: float, limit: int) -> tuple[int, int]:
    places = (covered >= 0.3 * covered.max()).nonzero() / len(covered)
    low, high = (centre + half * (2 * float(end) - 1) for end in (places.min() - MARGIN, places.max() + MARGIN))
    start = min(max(0, math.floor(low)), limit - 1)
    return start, min(limit, max(start + 1, math.ceil(high)))
