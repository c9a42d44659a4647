"""Which name goes with which shape. Shapes are joined and cut until the names fit them."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from sketch2photo.methods.clip_layers.scene import vocabulary as nouns
from sketch2photo.methods.clip_layers.scene.cutting import Cutter, Halves, width
from sketch2photo.methods.clip_layers.scene.likeness import LIKELY, Likeness
from sketch2photo.methods.clip_layers.scene.phrases import Phrase
from sketch2photo.methods.clip_layers.scene.shapes import MOST_THINGS, Shape

# In the units of `Likeness.fits`. How much worse than the best guess a name may fit a shape, and still get it:
LISTED, DOUBTFUL, ANOTHER, LAST_RESORT = 0.27, 0.2, 0.1, 1.0
# What it is worth to be on the right side, across the whole picture:
RELATION, READING_ORDER, SIZE = 0.15, 0.005, 0.03
# How well a name must fit a shape for a cut to be tried, and then its half. A wide cut counts for less.
GLIMPSE, CUT_FIT, CUT_WIDTH = 0.1, 0.17, 0.01
# A shape that fits no word this well may be a piece of one that is within this many pixels.
RECOGNISED, JOIN_GAP, MOST_JOINS = 0.3, 12, 4

# The way from B to A, in "A left of B".
DIRECTIONS = {"left of": (-1, 0), "right of": (1, 0), "in front of": (0, 1)}
DIRECTIONS |= dict.fromkeys(("on", "on top of", "above", "over", "behind"), (0, -1))
DIRECTIONS |= dict.fromkeys(("under", "underneath", "below", "beneath"), (0, 1))


def name_shapes(
    phrases: list[Phrase], shapes: list[Shape], likeness: Likeness, pen: int, alone: bool
) -> tuple[dict[Shape, Phrase], list[Shape]]:
    """The shapes that get a name, and those that get none. One that is `alone` gets the first, unseen."""
    things = [phrase for phrase in phrases if phrase.role == "thing"]
    grounds = sorted((phrase for phrase in phrases if phrase.role == "below"), key=lambda p: p.noun not in nouns.WATERS)
    if alone:
        named = dict(zip(shapes, things, strict=False))
    else:
        shapes = _joined(shapes, sum(phrase.count or 1 for phrase in things if phrase.kind == "object"), likeness)
        # The farthest ground, which is the water if there is any, is what lies below the horizon.
        named = _match(things + grounds[1:], shapes, likeness)
    for phrase in [phrase for phrase in things if phrase.kind == "object"][:MOST_THINGS]:
        hosts = [shape for shape, other in named.items() if not shape.form and other.kind == "object"]
        if not hosts or len(shapes) >= MOST_THINGS or list(named.values()).count(phrase) >= (phrase.count or 1):
            continue
        (fits,) = likeness.fits([phrase], hosts)
        host = hosts[fits.argmax()]
        if fits.max() > GLIMPSE and (halves := _cut(Cutter(host, pen), named[host], phrase, likeness)):
            shapes = [*(shape for shape in shapes if shape is not host), *halves]
            named |= zip(halves, (named.pop(host), phrase), strict=True)
    if missing := [phrase for phrase in things if phrase.is_listed and phrase not in named.values()]:
        left = [shape for shape in shapes if shape not in named and not shape.form]
        left = [s for s, guess in zip(left, likeness.guesses(left), strict=True) if guess.phrase.kind == "object"]
        named |= _match(missing, left, likeness, LAST_RESORT)
    return named, [shape for shape in shapes if shape not in named]


def is_one_thing(whole: Shape, shapes: list[Shape], name: Phrase | None, likeness: Likeness) -> bool:
    """Whether the whole drawing looks more like its subject than any of its shapes looks like anything."""
    guess, *others = likeness.guesses([whole, *shapes])
    (fits,) = likeness.fits([name or guess.phrase], [whole, *shapes])
    return bool(fits[0] > max(*fits[1:], *(other.fit - LIKELY for other in others)))


def _match(
    phrases: Sequence[Phrase], shapes: Sequence[Shape], likeness: Likeness, leeway: float = 0
) -> dict[Shape, Phrase]:
    """The best assignment. A phrase may get several shapes, or none."""
    if not phrases or not shapes:
        return {}
    from scipy.optimize import linear_sum_assignment  # slow to import, and a single subject does without

    gains = likeness.fits(phrases, shapes) - [guess.fit for guess in likeness.guesses(shapes)]
    slots = [(row, copy) for row, phrase in enumerate(phrases) for copy in range(phrase.count or MOST_THINGS)]
    worth = np.array([gains[row] + leeway + _allowance(phrases[row], copy) for row, copy in slots])
    worth = np.where(worth > 0, worth + _by_position(phrases, shapes)[[row for row, _ in slots]], 0)
    pairs = zip(*linear_sum_assignment(worth, maximize=True), strict=True)
    return {shapes[column]: phrases[slots[slot][0]] for slot, column in pairs if worth[slot, column] > 0}


def _joined(shapes: list[Shape], fewest: int, likeness: Likeness) -> list[Shape]:
    """Neighbours are one thing if they look more like something together than either does alone."""
    for _ in range(min(MOST_JOINS, sum(not shape.form for shape in shapes) - fewest)):
        fit = {shape: guess.fit for shape, guess in zip(shapes, likeness.guesses(shapes), strict=True)}
        pairs = [(a, b) for a, b in combinations(shapes, 2) if not (a.form or b.form)]
        pairs = [(a, b) for a, b in pairs if min(fit[a], fit[b]) < RECOGNISED and a.distance[b.ink].min() < JOIN_GAP]
        unions = [a | b for a, b in pairs[:MOST_JOINS]]
        gains = [both.fit - max(fit[a], fit[b]) for both, (a, b) in zip(likeness.guesses(unions), pairs, strict=False)]
        if max(gains, default=0) <= 0:
            break
        best = int(np.argmax(gains))
        shapes = [unions[best], *(shape for shape in shapes if shape not in pairs[best])]
    return shapes


def _cut(cutter: Cutter, first: Phrase, second: Phrase, likeness: Likeness) -> Halves | None:
    """A half for each of two things, if CLIP sees each in its half."""
    relation = (first if first.owner is second else second).relation
    if not (cuts := cutter.likeliest(stacked=relation in ("on", "on top of", "in", "under"))):
        return None
    ones, others = likeness.fits([first, second], [half for cut in cuts for half in cut]).reshape(2, -1, 2)
    others = others[:, ::-1]  # [cuts, 2], by the half that `first` gets
    costs = np.array([[CUT_WIDTH * width(cut)] for cut in cuts])
    worth = np.where(np.minimum(ones, others) > CUT_FIT, ones + others - costs, -np.inf)
    cut, half = divmod(int(worth.argmax()), 2)
    return (cuts[cut][half], cuts[cut][1 - half]) if np.isfinite(worth.max()) else None


def _allowance(phrase: Phrase, copy: int) -> float:
    return ANOTHER if copy and phrase.count is None else LISTED if phrase.is_listed else DOUBTFUL


def _by_position(phrases: Sequence[Phrase], shapes: Sequence[Shape]) -> np.ndarray:
    """[phrases, shapes]. Other things being equal, names run from left to right, and the first is the largest."""
    boxes = np.array([shape.box for shape in shapes]).reshape(-1, 2, 2) / shapes[0].ink.shape[::-1]
    centres, sizes = boxes.mean(1) - 0.5, np.ptp(boxes, axis=1).max(1)
    pulls = np.zeros((len(phrases), 2))
    pulls[:, 0] = READING_ORDER * np.arange(len(phrases))
    for row, phrase in enumerate(phrases):
        pull = RELATION * np.array(DIRECTIONS.get(phrase.relation, (0, 0)))
        pulls[row] -= pull
        pulls[[other is phrase.owner for other in phrases]] += pull
    return pulls @ centres.T + SIZE * np.outer([phrase.owner is None for phrase in phrases], sizes)
