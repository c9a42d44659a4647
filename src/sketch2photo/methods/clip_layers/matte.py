"""Fitting the planner's soft matte to the strokes. Lengths are in pixels of the subject's square at 512."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.ndimage import gaussian_filter as blur

from sketch2photo.methods.clip_layers.drawing import Array, Mask
from sketch2photo.sketch.framing import INK
from sketch2photo.sketch.morphology import dilated

BREAK = 7  # an outline with a break this wide still encloses
REACH, NEAR = 40, 0.06  # a stroke is the subject's where this much of the square of that reach is
OPEN_SHARE = 0.1  # of the matte that a piece outside the strokes must hold, to count as a part with an open outline

# An enclosed region with less matte than this is a gap. Most are parts, such as a far leg, so it takes a low figure;
# but a region that only a thin band parts from the outside, as in a handle, needs the planner to be sure of it.
GAP, BANDED_GAP = 0.2, 0.9
BAND = (10, 56)  # the widths of such a band
EXPOSED = 0.42  # a region with this much of its edge one stroke from the outside is a part: a branch, a handle
SMALLEST_GAP = 0.008  # of the subject's area; anything smaller is a spot or an eye


def snapped(matte: Array, rgb: Array) -> Array:
    """The matte [H, W], with each region that the strokes of `rgb` [3, H, W] enclose wholly in or wholly out."""
    strokes = 1 - rgb.min(0) > INK
    rooms, count = ndimage.label(np.pad(~dilated(strokes, BREAK // 2), 1, constant_values=True))
    outside_label, rooms = rooms[0, 0], rooms[1:-1, 1:-1]
    if not strokes.any() or outside_label not in rooms:
        return matte
    # Each room grows back to its walls. Label 0 is left for the strokes, and the slivers between close ones.
    regions = ndimage.maximum_filter(rooms, BREAK + 2) * ~strokes
    outside = regions == outside_label
    solid = _solid(regions, count, outside, matte)[regions] & ~outside
    near = ndimage.uniform_filter(np.maximum(matte, solid), 2 * REACH) > NEAR
    drawn = np.where(regions == 0, np.maximum(matte, near), solid)
    return blur(np.maximum(drawn, _open_parts(matte, outside)), 0.6).astype(np.float32)


def _solid(regions: NDArray[np.integer], count: int, outside: Mask, matte: Array) -> Mask:
    """For each label, whether its region is a part and not a gap."""

    def means(values: Array | Mask, where: Mask) -> Array:
        labels = regions[where]
        return np.bincount(labels, values[where], count + 1) / np.bincount(labels, minlength=count + 1).clip(1)

    depth, enclosed = ndimage.distance_transform_edt(~outside), ~outside & (regions > 0)
    planned, exposed = means(matte, enclosed), means(depth < BAND[0] + 2, enclosed & dilated(regions == 0, 1))
    solid = (planned > GAP) | (exposed > EXPOSED)
    large = np.bincount(regions.ravel(), minlength=count + 1) > SMALLEST_GAP * (~outside).sum()
    for label in np.flatnonzero(large & (planned > GAP) & (planned < BANDED_GAP)):
        solid[label] = not _is_banded(regions == label, depth)
    return solid


def _is_banded(region: Mask, depth: Array) -> bool:
    """Whether much of the region's edge runs at one small distance from the outside, and nothing is drawn in it."""
    edge = depth[region & dilated(~region, 1)]
    even = BAND[0] < np.quantile(edge, 0.05) and np.quantile(edge, 0.4) < min(BAND[1], 1.5 * edge.min() + 16)
    return bool(even) and np.array_equal(ndimage.binary_fill_holes(region), region)


def _open_parts(matte: Array, outside: Mask) -> Array:
    """The matte outside the strokes, in large pieces only: a mountain's foot, but no halo."""
    pieces, _ = ndimage.label((matte > 0.5) & outside)
    large = np.bincount(pieces.ravel()) > OPEN_SHARE * matte.sum()
    large[0] = False
    return matte * outside * (4 * ndimage.uniform_filter(large[pieces].astype(np.float32), 3 * BREAK)).clip(0, 1)
