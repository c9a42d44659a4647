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
_FINEST_GRAIN = 0.8  # levels
_COLOUR_NOISE = 0.015


def log_colours(pixels: Planes) -> Planes:
    """In these, a change of light adds the same to every pixel."""
    return np.log(pixels + _BLACK_LEVEL)


def whitest(colours: Planes, page: Mask, share: float = 0.15) -> Planes:
    """The colour of the lit, bare paper, [3]."""
    samples = colours[:, page] if page.any() else colours.reshape(3, -1)
    darkest_channel = samples.min(axis=0)
    return np.median(samples[:, darkest_channel >= np.quantile(darkest_channel, 1 - share)], axis=1)


def unlike_paper(colours: Planes, paper: Planes, tint: float = _TINT) -> Mask:
    """Where [3, ...] log colours are too dark or too colourful to be `paper` in a shadow."""
    relative = (colours.T - paper).T
    # A shadow is lit by other light than the rest of the page, so the deeper it is, the more its hue may differ.
    shade = (-relative.max(axis=0)).clip(0, 0.5)
    return (relative.mean(axis=0) < np.log(_DEEPEST_SHADOW)) | (np.ptp(relative, axis=0) > tint + 0.45 * shade)


def ink_on_paper(pixels: Planes, page: Mask) -> tuple[Planes, Planes]:
    """The ink on `page`, grain included, and the depth of that grain under the light at each pixel, [H, W]."""
    paper, bare = _bare_paper(pixels, page)
    missing, grain = paper - pixels, _FINEST_GRAIN
    if bare[::3, ::3].sum() > page[::3, ::3].sum() / 20:
        # The estimate follows the lightest grains, so it is too light. Bare paper shows by how much.
        missing -= np.quantile(missing[:, ::3, ::3][:, bare[::3, ::3]], 0.3, axis=1).astype(np.float32)[:, None, None]
        low, middle = np.quantile(blurred(missing.mean(axis=0), 0.8)[bare][::7], [0.03, 0.3])
        grain = max(float(middle - low), grain)  # a little over one standard deviation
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
    paper = _paper_colour(colours, inside)
    painted = dilated(unlike_paper(colours, paper) | _crayon(log_colours(resized(pixels, size)), colours, paper), 2)
    filled = painted | dilated(_islands(colours.mean(axis=0), inside), 2)
    if np.sum(inside & ~filled) < inside.sum() / 20:  # coloured all over, so the islands are the only paper left
        filled = painted
    under = resized(_spread(small, inside & ~filled, np.exp(paper) - _BLACK_LEVEL), (width, height))
    filled = resized(filled, (width, height)) > 0.5
    return np.where(filled, np.maximum(under, ground), ground), page & ~filled


def _paper_colour(colours: Planes, inside: Mask) -> Planes:
    """In log colours. On a page that is coloured all over, the whitest large area may be its sky."""
    paper, patch = whitest(colours, inside), whitest(colours, inside, share=0.02)
    if np.sum(unlike_paper(colours, paper) & inside) < inside.sum() / 10:
        return paper
    if _blueness(paper) > _blueness(patch) + _TINT:
        paper = patch
    return paper if _blueness(paper) < 2 * _TINT else np.full_like(paper, paper.max())


def _crayon(colours: Planes, ground: Planes, paper: Planes) -> Mask:
    """Paper shows through crayon, and a closing keeps only that. A median keeps the crayon."""
    median = np.array([cv2.medianBlur(plane, 5) for plane in colours])
    median += ground.max(axis=0) - median.max(axis=0)  # only its hue matters: dense strokes are not a dark fill
    firm = unlike_paper(median, paper)
    pale_sky = unlike_paper(median, paper, _TINT / 2) & (_blueness(median) > _blueness(paper))
    return firm | connected_to(firm, pale_sky, least=firm.size // 50)


def _blueness(colours: Planes) -> Planes:
    return colours[2] - colours[0]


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


def _spread(colours: Planes, known: Mask, far_away: Planes) -> Planes:
    """`colours` with the unknown pixels filled in smoothly from the nearest known ones."""
    filled = far_away[:, None, None]
    for sigma in (32, 12, 4, 1.5):
        filled = (blurred(colours * known, sigma) + 0.02 * filled) / (blurred(known, sigma) + 0.02)
    return filled
