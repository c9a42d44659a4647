"""The way of places into the part of a picture that `--crop` keeps, and out of it."""

import numpy as np

from sketch2photo.job import Frame
from sketch2photo.places import BOX, Place

WHOLE: Frame = ((0, 0), (1, 0), (1, 1), (0, 1))


def into_frame(place: Place, frame: Frame | None) -> Place | None:
    """None if the frame leaves it out."""
    if not (frame and place):
        return place
    moved = _moved(place, frame, WHOLE)
    left, top, right, bottom = moved if len(moved) == BOX else 2 * moved
    inside = right > 0 and bottom > 0 and left < 1 and top < 1
    return tuple(np.clip(moved, 0, 1).tolist()) if inside else None


def out_of_frame(place: Place, frame: Frame | None) -> Place:
    return _moved(place, WHOLE, frame) if frame and place else place


def homography(source: Frame | np.ndarray, target: Frame | np.ndarray) -> np.ndarray:
    import cv2

    return cv2.getPerspectiveTransform(np.array(source, np.float32), np.array(target, np.float32))


def _moved(place: Place, source: Frame, target: Frame) -> Place:
    """A box becomes the box around its corners."""
    points = np.array([(x, y, 1) for x in place[::2] for y in place[1::2]]) @ homography(source, target).T
    points = points[:, :2] / points[:, 2:]
    return (*points.min(0).tolist(), *points.max(0).tolist())[: len(place)]
