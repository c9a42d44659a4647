"""A picture built from back to front, of shapes that are shaded as if they were padded out."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from sketch2photo.methods.clip_layers.drawing import Array
from sketch2photo.methods.clip_layers.people.geometry import Points, as_xy
from sketch2photo.methods.clip_layers.words import Colour

SIDE = 448  # the longer one, in pixels
LIGHT = (-0.5, -0.45, 0.74)  # from the upper left, as on the average faces
AMBIENT, DIRECT, WRAP = 0.42, 0.75, 0.15  # the last is how far the direct light reaches round a shape
SHADOW = 0.55  # how much of the light a shape takes from what is just behind it
SUBPIXEL = 4  # bits

Window = tuple[slice, slice]


@dataclass(frozen=True)
class Material:
    keep: float  # how much of it outlasts the critics, which give cloth its weave but blotch a face
    roundness: float


SKIN, HAIR, CLOTH = Material(0.92, 0.5), Material(0.8, 1.0), Material(0.35, 1.0)


def blurred(maps: Array, sigma: float) -> Array:
    side = int(4 * sigma) | 1
    return np.asarray(cv2.stackBlur(maps, (side, side)) if sigma > 3 else cv2.GaussianBlur(maps, (0, 0), sigma))


class Canvas:
    """It covers the box between two corners. Points and lengths are given in their units."""

    def __init__(self, low: complex, high: complex, seed: int) -> None:
        size = high - low
        self._low, self.scale = low, SIDE / max(size.real, size.imag)
        self.shape = max(1, round(size.imag * self.scale)), max(1, round(size.real * self.scale))
        self._layers = np.zeros((5, *self.shape), np.float32)  # red, green, blue, alpha and keep, premultiplied
        self.rng = np.random.default_rng(seed)

    def points(self, window: Window, origin: complex, unit: complex) -> Points:
        """[h, w]: where each of the window's pixels is, in units from an origin."""
        y, x = (np.arange(side, dtype=np.float32)[part] for side, part in zip(self.shape, window, strict=True))
        return (x + 1j * y[:, None]) * complex(1 / self.scale / unit) + complex((self._low - origin) / unit)

    def stroke(self, layer: NDArray[np.uint8], lines: Points, value: int, width: int = 1) -> None:
        """Draw polylines [N, K]."""
        cv2.polylines(layer, list(self._fixed(lines)), False, value, width, cv2.LINE_AA, SUBPIXEL)

    def cover(self, *outlines: Points) -> Array:
        """[H, W], the union of the polygons."""
        mask = np.zeros(self.shape, np.uint8)
        for outline in outlines:
            cv2.fillPoly(mask, [self._fixed(outline)], 255, cv2.LINE_AA, SUBPIXEL)
        return mask * np.float32(1 / 255)

    def window(self, alpha: Array, shadow: float) -> Window:
        """Around a shape and a shadow of that reach."""
        x, y, width, height = cv2.boundingRect((alpha > 0).view(np.uint8))
        margin = int(3 * shadow * self.scale) + 2
        return slice(max(0, y - margin), y + height + margin), slice(max(0, x - margin), x + width + margin)

    def lay(self, alpha: Array, rgb: list[Array], material: Material, shadow: float, window: Window) -> None:
        """`alpha` and the three maps of `rgb` cover the window."""
        layers, reach = self._layers[:, *window], max(0.3, shadow * self.scale)
        cast = cv2.warpAffine(alpha, np.array([[1, 0, 0.4 * reach], [0, 1, reach]]), alpha.shape[::-1])
        layers[:3] *= 1 - SHADOW * blurred(np.asarray(cast), reach)
        for layer, value in zip(layers, (*rgb, 1, material.keep), strict=True):
            layer += alpha * (value - layer)

    def pad(
        self, alpha: Array, colour: Colour, material: Material, shadow: float = 0, relief: Array | None = None
    ) -> None:
        """Lay a shape [H, W], shaded. `relief` [H, W] is added to its height, in pixels."""
        window = self.window(alpha, shadow)
        light = shading(alpha[window], material, 0 if relief is None else relief[window])
        self.lay(alpha[window], [light * float(value) for value in colour], material, shadow, window)

    def images(self, size: tuple[int, int]) -> tuple[Image.Image, Image.Image]:
        """The picture in RGBA, whose colours go on a little past its alpha, and how much of it to keep."""
        *rgb, cover = (layer + 0.02 * blurred(layer, 4) for layer in self._layers[:4])
        maps = [*(layer / (cover + 1e-6) for layer in rgb), *self._layers[3:]]
        method = cv2.INTER_AREA if size[0] < self.shape[1] else cv2.INTER_CUBIC
        *rgba, keep = (cv2.resize(cv2.convertScaleAbs(layer, alpha=255), size, interpolation=method) for layer in maps)
        return Image.fromarray(cv2.merge(rgba)), Image.fromarray(keep)

    def _fixed(self, points: Points) -> NDArray[np.int32]:
        return as_xy((points - self._low) * (self.scale * 2**SUBPIXEL)).astype(np.int32)


def shading(alpha: Array, material: Material, relief: Array | float = 0) -> Array:
    """The light [h, w] on a shape that is as deep as it is wide, with less at its rim."""
    inside = np.minimum(cv2.distanceTransform((alpha > 0).view(np.uint8), cv2.DIST_L2, 3), SIDE / 4)
    radius = float(inside.max()) + 1
    height = blurred(np.sqrt(inside * (2 * radius - inside)), 0.5 + radius / 8)
    right, down = (cv2.Sobel(material.roundness * height + relief, -1, x, 1 - x, scale=1 / 8) for x in (1, 0))
    facing = (LIGHT[2] - LIGHT[0] * right - LIGHT[1] * down) / np.sqrt(1 + right**2 + down**2)
    return AMBIENT + DIRECT * np.maximum(WRAP + (1 - WRAP) * facing, 0) * (0.75 + 0.25 * height / radius)
