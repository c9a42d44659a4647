"""Separating what was drawn from the paper's colour, its lighting and its grain."""

import cv2
import numpy as np

from sketch2photo.images.sizes import fit
from sketch2photo.sketch.ink import FAINTEST, Mask, Planes
from sketch2photo.sketch.morphology import blurred, closed, components, connected_to, dilated, eroded, resized

_DEEPEST_SHADOW = 0.3  # of the lit paper's brightness
_BLACK_LEVEL = 8  # keeps the noise of dark pixels from looking like contrast
_MAP_SIDE = 160  # fills are told from shadows on a map of this size
_TINT = 0.12  # between the log channels; the colour of the light varies less across a page
_COLOUR_NOISE = 0.015


def log_colours(pixels: Planes) -> Planes:
    """In these, a change of light adds the same to every pixel."""
    return np.log(pixels + _BLACK_LEVEL)


def whitest(colours: Planes, page: Mask) -> Planes:
    """The colour of the lit, bare paper, [3]."""
    samples = colours[:, page] if page.any() else colours.reshape(3, -1)
    darkest_channel = samples.min(axis=0)
    return np.median(samples[:, darkest_channel >= np.quantile(darkest_channel, 0.85)], axis=1)


def unlike_paper(colours: Planes, paper: Planes, tint: float = _TINT) -> Mask:
    """Where [3, ...] log colours are too dark or too colourful to be `paper` in a shadow."""
    relative = (colours.T - paper).T
    # A shadow is lit by other light than the rest of the page, so the deeper it is, the more its hue may differ.
    shade = (-relative.max(axis=0)).clip(0, 0.5)
    return (relative.mean(axis=0) < np.log(_DEEPEST_SHADOW)) | (np.ptp(relative, axis=0) > tint + 0.45 * shade)


def ink_on_paper(pixels: Planes, page: Mask) -> tuple[Planes, Planes]:
    """The ink on `page`, grain included, and the depth of that grain under the light at each pixel, [H, W]."""
    paper, bare = _bare_paper(pixels, page)
    missing = paper - pixels
    # The estimate follows the lightest grains, so it is too light. Bare paper shows by how much.
    missing -= np.quantile(missing[:, ::3, ::3][:, bare[::3, ::3]], 0.3, axis=1).astype(np.float32)[:, None, None]
    low, middle = np.quantile(blurred(missing.mean(axis=0), 0.8)[bare][::7], [0.03, 0.3])
    grain = np.float32(max(middle - low, 0.8))  # a little over one standard deviation
    paper = np.maximum(paper, 16)
    return (missing / paper).clip(None, 1) * page, grain / paper.mean(axis=0)


def without_grain(ink: Planes, grain: Planes) -> Planes:
    """A faint mark counts if it is part of a firmer one, and is more than a speck."""
    # Pale colouring hides in the grain, but its hue does not.
    smooth = np.maximum(blurred(ink.mean(axis=0), 0.8), np.ptp(blurred(ink, 2), axis=0) - _COLOUR_NOISE)
    marked = (smooth > 3 * grain) & (ink.max(axis=0) > FAINTEST)
    ink = ink.clip(0) * connected_to(smooth > 5 * grain, marked, least=max(marked.shape) // 200 + 1)
    # Pencil takes a slight hue from the camera and the light, which darkening would make a strong one.
    grey = ink.mean(axis=0)
    hue = ink.max(axis=0) - ink.min(axis=0)
    return grey + (ink - grey) * (hue / (_COLOUR_NOISE + 0.1 * grey) - 1).clip(0, 1)


def _bare_paper(pixels: Planes, page: Mask) -> tuple[Planes, Mask]:
    """The page as it would look bare under the same light, [3, H, W], and where it has no fills, [H, W]."""
    height, width = page.shape
    size = fit((width, height), min(_MAP_SIDE, max(height, width)))
    # A closing removes the strokes and leaves a shadow's edge sharp. It leaves wide fills too; they come next.
    reach = max(3, max(height, width) // 80)
    around = ((0, 0), (reach, reach), (reach, reach))
    padded = np.pad(pixels * page, around, mode="edge")
    ground = np.where(page, closed(padded, reach)[:, reach:-reach, reach:-reach], pixels)

    small, inside = resized(ground, size), resized(page, size) > 0.99
    colours = log_colours(small)
    paper = whitest(colours, inside)
    # Paper shows through crayon, and the closing keeps only that. The median keeps the crayon.
    median = np.array([cv2.medianBlur(plane, 5) for plane in log_colours(resized(pixels, size))])
    median += colours.max(axis=0) - median.max(axis=0)
    tinted = connected_to(unlike_paper(median, paper), unlike_paper(median, paper, _TINT / 2), least=inside.size // 50)
    tinted |= unlike_paper(median, paper)
    filled = dilated(unlike_paper(colours, paper) | tinted | _islands(colours.mean(axis=0), inside), 2)
    under = resized(_spread(small, inside & ~filled), (width, height))
    filled = resized(filled, (width, height)) > 0.5
    bare = page & ~filled
    return np.where(filled, np.maximum(under, ground), ground), bare if bare[::3, ::3].any() else np.ones_like(bare)


def _islands(brightness: Planes, inside: Mask) -> Mask:
    """Shaded and filled areas, in a map of log brightness. A shadow comes in from outside the page; they do not."""
    outside = dilated(np.pad(~inside, 1, constant_values=True), 3)[1:-1, 1:-1]

    # Soft shading is a basin: flood the map, and let it drain at the edges.
    water = np.where(outside, brightness, brightness.max())
    while ((lower := np.maximum(eroded(water, 1), brightness)) < water).any():
        water = lower
    basins = connected_to(water > brightness + 0.06, water > brightness + 0.015)

    # A fill that a shadow crosses drains into it, but is still an even area with a sharp edge all round.
    even = dilated(brightness, 1) - eroded(brightness, 1) < 0.06
    areas, stats = components(even, connectivity=4)
    enclosed = even & ~np.isin(areas, areas[outside]) & (stats[areas, cv2.CC_STAT_AREA] > 16)
    return basins | dilated(enclosed, 2)


def _spread(colours: Planes, known: Mask) -> Planes:
    """`colours` with the unknown pixels filled in smoothly from the nearest known ones."""
    filled = whitest(colours, known)[:, None, None]
    for sigma in (32, 12, 4, 1.5):
        filled = (blurred(colours * known, sigma) + 0.02 * filled) / (blurred(known, sigma) + 0.02)
    return filled
