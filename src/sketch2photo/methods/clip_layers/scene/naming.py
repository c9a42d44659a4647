"""Which name goes with which shape, by CLIP's view of each shape alone and by where it lies."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from sketch2photo import imagenet
from sketch2photo.clip.embedder import Embedder
from sketch2photo.clip.space import EVERYDAY_BONUS, PROMPT, space
from sketch2photo.methods.clip_layers.scene import vocabulary as nouns
from sketch2photo.methods.clip_layers.scene.cutting import Cutter, Halves, width
from sketch2photo.methods.clip_layers.scene.page import Page
from sketch2photo.methods.clip_layers.scene.phrases import Phrase
from sketch2photo.methods.clip_layers.scene.records import ONLY_LAND
from sketch2photo.methods.clip_layers.scene.shapes import MOST_THINGS, Shape
from sketch2photo.methods.clip_layers.words import without_colours

# All of these are added to cosines, which run from about 0 for a wrong name to 0.4 for a right one.
USUAL_BONUS, SKY_BONUS, FORM_BONUS, MISPLACED, NEVER = 0.1, 0.04, 0.15, -0.15, -2
# How much worse than the best guess a name may fit a shape, and still get it.
LISTED, DOUBTFUL, ANOTHER = 0.27, 0.2, 0.1
RELATION, READING_ORDER, SIZE = 0.15, 0.005, 0.03  # across the whole picture
# How well a name must fit a shape for a cut to be tried, and then its half. A wide cut counts for less.
GLIMPSE, CUT_FIT, CUT_WIDTH = 0.05, 0.17, 0.01

# The way from B to A, in "A left of B".
DIRECTIONS = {"left of": (-1, 0), "right of": (1, 0), "in front of": (0, 1)}
DIRECTIONS |= dict.fromkeys(("on", "on top of", "above", "over", "behind"), (0, -1))
DIRECTIONS |= dict.fromkeys(("under", "underneath", "below", "beneath"), (0, 1))
FORMS = {
    "sun": {"sun"},
    "frame": {"picture", "painting", "poster", "mirror", "window", "television", "tv"},
    "mountains": nouns.RIDGES | {"volcano", "pyramid", "iceberg", "island", "tent"},
    "hills": nouns.RIDGES,
    "path": nouns.WAYS,
    "band": nouns.WAYS | nouns.PATCHES | nouns.GROUNDS,
}


class Namer:
    def __init__(self, clip: Embedder, page: Page) -> None:
        self._clip, self._page = clip, page
        self._contents: dict[Shape, Tensor] = {}

    def name(self, phrases: list[Phrase], shapes: list[Shape], alone: bool) -> tuple[dict[Shape, Phrase], list[Shape]]:
        """The shapes that get a name, and those that get none. A shape is cut if a thing would be left without one."""
        things = [phrase for phrase in phrases if phrase.role == "thing"]
        grounds = sorted((phrase for phrase in phrases if phrase.role == "below"), key=_is_dry)
        rivals = things + grounds[1:]  # the farthest ground, which is the water if there is any, needs no shape
        named = dict(zip(shapes, things, strict=False)) if alone else self._match(rivals, shapes)
        for phrase in [phrase for phrase in things if phrase.kind == "object"][:MOST_THINGS]:
            if len(shapes) >= MOST_THINGS or list(named.values()).count(phrase) >= (phrase.count or 1):
                continue
            hosts = [shape for shape, other in named.items() if not shape.form and other.kind == "object"]
            fits = self._fits([phrase], hosts)[0] if hosts else np.zeros(1)
            if fits.max() > GLIMPSE and (halves := self._cut(host := hosts[fits.argmax()], named[host], phrase)):
                shapes = [*(shape for shape in shapes if shape is not host), *halves]
                named |= dict(zip(halves, (named.pop(host), phrase), strict=True))
        left = [shape for shape in shapes if shape not in named and not shape.form]
        named |= self._match([phrase for phrase in things if _is_listed(phrase) and phrase not in named.values()], left, 1)
        return named, [shape for shape in shapes if shape not in named]

    def is_one_thing(self, whole: Shape, shapes: list[Shape], things: list[Phrase]) -> bool:
        """Whether the whole drawing looks more like its subject than any of its shapes looks like anything."""
        self._embed([whole, *shapes])
        subject = things[0] if things else Phrase(self._guess(whole)[0])
        fits = self._fits([subject], [whole, *shapes])[0]
        return bool(fits[0] > max(fits[1:].max(), *(self._guess(shape)[1] - EVERYDAY_BONUS for shape in shapes)))

    def guess(self, shapes: Sequence[Shape]) -> dict[Shape, Phrase]:
        self._embed(shapes)
        return {shape: Phrase(self._guess(shape)[0]) for shape in shapes}

    def _match(self, phrases: Sequence[Phrase], shapes: Sequence[Shape], leeway: float = 0) -> dict[Shape, Phrase]:
        """The best assignment. A phrase may get several shapes, or none."""
        from scipy.optimize import linear_sum_assignment  # slow to import, and a single subject does without

        if not phrases or not shapes:
            return {}
        fits = self._fits(phrases, shapes)
        gains = fits - [self._guess(shape)[1] for shape in shapes]
        slots = [(row, copy) for row, phrase in enumerate(phrases) for copy in range(phrase.count or MOST_THINGS)]
        worth = np.array([gains[row] + leeway + _allowance(phrases[row], copy) for row, copy in slots])
        worth = np.where(worth > 0, worth + _by_position(phrases, shapes)[[row for row, _ in slots]], 0)
        pairs = zip(*linear_sum_assignment(worth, maximize=True), strict=True)
        return {shapes[column]: phrases[slots[slot][0]] for slot, column in pairs if worth[slot, column] > 0}

    def _cut(self, shape: Shape, first: Phrase, second: Phrase) -> Halves | None:
        """A half for each of two things, if CLIP sees each in its half."""
        cuts = Cutter(shape, self._page.pen).likeliest()
        options = [*cuts, *((b, a) for a, b in cuts)]
        self._embed([half for cut in cuts for half in cut])

        fits = [self._fits([first, second], halves).diagonal() for halves in options]
        worth = [(fit.sum() - CUT_WIDTH * width(cut)) * (fit.min() > CUT_FIT) for fit, cut in zip(fits, options, strict=True)]
        return options[np.argmax(worth)] if max(worth, default=0) > 0 else None

    def _guess(self, shape: Shape) -> tuple[str, float]:
        if shape.form in ONLY_LAND:
            return shape.form, 0
        usual = self._fits(_usual(), [shape])[:, 0]
        (other,), _, (fit,) = space().likeliest_words(self._contents[shape], 1)
        is_usual = usual.max() + USUAL_BONUS > fit or Phrase(other).kind != "object" or shape.form
        return nouns.USUAL_THINGS[usual.argmax()] if is_usual else other, max(usual.max(), fit.item() - EVERYDAY_BONUS)

    def _fits(self, phrases: Sequence[Phrase], shapes: Sequence[Shape]) -> np.ndarray:
        """[phrases, shapes]. A line drawing shows no colour, so a name counts both as it is and without one."""
        self._embed(shapes)
        names = [imagenet.in_words(phrase.each) for phrase in phrases]
        texts = sum(self._texts(spelling) for spelling in (names, list(map(without_colours, names)))) / 2
        contents = torch.stack([self._contents.get(shape, torch.zeros_like(space().sketch_style)) for shape in shapes])
        return (texts @ contents.T).numpy() + [[_by_form(phrase.noun, shape) for shape in shapes] for phrase in phrases]

    def _texts(self, names: list[str]) -> Tensor:
        """[names, E]. The package knows many words by heart, and CLIP reads the others."""
        known = dict(_known_texts())
        if new := [name for name in names if name not in known]:
            known |= dict(zip(new, self._clip.embed_texts(*map(PROMPT.format, new)), strict=True))
        return space().text_content(torch.stack([known[name] for name in names]))

    def _embed(self, shapes: Sequence[Shape]) -> None:
        for shape in shapes:
            if shape not in self._contents and shape.form not in ONLY_LAND:
                content = self._clip.embed_sketch(self._page.portrait(shape.body)) - space().sketch_style
                self._contents[shape] = F.normalize(content, dim=0)


@cache
def _usual() -> list[Phrase]:
    return [Phrase(name) for name in nouns.USUAL_THINGS]


@cache
def _known_texts() -> dict[str, Tensor]:
    return dict(zip(space().words, space().texts, strict=True))


def _allowance(phrase: Phrase, copy: int) -> float:
    return ANOTHER if copy and phrase.count is None else LISTED if _is_listed(phrase) else DOUBTFUL


def _is_listed(phrase: Phrase) -> bool:
    """A thing that is listed is surely drawn, but "with a bell" or "on a hill" may have no shape."""
    is_aside = phrase.owner is not None and phrase.relation in ("with", "in", "on", "at", "holding")
    return not is_aside and phrase.count is not None and phrase.kind_of(None) == "object"


def _is_dry(phrase: Phrase) -> bool:
    return phrase.noun not in nouns.WATERS


def _by_form(noun: str, shape: Shape) -> float:
    if shape.form and noun in FORMS[shape.form]:
        return FORM_BONUS
    if shape.is_terrain:
        return NEVER if shape.form in ONLY_LAND else MISPLACED
    middle = (shape.box[1] + shape.box[3]) / 2 / len(shape.ink)
    if noun in nouns.RIDGES:
        return MISPLACED * (shape.box[2] - shape.box[0] < 0.2 * shape.ink.shape[1]) + MISPLACED * bool(shape.form)
    if noun in ("sun", "moon", "cloud"):
        return MISPLACED if middle > 0.55 else SKY_BONUS * (middle < 0.3)
    return MISPLACED * (middle < 0.4 and noun in FORMS["band"])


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
