"""Finding the head in a drawing's lines, and the features in it."""

from dataclasses import dataclass, replace
from itertools import combinations

import cv2
import numpy as np
from scipy import ndimage

from sketch2photo.methods.clip_layers.drawing import Mask
from sketch2photo.methods.clip_layers.people.geometry import Points, as_xy, depth, filled, grown, hull, points_of

GAPS = (1, 3, 7, 13)  # half the break that an outline may have, in pixels; the least that gives a head is used
SMALLEST = 60  # pixels of area
ROUND, SLIMMEST = 0.86, 0.55  # a head's share of the ellipse of its width and height, and the ratio of the two
FRECKLES = 12  # only this many of the largest marks may be features
SMILE = 0.06  # how far a mouth's centre hangs below its corners, as a share of its width


@dataclass(frozen=True)
class DrawnHead:
    region: Mask
    outline: Points
    hair: Points
    eyes: Points | None = None  # left and right
    mouth: Points | None = None  # its corners
    smiling: bool = True

    @property
    def size(self) -> complex:
        return complex(np.ptp(self.outline.real), np.ptp(self.outline.imag))

    @property
    def centre(self) -> complex:
        return complex(self.outline.real.min(), self.outline.imag.min()) + self.size / 2

    @property
    def has_long_hair(self) -> bool:
        return len(self.hair) > 0 and bool(np.quantile(self.hair.imag, 0.95) > self.centre.imag + self.size.imag / 3)


def find_head(lines: Mask) -> DrawnHead | None:
    """The highest round room that has eyes, or else the highest in the drawing's upper part."""
    drawn = points_of(lines).imag
    blank: list[DrawnHead] = []
    for gap in GAPS:
        heads = sorted((_read(outline, lines) for outline in _round_rooms(lines, gap)), key=lambda h: h.centre.imag)
        if seeing := [head for head in heads if head.eyes is not None]:
            return seeing[0]
        heads = [h for h in heads if h.outline.imag.min() < drawn.min() + np.ptp(drawn) / 3]
        # A raised hand is round too, but smaller.
        blank += [head for head in heads if abs(head.size) > 0.6 * max(abs(other.size) for other in heads)]
    return blank[0] if blank else None


def _round_rooms(lines: Mask, gap: int) -> list[Points]:
    # Only long strokes are walls: grown, the features would clog a small head.
    strokes, _ = ndimage.label(lines, np.ones((3, 3)))
    long = [False, *(max(y.stop - y.start, x.stop - x.start) > 18 for y, x in ndimage.find_objects(strokes))]
    rooms, _ = ndimage.label(~grown(np.array(long)[strokes], gap))
    outlines = []
    for label in np.setdiff1d(np.flatnonzero(np.bincount(rooms.ravel()) > SMALLEST), [0, rooms[0, 0]]):
        outline = hull(points_of(grown(rooms == label, gap + 1)))
        narrow, wide = sorted([np.ptp(outline.real), np.ptp(outline.imag)])
        area = cv2.contourArea(as_xy(outline))
        whole = ndimage.binary_fill_holes(rooms == label).sum() > 0.3 * area  # not a crescent of hair
        if narrow > SLIMMEST * wide and area > ROUND * np.pi / 4 * narrow * wide and whole:
            outlines.append(outline)
    return outlines


def _read(outline: Points, lines: Mask) -> DrawnHead:
    region = filled(outline, lines.shape)
    head = DrawnHead(region, outline, outline[:0])
    return _with_features(replace(head, hair=_hair(head, lines)), lines)


def _hair(head: DrawnHead, lines: Mask) -> Points:
    """The strokes around the head that begin above it."""
    outside = lines & ~grown(head.region, 5)
    strokes, _ = ndimage.label(outside, np.ones((3, 3)))
    points = points_of(outside)
    offsets, labels = (points - head.centre) / head.size.imag, strokes[outside]
    return points[np.isin(labels, labels[(offsets.imag < -0.35) & (abs(offsets) < 0.8)]) & (abs(offsets) < 1.2)]


def _with_features(head: DrawnHead, lines: Mask) -> DrawnHead:
    width = head.size.real
    blots = ndimage.binary_fill_holes(lines & (depth(head.region) > max(2.5, 0.07 * width)))
    labels, _ = ndimage.label(blots, np.ones((3, 3)))
    sizes, thickness = np.bincount(labels.ravel())[1:], depth(blots)
    marks = [(points_of(labels == n + 1), thickness[labels == n + 1].max()) for n in sizes.argsort()[-FRECKLES:]]

    best, eyes = 0.0, None
    for (a, thick_a), (b, thick_b) in combinations(sorted(marks, key=lambda mark: mark[0].real.mean()), 2):
        apart, off = (b.mean() - a.mean()) / width, ((a.mean() + b.mean()) / 2 - head.centre) / width
        if 0.17 < apart.real < 0.65 and abs(apart.imag) < 0.5 * apart.real and abs(off.real) < 0.2 and off.imag < 0.15:
            # Eyes are thicker than brows, lower, and alike.
            score = min(thick_a, thick_b) * (1 + off.imag - abs(off.real) - 2 * abs(apart.imag))
            if score > best:
                best, eyes = score, np.array([a.mean(), b.mean()])
    if eyes is None:
        return head
    below = [mark for mark, _ in marks if (mark.mean() - eyes.mean()).imag > 0.15 * head.size.imag]
    if not below:
        return replace(head, eyes=eyes)
    lips = max(below, key=lambda mark: np.ptp(mark.real) + mark.imag.mean())
    corners = lips[[lips.real.argmin(), lips.real.argmax()]]
    sag = (lips.mean() - corners.mean()).imag
    return replace(head, eyes=eyes, mouth=corners + 1j * sag, smiling=bool(sag > SMILE * np.ptp(lips.real)))
