"""Where the subject of a sketch lies."""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageOps

INK = 0.33  # how far from white a pixel must be to count as drawn
FILL = 0.86  # of its square that the subject takes up


@dataclass(frozen=True)
class Square:
    """In the sketch's pixels. It may reach past the sketch's edges."""

    x: float
    y: float
    half: float

    @classmethod
    def around_subject(cls, sketch: Image.Image) -> "Square":
        drawn = np.minimum.reduce([np.asarray(band) for band in sketch.split()]) < 255 * (1 - INK)
        # A speck or two far from the drawing must not shrink it.
        spans = [np.quantile(along, (0.001, 0.999)) for along in np.nonzero(drawn)] if drawn.any() else None
        (top, bottom), (left, right) = spans or ((0, sketch.height - 1), (0, sketch.width - 1))
        side = max(bottom - top + 1, right - left + 1, max(sketch.size) / 16)
        return cls(float(left + right + 1) / 2, float(top + bottom + 1) / 2, float(side) / 2 / FILL)

    def cut(self, sketch: Image.Image, side: int) -> Image.Image:
        """This square at `side` pixels, white where the sketch ends."""
        margin = int(self.half) + 2
        box = [margin + centre + sign * self.half for sign in (-1, 1) for centre in (self.x, self.y)]
        padded = ImageOps.expand(sketch, margin, "white")
        return padded.resize((side, side), Image.Resampling.BICUBIC, (box[0], box[1], box[2], box[3]))
