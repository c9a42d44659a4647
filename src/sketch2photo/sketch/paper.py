"""Separating what was drawn from the paper, its lighting and the desk around it."""

import numpy as np
import scipy
from numpy.typing import NDArray
from PIL import Image

from sketch2photo.images.sizes import fit

Planes = NDArray[np.float32]
Mask = NDArray[np.bool_]

_FAINTEST = 0.025  # paler ink than this is compression noise
_DEEPEST_SHADOW = 0.3  # of the lit paper's brightness
_MAP_SIDE = 160  # regions are told apart on a map of this size


def rim(planes: np.ndarray) -> np.ndarray:
    """The outermost pixels of [..., H, W], as [..., N]."""
    return np.concatenate([planes[..., 0, :], planes[..., -1, :], planes[..., 0], planes[..., -1]], axis=-1)


def ink_on_paper(pixels: Planes) -> tuple[Planes, bool]:
    """The ink in [3, H, W] pixels of 0..255, and whether they were photographed rather than drawn on a screen."""
    canvas = _canvas_colour(pixels)
    if canvas is None:
        return _photographed_ink(pixels), True
    ink = ((canvas - pixels) / np.maximum(canvas, 64)).clip(0, 1)
    return ink * (ink.max(axis=0) > _FAINTEST), False


def _canvas_colour(pixels: Planes) -> Planes | None:
    """The one exact colour of a digital canvas, [3, 1, 1]. A camera never gives one."""
    colour = np.median(rim(pixels), axis=1)[:, None, None]
    if colour.min() > 215 and np.mean(rim(pixels) == colour[:, 0]) > 0.9:
        return colour
    # Fills or a frame may take the edges. Then the canvas is the lightest common colour, and nothing has grain.
    codes = (pixels[0] * 65536 + pixels[1] * 256 + pixels[2]).astype(np.int32)
    values, counts = np.unique(codes, return_counts=True)
    common = np.array(np.unravel_index(values[counts > 0.2 * codes.size], (256, 256, 256)), dtype=np.float32)
    steps = abs(np.diff(pixels[1]))
    if not common.size or np.sum((steps > 0) & (steps < 4)) > 0.08 * np.sum(steps == 0):
        return None
    return common[:, common.sum(axis=0).argmax(), None, None]


def _photographed_ink(pixels: Planes) -> Planes:
    paper, desk = _paper(pixels)
    missing = paper - pixels
    bare = ~desk if not desk.all() else desk
    # The estimate rides on the crests of the grain. Bare paper, the commonest thing in view, says by how much.
    missing -= np.quantile(missing[:, bare][:, ::7], 0.3, axis=1).astype(np.float32)[:, None, None]
    ink = (missing / np.maximum(paper, 16)).clip(0, 1)

    smooth = scipy.ndimage.gaussian_filter(missing.mean(axis=0), 0.8)
    low, middle = np.quantile(smooth[bare][::7], [0.03, 0.3])
    grain = max(middle - low, 0.8)  # a little over one standard deviation
    marked = (smooth > middle + 3 * grain) & (ink.max(axis=0) > _FAINTEST) & ~desk
    # A faint mark counts if it is part of a firmer one, and is more than a speck.
    marks, count = scipy.ndimage.label(marked, np.ones((3, 3)))
    firm = np.bincount(marks[marked & (smooth > middle + 5 * grain)], minlength=count + 1)
    return ink * (firm > max(marks.shape) // 200)[marks]


def _paper(pixels: Planes) -> tuple[Planes, Mask]:
    """The page as it would look bare under the same light, [3, H, W], and where the desk shows, [H, W]."""
    height, width = pixels.shape[1:]
    # A closing lifts the strokes off and leaves a shadow's edge sharp. It leaves wide fills too; they come next.
    reach = max(3, max(height, width) // 80)
    padded = np.pad(pixels, ((0, 0), (reach, reach), (reach, reach)), mode="edge")
    closed = scipy.ndimage.grey_closing(padded, (1, 2 * reach + 1, 2 * reach + 1))[:, reach:-reach, reach:-reach]

    small = _resize(closed, fit((width, height), min(_MAP_SIDE, max(height, width)))) + 1
    foreign = _unlike_paper(small)
    desk = _desk(foreign)
    drawn = (foreign & ~desk) | _islands(np.log(small.mean(axis=0)), desk)
    drawn, desk = (scipy.ndimage.binary_dilation(mask, iterations=2) for mask in (drawn, desk))
    under = _resize(_spread(small - 1, ~(drawn | desk)), (width, height))
    drawn, desk = _resize(np.array([drawn, desk], dtype=np.float32), (width, height)) > 0.5
    return np.where(drawn, np.maximum(under, closed), closed), desk


def _unlike_paper(colours: Planes) -> Mask:
    """Where it is too dark or too colourful to be the paper in a shadow."""
    brightness = colours.mean(axis=0)
    lit = np.median(colours[:, brightness >= np.quantile(brightness, 0.8)], axis=1)
    relative = colours / lit[:, None, None]
    return (relative.mean(axis=0) < _DEEPEST_SHADOW) | (relative.min(axis=0) < 0.72 * relative.max(axis=0))


def _desk(foreign: Mask) -> Mask:
    """The regions that hug the picture's edge: they hold a corner, and are long and shallow."""
    regions, _ = scipy.ndimage.label(foreign)
    desk = np.zeros_like(foreign)
    for label in set(regions[[0, 0, -1, -1], [0, -1, 0, -1]]) - {0}:
        region = regions == label
        contact = rim(region).sum()
        if region.sum() < contact * min(0.2 * contact, 0.2 * max(region.shape)):
            desk |= region
    return desk


def _islands(brightness: Planes, desk: Mask) -> Mask:
    """Shaded and filled areas, in a map of log brightness. A shadow comes in from outside the page; they do not."""
    outside = scipy.ndimage.binary_dilation(desk, iterations=3, border_value=1)

    # Soft shading is a basin: flood the map, and let it drain at the edges.
    water = np.where(outside, brightness, brightness.max())
    while ((lower := np.maximum(scipy.ndimage.minimum_filter(water, 3), brightness)) < water).any():
        water = lower
    basins = scipy.ndimage.binary_propagation(water > brightness + 0.06, mask=water > brightness + 0.015)

    # A fill that a shadow crosses drains into it, but is still a plateau behind a cliff.
    plateaus, _ = scipy.ndimage.label(scipy.ndimage.morphological_gradient(brightness, 3) < 0.06)
    enclosed = (plateaus > 0) & ~np.isin(plateaus, plateaus[outside])
    enclosed &= np.bincount(plateaus.ravel())[plateaus] > 16
    return basins | scipy.ndimage.binary_dilation(enclosed, iterations=2)


def _spread(colours: Planes, known: Mask) -> Planes:
    """`colours` with the unknown pixels filled in smoothly from the nearest known ones."""
    filled = np.broadcast_to(colours.max(axis=(1, 2), keepdims=True), colours.shape)
    for sigma in (32, 12, 4, 1.5):
        weight = scipy.ndimage.gaussian_filter(known.astype(np.float32), sigma, truncate=3)
        total = scipy.ndimage.gaussian_filter(colours * known, (0, sigma, sigma), truncate=3)
        filled = (total + 0.02 * filled) / (weight + 0.02)
    return filled


def _resize(planes: Planes, size: tuple[int, int]) -> Planes:
    return np.array([Image.fromarray(plane).resize(size, Image.Resampling.BILINEAR) for plane in planes])
