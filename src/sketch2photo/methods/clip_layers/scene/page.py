"""The sketch at the size at which it is taken apart, and the way back to its own size."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from sketch2photo.images.sizes import fit
from sketch2photo.methods.clip_layers.drawing import Mask
from sketch2photo.methods.clip_layers.scene.masks import area, box_of, filled
from sketch2photo.sketch.morphology import closed, connected_to, dilated, eroded, opened

SIDE = 384  # lengths in this package are in pixels at this size
Pixels = NDArray[np.uint8]  # RGB [H, W, 3]

# In levels of 255.
FAINT, TINT, EDGE, GRAIN = 24, 24, 36, 12
LINE_SHARE = 0.15  # of the darkest mark's darkness, from which a pixel is part of a line
STROKE = 0.62  # a stroke on a fill is darker than this share of it
BACKDROP = 0.3  # fills that cover this share of the page are more than the things' own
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
        darkest, lightest = channel_range(pixels)
        lines = 255 - darkest > max(FAINT, LINE_SHARE * (255 - int(darkest.min())))
        tinted = closed(lightest - darkest > TINT, 2)  # closing joins the strokes of a crayon
        fills = opened(tinted, WIDEST_PEN + 2) | opened(darkest < 255 - FAINT, 3 * WIDEST_PEN)
        if fills.any():
            strokes = lightest < STROKE * closed(lightest, WIDEST_PEN)
            is_crayon = fills.mean() > BACKDROP and np.median(_change(pixels)[fills]) > GRAIN
            if is_crayon and area(strokes) > 2 * SIDE:  # then only the outlines can be trusted
                return cls(sketch, cv2.blur(pixels, (9, 9)).astype(np.uint8), strokes, fills)
            lines = np.where(dilated(fills, 2), strokes | _edges(pixels, strokes), lines)
            lines |= _islands(fills)
        return cls(sketch, pixels, lines, fills)

    @cached_property
    def pen(self) -> int:
        """The usual width of a line: twice its area over its perimeter."""
        perimeter = area(self.lines[1:] ^ self.lines[:-1]) + area(self.lines[:, 1:] ^ self.lines[:, :-1])
        return int(np.clip(round(2.4 * area(self.lines) / max(perimeter, 1)), 2, 2 * WIDEST_PEN))

    def portrait(self, body: Mask) -> Image.Image:
        """One shape alone, cropped, for CLIP."""
        mask = self.enlarged(body | (dilated(body, 1) & ~self.fills))
        left, top, right, bottom = box = box_of(mask) if mask.any() else (0, 0, 1, 1)
        drawn = self.sketch.crop(box)
        return Image.composite(
            drawn, Image.new("RGB", drawn.size, "white"), Image.fromarray(mask[top:bottom, left:right])
        )

    def enlarged(self, mask: Mask) -> Mask:
        """At the sketch's size."""
        return cv2.resize(mask.view(np.uint8) * np.uint8(255), self.sketch.size) > 127


def channel_range(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    red, green, blue = cv2.split(pixels)
    return np.minimum(np.minimum(red, green), blue), np.maximum(np.maximum(red, green), blue)


def _edges(pixels: Pixels, strokes: Mask) -> Mask:
    """The changes of colour that have no stroke."""
    flat = cv2.medianBlur(cv2.morphologyEx(pixels, cv2.MORPH_OPEN, np.ones((5, 5), np.uint8)), 5)
    return closed(strokes | ((_change(flat) > EDGE) & ~dilated(strokes, 2)), 1)


def _islands(fills: Mask) -> Mask:
    """The outlines of the fills that lie on bare paper, which close a coloured thing however faint its edge."""
    frame = np.ones_like(fills)
    frame[1:-1, 1:-1] = False
    islands = filled(fills & ~connected_to(frame, fills))
    return islands & ~eroded(islands, 2)


def _change(pixels: np.ndarray) -> np.ndarray:
    return channel_range(cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)))[1]
