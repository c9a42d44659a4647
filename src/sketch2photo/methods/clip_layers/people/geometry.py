"""A point is the complex number x + iy, with y down, so that one product both turns and scales it."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from sketch2photo.methods.clip_layers.drawing import Array, Mask

Points = NDArray[np.complexfloating]


def as_points(xy: NDArray[Any]) -> Points:
    return xy[..., 0] + 1j * xy[..., 1]


def as_xy(points: Points) -> Array:
    return np.stack([points.real, points.imag], -1).astype(np.float32)


def points_of(mask: Mask) -> Points:
    y, x = np.nonzero(mask)
    return x + 1j * y


def marked(points: Points, shape: tuple[int, ...]) -> Mask:
    mask = np.zeros(shape, bool)
    mask[points.imag.astype(int), points.real.astype(int)] = True
    return mask


def flipped(points: Points, side: int) -> Points:
    """Mirrored left to right if `side` is -1."""
    return side * points.real + 1j * points.imag


def hull(points: Points) -> Points:
    return as_points(cv2.convexHull(as_xy(points))[:, 0])


def filled(outline: Points, shape: tuple[int, ...]) -> Mask:
    return cv2.fillPoly(np.zeros(shape, np.uint8), [as_xy(outline).round().astype(np.int32)], 1) > 0


def grown(mask: Mask, radius: int) -> Mask:
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1, 2 * radius + 1))
    return cv2.dilate(mask.astype(np.uint8), disc) > 0


def depth(mask: Mask) -> Array:
    """Each pixel's distance from the outside."""
    return cv2.distanceTransform(np.pad(mask, 1).astype(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1].astype(np.float32)


def unit(vector: complex) -> complex:
    return vector / abs(vector) if vector else 1j


def length(line: Points) -> float:
    return float(abs(np.diff(line)).sum())


def along(line: Points, shares: ArrayLike) -> Points:
    """The points at those shares of a polyline's length."""
    travelled = np.append(0, abs(np.diff(line)).cumsum())
    return np.interp(np.multiply(shares, travelled[-1]), travelled, line)


def rounded(outline: Points) -> Points:
    """A closed outline with its corners cut, by Chaikin's algorithm."""
    for _ in range(2):
        step = np.roll(outline, -1) - outline
        outline = np.stack([outline + step / 4, outline + 3 * step / 4], 1).ravel()
    return outline
