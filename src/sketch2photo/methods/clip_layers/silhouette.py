"""Which part of a drawing is the subject. Lengths are in pixels of a 256 px square that the drawing nearly fills."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

Mask = NDArray[np.bool_]

GAPS = (3, 6, 10, 16, 24, 34)  # half the widths of the breaks in an outline that we bridge
MARGIN = max(GAPS) + 2


def silhouette(lines: Mask) -> Mask:
    lines = np.pad(lines, MARGIN)
    inside = ndimage.binary_fill_holes(_closed(lines | _rooms(lines), 2.5))
    inside = ndimage.binary_fill_holes(_closed(inside | _bays(inside), 2.5))
    return (inside & ~_holes(inside, lines))[MARGIN:-MARGIN, MARGIN:-MARGIN]


def _rooms(lines: Mask) -> Mask:
    """Spaces clearly wider than any way out of them. A crevice, as between two legs, is not one."""
    clearance = ndimage.distance_transform_edt(~lines)
    rooms = np.zeros_like(lines)
    for gap in GAPS:
        labels, count = ndimage.label(clearance > gap)
        roomy = np.bincount(labels[clearance > 1.3 * gap], minlength=count + 1) > 0
        roomy[labels[0, 0]] = False  # the outside
        rooms |= _grown(roomy[labels], gap + 1)
    return rooms


def _bays(inside: Mask) -> Mask:
    """Wide spaces between bare strokes, open below or to one side: a mountain, a stem, a head cut by the frame."""
    bare = inside & ~_grown(_opened(inside, 4), 2)

    def looking(turns: int) -> tuple[Mask, Mask]:
        """Whether a ray from each pixel hits anything, and whether what it hits is a bare stroke."""
        solid, thin = np.rot90(inside, turns), np.rot90(bare, turns)
        nearest = np.maximum.accumulate(solid * np.arange(solid.shape[1]), axis=1)
        return np.rot90(nearest > 0, -turns), np.rot90(np.take_along_axis(thin, nearest, 1), -turns)

    (left, bare_left), (above, bare_above), (right, bare_right), (_, bare_below) = map(looking, range(4))
    open_below = (above & bare_left & bare_right) | (bare_above & left & right & (bare_left | bare_right))
    bays = open_below | (bare_above & bare_below & (left | right))
    return _grown(_opened(_closed(bays | bare, 2), 9), 4) & (bays | inside)


def _holes(inside: Mask, lines: Mask) -> Mask:
    """Empty spaces that a thin band parts from the outside along much of their edge, as in a handle."""
    depth = ndimage.distance_transform_edt(inside)
    labels, _ = ndimage.label(inside & ~lines)
    holes = np.zeros_like(inside)
    areas = np.bincount(labels.ravel()) / inside.sum()
    for label in np.flatnonzero((areas > 0.012) & (areas < 0.15)):
        space = labels == label
        edge = depth[space & ~ndimage.binary_erosion(space)]
        height, width = np.ptp(np.argwhere(space), axis=0)
        banded = 7 < edge.min() < 25 and np.quantile(edge, 0.42) < 1.5 * edge.min() + 8
        if banded and 0.8 * width < height < 4 * width and np.array_equal(ndimage.binary_fill_holes(space), space):
            holes |= space
    return holes


def _grown(mask: Mask, radius: float) -> Mask:
    return ndimage.distance_transform_edt(~mask) <= radius if mask.any() else mask


def _opened(mask: Mask, radius: float) -> Mask:
    return _grown(~_grown(~mask, radius), radius)


def _closed(mask: Mask, radius: float) -> Mask:
    return ~_grown(~_grown(mask, radius), radius)
