"""Measures of masks [H, W]."""

from functools import reduce

import cv2
import numpy as np
from numpy.typing import NDArray

from sketch2photo.methods.clip_layers.drawing import Mask
from sketch2photo.sketch.morphology import components

Labels = NDArray[np.int32]
Box = tuple[int, int, int, int]  # left, top, right, bottom


def box_of(mask: Mask) -> Box:
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    return left, top, left + width, top + height


def extent(mask: Mask) -> int:
    """The longer side of its box."""
    return max(cv2.boundingRect(mask.view(np.uint8))[2:])


def area(mask: Mask) -> int:
    return int(np.count_nonzero(mask))


def share(mask: Mask, within: Mask) -> float:
    """How much of `mask` lies in `within`."""
    return area(mask & within) / max(area(mask), 1)


def union(*masks: Mask) -> Mask:
    return reduce(np.logical_or, masks)


def hull(mask: Mask) -> Mask:
    canvas = np.zeros(mask.shape, np.uint8)
    if outlines := cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        cv2.fillConvexPoly(canvas, cv2.convexHull(np.concatenate(outlines)), 1)
    return canvas.view(bool)


def filled(mask: Mask) -> Mask:
    """With all that it encloses."""
    canvas = np.pad(mask, 1).view(np.uint8)
    cv2.floodFill(canvas, None, (0, 0), 2)
    return canvas[1:-1, 1:-1] != 2


def distance_to(mask: Mask) -> NDArray[np.float32]:
    return np.asarray(cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 3), np.float32)


def nearest(values: np.ndarray, known: Mask) -> np.ndarray:
    """`values` [H, W, ...], with each pixel taken from the nearest that is `known`."""
    unknown = (~known).view(np.uint8)
    _, index = cv2.distanceTransformWithLabels(unknown, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL)
    return values[known].take(np.asarray(index, np.int32) - 1, axis=0)


def pieces(mask: Mask, most: int, connectivity: int = 8) -> list[Mask]:
    """Its connected pieces with the largest boxes, from the largest down."""
    labels, stats = components(mask, connectivity)
    order = np.argsort(-np.hypot(stats[1:, 2], stats[1:, 3]), kind="stable")[:most]
    return [labels == label + 1 for label in order.tolist()]


def mostly_in(labels: Labels, mask: Mask, least: float = 0.5) -> Mask:
    """The labelled regions of which more than `least` lies in `mask`."""
    areas = np.bincount(labels.ravel())
    chosen = np.bincount(labels[mask], minlength=len(areas)) > least * areas
    chosen[0] = False
    return chosen.take(labels)


def place_mask(place: tuple[float, ...], shape: tuple[int, ...]) -> Mask:
    """A point or a box, given in fractions. It has at least one pixel."""
    height, width = shape
    left, top = min(int(place[0] * width), width - 1), min(int(place[1] * height), height - 1)
    mask = np.zeros(shape, bool)
    mask[top : max(round(place[-1] * height), top + 1), left : max(round(place[-2] * width), left + 1)] = True
    return mask


def as_place(mask: Mask) -> tuple[float, ...]:
    """Its box, in fractions."""
    return tuple(round(edge / side, 2) for edge, side in zip(box_of(mask), mask.shape[::-1] * 2, strict=True))
