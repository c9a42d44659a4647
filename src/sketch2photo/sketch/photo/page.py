"""Finding the sheet in a photo.

On a small map with the strokes removed, each large even region offers its convex hull as the page. A hull is the whole
sheet if it has four corners, a sharp edge on three sides or more, and is unlike what lies around it. When none is, the
page runs out of the picture, and only the pieces of desk beyond a sharp edge are cut off.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from sketch2photo.images.sizes import fit
from sketch2photo.sketch.ink import Mask, Planes, rim
from sketch2photo.sketch.morphology import closed, components, connected_to, dilated, eroded, opened, resized
from sketch2photo.sketch.photo.light import log_colours, unlike_paper, whitest

_MAP_SIDE = 320
# Differences are of log colours, so 0.05 is 5% of the light. Lengths are in the map's pixels.
_REGION_EDGES = (0.035, 0.07, 0.14, 0.28)  # the lowest parts a page from a pale desk, the highest spans its shadows
_STEP = 0.05  # the least that counts as an edge
_STROKE, _OUTLINE = 0.2, 0.3
_DARK = np.log(0.45)  # below the paper; little that is drawn is so dark over a large area
_INSIDE, _OUTSIDE = -2, 4  # where the two sides of a hull are sampled
_WIDEST_LEAK = 24
_SHARPEST_CORNER = np.radians(55)
_SMALLEST_SHEET, _SMALLEST_DARK_SHEET = 0.05, 0.15  # shares of the picture


@dataclass(frozen=True)
class Page:
    inside: Mask
    corners: np.ndarray | None = None  # [4, 2], x and y as shares of the picture, if the whole sheet was found


@dataclass(frozen=True)
class _Map:
    colours: Planes  # [3, h, w], log
    ground: Planes  # the same without dark strokes
    relief: Planes  # [h, w], how far each pixel stands out from its surroundings, lighter or darker
    paper: Planes  # [3], the whitest colour in view


class _Hull:
    """A region's convex hull, and what the map shows along it."""

    def __init__(self, region: Mask, map_: _Map) -> None:
        self.polygon = cv2.convexHull(cv2.findNonZero(region.astype(np.uint8)))
        self.inside = _filled(self.polygon, region.shape)
        self.points, self._normals = _perimeter(self.polygon[:, 0])
        beyond = self.points + _OUTSIDE * self._normals
        self.visible = ((beyond >= 0) & (beyond <= np.array(region.shape[::-1]) - 1)).all(axis=1)
        self.inner, self.outer = self.sample(map_.ground, _INSIDE), self.sample(map_.ground, _OUTSIDE)  # [3, N]
        # Light that fades changes as much within the page as across the hull.
        fading = abs(self.sample(map_.ground, 2 * _INSIDE - _OUTSIDE) - self.inner).max(axis=0)
        self.sharp = abs(self.outer - self.inner).max(axis=0) > _STEP + np.minimum(fading, _STROKE)
        self.snug = self.sample(region, _INSIDE - 1)  # where the region reaches its hull

    def sample(self, planes: np.ndarray, outwards: float) -> np.ndarray:
        """[..., h, w] along the hull, as [..., N]."""
        x, y = np.rint(self.points + outwards * self._normals).astype(int).T
        return planes[..., y.clip(0, planes.shape[-2] - 1), x.clip(0, planes.shape[-1] - 1)]


def find_page(pixels: Planes) -> Page:
    height, width = pixels.shape[1:]
    if min(size := fit((width, height), _MAP_SIDE)) < 32 or max(height, width) < _MAP_SIDE // 4:
        return Page(np.ones((height, width), dtype=bool))
    small = resized(pixels, size)
    colours = log_colours(small)
    relief = abs(colours[1] - log_colours(cv2.medianBlur(small[1].astype(np.uint8), 9).astype(np.float32)))
    ground = closed(colours, 2)
    map_ = _Map(colours, ground, relief, whitest(ground, np.ones(relief.shape, dtype=bool)))
    hulls = [_Hull(region, map_) for region in _regions(map_)]

    if sheet := _sheet(hulls, map_):
        inside, corners = sheet.inside, (_corners(sheet) + 0.5) / size
    else:
        inside, corners = ~(_desk(hulls, map_) | _bars(map_)), None
    # The edge itself is blurred, and a curled one leaves slivers of desk inside the hull.
    foreign = unlike_paper(colours, whitest(map_.ground, inside))
    inside = eroded(inside & ~(connected_to(~inside, foreign) & dilated(~inside, 6)), 1)
    if inside.mean() < _SMALLEST_SHEET / 2:
        return Page(np.ones((height, width), dtype=bool))
    return Page(resized(inside, (width, height)) > 0.5, corners)


