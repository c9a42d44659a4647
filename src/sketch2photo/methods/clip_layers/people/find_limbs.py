"""Reading a figure: the shortest ways from its neck, along the middle of its ink, to the ends of its limbs."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from sketch2photo.methods.clip_layers.drawing import Array, Mask
from sketch2photo.methods.clip_layers.people.find_head import DrawnHead
from sketch2photo.methods.clip_layers.people.geometry import (
    Points,
    depth,
    filled,
    grown,
    hull,
    length,
    marked,
    points_of,
)

GAP, PAPER_COST = 7, 6.0  # half the break at a joint that is crossed, in pixels, and how much dearer it is than ink
SHORTEST_LIMB = 0.075  # of the figure's height; less is a finger or a foot
GROUND, GROUND_ROWS = 0.45, 9  # the least length of a line underfoot, as a share of that height, and its wobble
MOST_BRANCHES = 8
EXPLAINED = 0.75  # the least share of the ink that the limbs must account for, or more is drawn than a person
CONVEX, FLARE = 0.8, 1.45  # a trunk's share of its hull; and a dress's width at the hem, over that at the chest


@dataclass(frozen=True)
class DrawnFigure:
    """Polylines that run away from the neck."""

    spine: Points
    arms: list[Points]  # one or two
    legs: list[Points]  # two
    dress: bool


def find_figure(lines: Mask, head: DrawnHead) -> DrawnFigure | None:
    lines, around_head = _without_ground(lines, head), grown(head.region, int(head.size.real / 3))
    trunk, dress = _trunk(lines, head)
    body = (lines | trunk) & ~grown(head.region, 4)
    if not body.any():
        return None
    ways = _branches(body, head, around_head | (grown(trunk, 3) & _is_convex(trunk)))
    if len(ways) < 3:
        return None
    ways.sort(key=lambda way: length(way) + 2 * (way[-1] - way[0]).imag)
    *others, leg, other_leg = ways
    hip = _fork(leg, other_leg)
    reaching = [way for way in others if _fork(way, leg) < hip - 2 and way[-1].imag < leg[-1].imag]
    arms: list[Points] = []
    while reaching and len(arms) < 2:
        way = reaching.pop(np.argmax([length(way[_fork(way, leg) :]) for way in reaching]))
        shoulder = _fork(way, leg)
        arms.append(way[shoulder:])
        reaching = [other for other in reaching if _fork(other, way) < shoulder + 8]  # not this arm's fingers
    figure = DrawnFigure(leg[: hip + 1], arms, [leg[hip:], other_leg[hip:]], dress)
    if not arms or min(map(length, figure.legs)) < 0.2 * length(figure.spine):
        return None
    skeleton = marked(np.concatenate([figure.spine, *arms, *figure.legs]), lines.shape)
    rooms, _ = ndimage.label(trunk)
    known = grown(skeleton | (trunk & np.isin(rooms, rooms[skeleton])), 16) | around_head
    return figure if known[lines].mean() > EXPLAINED else None


def _without_ground(lines: Mask, head: DrawnHead) -> Mask:
    """A long level line at the very bottom would be read as two legs."""
    rows = np.flatnonzero(lines.any(1))
    top, height = max(0, rows[-1] - GROUND_ROWS), rows[-1] - head.outline.imag.min()
    level = ndimage.binary_opening(lines[top:].any(0), np.ones(int(GROUND * height) + 1))
    cleared = lines.copy()
    cleared[top:, level] = False
    return cleared


def _trunk(lines: Mask, head: DrawnHead) -> tuple[Mask, bool]:
    """What the lines enclose under the head, and whether it is a dress. Hands on hips enclose only air."""
    walls = grown(lines, 2)
    rooms = ndimage.binary_fill_holes(walls) & ~walls & ~head.region
    rooms[: int(head.centre.imag + head.size.imag / 2)] = False
    trunk = grown(rooms, 4)
    if rooms.sum() < 0.15 * head.region.sum() or not _is_convex(grown(trunk, 3)):
        return trunk, False
    trunk = filled(hull(points_of(trunk)), trunk.shape)
    widths = trunk.sum(1)[trunk.any(1)]
    dress = bool(widths[int(0.85 * len(widths))] > FLARE * widths[int(0.3 * len(widths))])
    under_head = any(
        x.start + 3 < head.centre.real < x.stop - 3 for _, x in ndimage.find_objects(ndimage.label(rooms)[0])
    )
    return trunk & (dress or under_head), dress


def _is_convex(mask: Mask) -> bool:
    return bool(mask.any() and mask.sum() > CONVEX * filled(hull(points_of(mask)), mask.shape).sum())


def _branches(body: Mask, head: DrawnHead, no_tips: Mask) -> list[Points]:
    """Ways from the neck to the tips, each as far as can be from the ways before it."""
    near, thickness = grown(body, GAP) & ~head.region, depth(body)
    places, inked = points_of(near), body[near]
    chin = head.centre + 0.5j * head.size.imag
    neck = np.flatnonzero(inked)[(abs(places[inked] - chin) - thickness[body]).argmin()]
    costs = np.where(inked, 0.3 + 1 / thickness[near].clip(1), PAPER_COST)
    distances, previous = dijkstra(_graph(near, costs), False, neck, return_predecessors=True)
    tips = np.flatnonzero(inked & np.isfinite(distances) & ~no_tips[near])
    shortest = SHORTEST_LIMB * (places.imag.max() - head.outline.imag.min())
    ways: list[Points] = []
    while len(tips) and len(ways) < MOST_BRANCHES:
        back = [tips[distances[tips].argmax()]]
        while back[-1] != neck:
            back.append(previous[back[-1]])
        way = np.array(back[::-1])
        own = way[max((_fork(places[way], other) for other in ways), default=0) :]
        radii = thickness[near][own]
        tips = tips[(abs(places[tips, None] - places[own[::-2]]) > 1.4 * radii[::-2] + 5).all(1)]
        if length(places[own]) > shortest + radii[0]:
            ways.append(places[way])
    return ways


def _graph(mask: Mask, costs: Array) -> coo_array:
    """Each of the mask's pixels, joined to its neighbours."""
    numbers = np.full(np.add(mask.shape, 2), -1)
    y, x = np.add(np.nonzero(mask), 1)
    numbers[y, x] = np.arange(len(y))
    down, right = np.array([[0, 1, 1, 1], [1, -1, 0, 1]])[..., None]
    ends = numbers[y + down, x + right]
    step, start = np.nonzero(ends >= 0)
    end = ends[step, start]
    return coo_array((np.hypot(down, right)[step, 0] * (costs[start] + costs[end]), (start, end)), (len(y), len(y)))


def _fork(way: Points, other: Points) -> int:
    """The last index at which two ways run together."""
    common = min(len(way), len(other))
    return int(np.append(abs(way[:common] - other[:common]) > 3, True).argmax()) - 1
