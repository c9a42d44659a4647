"""The sketch at the size at which it is taken apart, and the way back to its own size."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from sketch2photo.images.sizes import fit
from sketch2photo.methods.clip_layers.drawing import Mask
from sketch2photo.methods.clip_layers.scene.masks import area, box_of, nearest
from sketch2photo.sketch.morphology import closed, dilated, opened

SIDE = 384  # lengths in this package are in pixels at this size
Pixels = NDArray[np.uint8]  # RGB [H, W, 3]

# In levels of 255.
FAINT, TINT, EDGE, SAME = 30, 24, 36, 20
LINE_SHARE = 0.25  # of the darkest mark's darkness, from which a pixel is part of a line
WIDEST_PEN = 4  # as a radius; anything wider is a fill


@dataclass(frozen=True)
class Page:
    sketch: Image.Image
    pixels: Pixels
    lines: Mask  # the strokes, and the edges of the fills
    fills: Mask

    @classmethod
    def of(cls, sketch: Image.Image) -> "Page":
        pixels = np.asarray(sketch.resize(fit(sketch.size, SIDE), Image.Resampling.BOX))
        darkest, lightest = _channel_range(pixels)
        lines = 255 - darkest > max(FAINT, LINE_SHARE * (255 - int(darkest.min())))
        # Closing joins the strokes of a crayon into one fill.
        fills = opened(closed(lightest - darkest > TINT, 2), WIDEST_PEN + 2) | opened(darkest < 255 - FAINT, 12)
        if fills.any():
            lines = np.where(dilated(fills, 2), _outlines(pixels, lightest), lines)
        return cls(sketch, pixels, lines, fills)

    @cached_property
    def pen(self) -> int:
        """The usual width of a line: twice its area over its perimeter."""
        perimeter = area(self.lines[1:] ^ self.lines[:-1]) + area(self.lines[:, 1:] ^ self.lines[:, :-1])
        return int(np.clip(round(2.4 * area(self.lines) / max(perimeter, 1)), 2, 2 * WIDEST_PEN))

    def enlarged(self, mask: Mask) -> Mask:
        """At the sketch's size."""
        return cv2.resize(mask.view(np.uint8) * np.uint8(255), self.sketch.size) > 127

    def backdrop(self, things: Mask, ground: Mask | None) -> Image.Image:
        """The colours of the sky and of the ground, each continued behind `things`, at the sketch's size."""
        bare = ~dilated(things | self.lines, 2)
        if not (self.fills & bare).any():
            return Image.new("RGB", self.sketch.size, "white")
        colours = np.full_like(self.pixels, 255)
        for side in (np.ones_like(bare),) if ground is None else (ground, ~ground):
            if (side & bare).any():
                cv2.copyTo(nearest(self.pixels, side & bare), side.view(np.uint8), colours)
        return Image.fromarray(cv2.resize(colours, self.sketch.size))

    def cut_out(self, body: Mask, backdrop: Image.Image) -> Image.Image:
        """What is drawn in `body`, on white. The backdrop stays behind, even where it shows through."""
        mask = self.enlarged(dilated(body, 1))
        left, top, right, bottom = box = box_of(mask)
        paper = Image.new("RGB", self.sketch.size, "white")
        if right > left:
            drawn = self.sketch.crop(box)
            differs = _channel_range(cv2.absdiff(np.asarray(drawn), np.asarray(backdrop.crop(box))))[1] > SAME
            paper.paste(drawn, box, Image.fromarray(mask[top:bottom, left:right] & differs))
        return paper

    def without(self, bodies: Mask, backdrop: Image.Image) -> Image.Image:
        return Image.composite(backdrop, self.sketch, Image.fromarray(self.enlarged(dilated(bodies, 2))))


def _channel_range(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    red, green, blue = cv2.split(pixels)
    return np.minimum(np.minimum(red, green), blue), np.maximum(np.maximum(red, green), blue)


def _outlines(pixels: Pixels, lightest: np.ndarray) -> Mask:
    """Among fills: the dark strokes, and the changes of colour that have no stroke."""
    around = closed(lightest, WIDEST_PEN)
    strokes = lightest < 0.62 * around
    flat = cv2.medianBlur(cv2.morphologyEx(pixels, cv2.MORPH_OPEN, np.ones((5, 5), np.uint8)), 5)
    change = _channel_range(cv2.morphologyEx(flat, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)))[1]
    return strokes | closed(strokes | ((change > EDGE) & ~dilated(strokes, 2)), 1)