def _regions(map_: _Map) -> Iterator[Mask]:
    """Areas that may be the page, with their holes filled."""
    gradient = (dilated(map_.ground, 1) - eroded(map_.ground, 1)).max(axis=0)
    masks = [opened(~unlike_paper(map_.ground, map_.paper), 2)]
    for level in _REGION_EDGES:
        even = opened(gradient < level, 1)
        # Colouring that reaches the sheet's edges splits it, but none of the parts touches the picture's.
        labels, _ = components(even)
        masks += [even, opened(~dilated(even & np.isin(labels, rim(labels)), 2), 4)]
    for region in (region for mask in masks for region in _largest(mask)):
        outline, _ = cv2.findContours(region.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        solid = cv2.drawContours(np.zeros(region.shape, np.uint8), outline, -1, 1, cv2.FILLED) > 0
        yield solid
        # The page leaks into any part of the desk that is as pale, such as a white check of a cloth.
        yield from _largest(opened(solid, _WIDEST_LEAK // 2))


def _largest(mask: Mask) -> Iterator[Mask]:
    labels, stats = components(mask, connectivity=4)
    areas = stats[1:, cv2.CC_STAT_AREA]
    return (labels == label + 1 for label in np.argsort(-areas)[:3] if areas[label] > _SMALLEST_SHEET / 2 * mask.size)


def _sheet(hulls: list[_Hull], map_: _Map) -> _Hull | None:
    """The large sheet that follows its edges best, or a whiter one that lies on it, as paper does on a clipboard."""
    sheets = sorted((hull for hull in hulls if _is_sheet(hull, map_)), key=_merit, reverse=True)
    if not sheets:
        return None
    under, strokes = eroded(sheets[0].inside, _OUTSIDE), map_.relief > _STROKE
    for hull in sheets:
        on_top = _is_whiter(hull) and under[hull.inside].all() and hull.inside.sum() > under.sum() / 4
        if on_top and strokes[hull.inside].sum() > 2 * strokes[under & ~dilated(hull.inside, _OUTSIDE)].sum():
            return hull
    return sheets[0]


def _merit(hull: _Hull) -> float:
    """A leak adds a little area, and costs much edge."""
    return float(hull.inside.mean() * hull.sharp[hull.visible].mean() * hull.snug[hull.visible].mean() ** 3)


def _is_sheet(hull: _Hull, map_: _Map) -> bool:
    if hull.inside.mean() < _SMALLEST_SHEET or hull.visible.mean() < 0.5:
        return False
    edged = hull.sharp[hull.visible].mean() > 0.6 and hull.snug[hull.visible].mean() > 0.7
    if not edged or not _is_rectangle(hull):
        return False
    return not _is_outlined(hull, map_) and not _is_crossed(hull, map_) and _stands_apart(hull, map_)


def _is_rectangle(hull: _Hull) -> bool:
    """As seen at an angle, with three sides or more in view."""
    if len(hull.polygon) < 4:
        return False
    corners = _corners(hull)
    sides = np.roll(corners, -1, axis=0) - corners
    middles = corners + sides / 2
    in_view = ((middles > _OUTSIDE) & (middles < np.array(hull.inside.shape[::-1]) - 1 - _OUTSIDE)).all(axis=1)
    sides /= np.linalg.norm(sides, axis=1, keepdims=True) + 1e-6
    square = abs((sides * np.roll(sides, 1, axis=0)).sum(axis=1)).max() < np.cos(_SHARPEST_CORNER)
    return bool(square and in_view.sum() >= 3 and hull.inside.sum() > 0.93 * _filled(corners, hull.inside.shape).sum())


def _is_outlined(hull: _Hull, map_: _Map) -> bool:
    """A drawn shape has a dark line all round. A sheet's shadow is paler, and falls to one side."""
    across = np.array([hull.sample(map_.colours[1], outwards) for outwards in range(-2, _WIDEST_LEAK)])
    inner, near, far = hull.inner[1], across[: _OUTSIDE + 2], across[_WIDEST_LEAK // 2 :]
    thin = near.min(axis=0) < np.minimum(inner, hull.outer[1]) - _OUTLINE
    thick = (near.min(axis=0) < inner - _OUTLINE) & (np.median(far, axis=0) > inner - _STROKE)
    return bool(np.mean(thin | thick) > 0.45)


def _is_crossed(hull: _Hull, map_: _Map) -> bool:
    """Whether strokes run on into shaded paper. They do across a shadow's edge, and never across the sheet's."""
    strokes = dilated((map_.ground - map_.colours)[1] > _STROKE, 1)
    shaded = hull.sharp & ~unlike_paper(hull.outer - hull.inner, np.zeros(3, dtype=np.float32))
    return bool(np.sum(shaded & hull.sample(strokes, _INSIDE - 1) & hull.sample(strokes, _OUTSIDE + 1)) > 12)


def _stands_apart(hull: _Hull, map_: _Map) -> bool:
    """Whether it is paper on a desk rather than a shape in a drawing."""
    around = ~dilated(hull.inside, _OUTSIDE)
    tints = map_.ground[:, around] - np.median(hull.inner, axis=1)[:, None]
    same, sky = (np.sum(mask) / max(1, around.sum()) for mask in (abs(tints).max(axis=0) < 2 * _STEP, _is_cool(tints)))
    strokes = map_.relief > _STROKE
    within, beside = strokes[eroded(hull.inside, _OUTSIDE)].sum(), strokes[around].sum()
    if _is_whiter(hull) and same < 0.4:
        # A small white patch may be a window, or a gap between strokes. A small sheet holds the drawing.
        return bool(hull.inside.mean() > 0.25 or within > beside * (1 if sky > 0.4 else 0.1))
    # Black paper, or a page on a white desk, but not a block of a cloth's pattern.
    patterned = np.mean(abs(hull.inner - np.roll(hull.inner, 8, axis=1)).max(axis=0) > _STROKE) > 0.3
    return bool(not patterned and within > 4 * beside + _MAP_SIDE // 8 and hull.inside.mean() > _SMALLEST_DARK_SHEET)


def _is_whiter(hull: _Hull) -> bool:
    """Paper is lighter than a desk, or less colourful: either way, its darkest channel is lighter."""
    return bool(np.median((hull.inner.min(axis=0) - hull.outer.min(axis=0))[hull.visible]) > _STEP)


def _desk(hulls: list[_Hull], map_: _Map) -> Mask:
    """What lies beyond the edges of a page that runs out of the picture."""
    desk = np.zeros(map_.relief.shape, dtype=bool)
    for hull in (hull for hull in hulls if hull.inside.mean() > 0.3):
        paper = np.median(map_.ground[:, hull.inside], axis=1)
        labels, stats = components(~dilated(hull.inside, 1))
        facing = np.where(hull.visible, hull.sample(labels, _OUTSIDE), 0)
        for label in range(1, len(stats)):
            piece, edge = labels == label, facing == label
            if not edge.any() or piece[len(piece) // 2, piece.shape[1] // 2]:  # people aim at the drawing
                continue
            rough = np.median(map_.relief[piece]) > 3 * np.median(map_.relief[hull.inside]) + 0.01
            foreign = rough or unlike_paper(map_.colours[:, piece], paper).mean() > 0.45
            tint = np.median(map_.colours[:, piece], axis=1) - paper
            sharp = hull.sharp[edge].mean()
            scrap = piece.mean() < 0.02 and sharp > 0.9  # a corner that is cut off cleanly, whatever its colour
            if not foreign or sharp < 0.4 or (_may_be_drawn(tint) and not scrap):
                continue
            if tint.max() < _DARK:  # its edge may be curled or ragged, so the piece may hold some paper
                desk |= piece & closed(unlike_paper(map_.colours, paper), _WIDEST_LEAK // 2)
            elif hull.snug[edge].mean() > 0.9:
                desk |= piece
    return dilated(desk, 1)


def _bars(map_: _Map) -> Mask:
    """Long, shallow strips of dark desk along the picture's edges. A hull covers them where the page curls inwards."""
    labels, stats = components((map_.ground - map_.paper[:, None, None]).max(axis=0) < _DARK)
    contact = np.bincount(rim(labels), minlength=len(stats))
    bars = (stats[:, cv2.CC_STAT_AREA] < contact * np.minimum(0.1 * contact, 0.08 * _MAP_SIDE)) & (
        contact > _MAP_SIDE / 4
    )
    return dilated(bars[labels] & (labels > 0), 1)


def _may_be_drawn(tint: np.ndarray) -> bool:
    """Whether a colour, relative to the paper's, is more likely sky, grass, sunset or bare paper than a desk."""
    vivid = np.ptp(tint) > 0.8 and tint.max() > np.log(0.8)
    return bool(_is_cool(tint) or vivid or tint.min() > 0)


def _is_cool(tints: np.ndarray) -> np.ndarray:
    """Which of [3, ...] are a light blue or green."""
    red, green, blue = tints
    return (np.maximum(green, blue) > red + 2 * _STEP) & (tints.max(axis=0) > _DARK)


def _corners(hull: _Hull) -> np.ndarray:
    return cv2.approxPolyN(hull.polygon.astype(np.float32), 4).reshape(4, 2)


def _filled(polygon: np.ndarray, shape: tuple[int, ...]) -> Mask:
    return cv2.fillConvexPoly(np.zeros(shape, np.uint8), np.rint(polygon).astype(np.int32), 1) > 0


def _perimeter(polygon: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Points one pixel apart along a convex polygon, and their outward normals, each [N, 2]."""
    ring = np.concatenate([polygon, polygon[:1]])
    distances = np.concatenate([[0], np.linalg.norm(np.diff(ring, axis=0), axis=1).cumsum()])
    points = np.stack([np.interp(np.arange(distances[-1]), distances, along) for along in ring.T], axis=1)
    dx, dy = (np.roll(points, -2, axis=0) - np.roll(points, 2, axis=0)).T
    return points, np.stack([dy, -dx], axis=1) / (np.hypot(dx, dy)[:, None] + 1e-6)
