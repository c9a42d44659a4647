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
_STROKE = 0.2
_DARK = np.log(0.45)  # below the paper; little that is drawn is so dark over a large area
_INSIDE, _OUTSIDE = -2, 4  # where the two sides of a hull are sampled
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
    map_ = _Map(colours, closed(colours, 2), relief)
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
    gradient = (dilated(map_.ground, 1) - eroded(map_.ground, 1)).max(axis=0)
    for level in _REGION_EDGES:
        even = opened(gradient < level, 1)
        yield from _largest(even)
        # Colouring that reaches the sheet's edges splits it, but none of the parts touches the picture's.
        labels, _ = components(even)
        yield from _largest(opened(~dilated(even & np.isin(labels, rim(labels)), 2), 4))
    yield from _largest(opened(~unlike_paper(map_.ground, whitest(map_.ground, np.ones_like(even))), 2))


def _largest(mask: Mask) -> Iterator[Mask]:
    labels, stats = components(mask, connectivity=4)
    areas = stats[1:, cv2.CC_STAT_AREA]
    return (labels == label + 1 for label in np.argsort(-areas)[:3] if areas[label] > _SMALLEST_SHEET / 2 * mask.size)


def _sheet(hulls: list[_Hull], map_: _Map) -> _Hull | None:
    """The largest hull that is a sheet, or a whiter one that lies on it, as paper does on a clipboard."""
    sheets = sorted((hull for hull in hulls if _is_sheet(hull, map_)), key=lambda hull: -hull.inside.sum())
    if not sheets:
        return None
    # Of hulls that differ only by a speck or a leak, take the one that follows the edge best.
    alike = (hull for hull in sheets if hull.inside.sum() > 0.93 * sheets[0].inside.sum())
    best = max(alike, key=lambda hull: hull.sharp[hull.visible].mean())
    well_within = eroded(best.inside, 3)
    on_top = (hull for hull in sheets if _is_whiter(hull) and well_within[hull.inside].mean() > 0.999)
    return next((hull for hull in on_top if hull.inside.sum() > best.inside.sum() / 5), best)


def _is_sheet(hull: _Hull, map_: _Map) -> bool:
    if len(hull.polygon) < 4 or hull.inside.mean() < _SMALLEST_SHEET or hull.visible.mean() < 0.5:
        return False
    corners = _corners(hull)
    if hull.sharp[hull.visible].mean() < 0.7 or hull.inside.sum() < 0.93 * _filled(corners, hull.inside.shape).sum():
        return False
    sides = np.roll(corners, -1, axis=0) - corners
    sides /= np.linalg.norm(sides, axis=1, keepdims=True) + 1e-6
    middles = (corners + np.roll(corners, -1, axis=0)) / 2
    in_view = ((middles > _OUTSIDE) & (middles < np.array(hull.inside.shape[::-1]) - 1 - _OUTSIDE)).all(axis=1)
    if in_view.sum() < 3 or abs((sides * np.roll(sides, 1, axis=0)).sum(axis=1)).max() > np.cos(np.radians(55)):
        return False

    around = ~dilated(hull.inside, _OUTSIDE)
    paper = np.median(hull.inner, axis=1)[:, None]
    if _is_whiter(hull) and np.sum(abs(map_.ground[:, around] - paper).max(axis=0) < 2 * _STEP) < 0.4 * around.sum():
        return True
    # Black paper, or a page on a white desk. A shape that was filled in has an outline, or other strokes beside it.
    darkest = np.min([hull.sample(map_.colours[1], outwards) for outwards in range(_OUTSIDE)], axis=0)
    outlined = np.mean(darkest < np.minimum(hull.inner[1], hull.outer[1]) - _STROKE) > 0.5
    strokes = map_.relief > _STROKE
    alone = strokes[eroded(hull.inside, _OUTSIDE)].sum() > 4 * strokes[around].sum() + _MAP_SIDE // 8
    return bool(alone and not outlined and hull.inside.mean() > _SMALLEST_DARK_SHEET)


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
            if not edge.any():
                continue
            rough = np.median(map_.relief[piece]) > 3 * np.median(map_.relief[hull.inside]) + 0.01
            foreign = rough or unlike_paper(map_.colours[:, piece], paper).mean() > 0.6
            tint = np.median(map_.colours[:, piece], axis=1) - paper
            least_sharp = 0.4 if tint.max() < _DARK else 0.8
            if foreign and hull.sharp[edge].mean() > least_sharp and not _may_be_drawn(tint):
                desk |= piece
    return dilated(desk, 1)


def _bars(map_: _Map) -> Mask:
    """Long, shallow strips of dark desk along the picture's edges. A hull covers them where the page curls inwards."""
    paper = whitest(map_.ground, np.ones(map_.relief.shape, dtype=bool))
    labels, stats = components((map_.ground - paper[:, None, None]).max(axis=0) < _DARK)
    contact = np.bincount(rim(labels), minlength=len(stats))
    bars = (stats[:, cv2.CC_STAT_AREA] < contact * np.minimum(0.1 * contact, 0.08 * _MAP_SIDE)) & (
        contact > _MAP_SIDE / 4
    )
    return dilated(bars[labels] & (labels > 0), 1)


def _may_be_drawn(tint: np.ndarray) -> bool:
    """Whether a colour, relative to the paper's, is more likely sky, grass, sunset or bare paper than a desk."""
    red, green, blue = tint
    cool = max(green, blue) > red + 0.1 and tint.max() > _DARK
    vivid = np.ptp(tint) > 0.8 and tint.max() > np.log(0.8)
    return bool(cool or vivid or tint.min() > 0)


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
