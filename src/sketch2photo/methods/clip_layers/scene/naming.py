"""Which name goes with which shape, by CLIP's view of each shape alone and by where it lies."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from sketch2photo import imagenet
from sketch2photo.clip.embedder import Embedder
from sketch2photo.clip.space import PROMPT, space
from sketch2photo.methods.clip_layers.scene import vocabulary as nouns
from sketch2photo.methods.clip_layers.scene.cutting import Cutter, Halves
from sketch2photo.methods.clip_layers.scene.phrases import Phrase
from sketch2photo.methods.clip_layers.scene.shapes import MOST_THINGS, Shape

# All of these are added to cosines, which run from about 0.1 for a wrong name to 0.3 for a right one.
USUAL_BONUS, FORM_BONUS, MISPLACED = 0.04, 0.15, -0.15
# How much worse than the best guess a name may fit a shape, and still get it.
LISTED, DOUBTFUL, ANOTHER = 1.0, 0.13, 0.07
RELATION, READING_ORDER, SIZE = 0.15, 0.005, 0.03  # across the whole picture
CUT_GAIN = 0.02

# The way from B to A, in "A left of B".
DIRECTIONS = {"left of": (-1, 0), "right of": (1, 0), "in front of": (0, 1)}
DIRECTIONS |= dict.fromkeys(("on", "on top of", "above", "over", "behind"), (0, -1))
DIRECTIONS |= dict.fromkeys(("under", "underneath", "below", "beneath"), (0, 1))
FORMS = {
    "sun": {"sun"},
    "frame": {"picture", "painting", "poster", "mirror", "window", "television", "tv"},
    "mountains": nouns.RIDGES,
    "hills": nouns.RIDGES,
    "path": nouns.WAYS,
    "band": nouns.WAYS | nouns.PATCHES | nouns.GROUNDS,
}
ONLY_LAND = ("hills", "path", "band")  # a mere line or two, in which CLIP sees nothing


class Namer:
    def __init__(self, clip: Embedder, picture_of: Callable[[Shape], Image.Image]) -> None:
        self._clip, self._picture_of = clip, picture_of
        self._contents: dict[Shape, Tensor] = {}

    def match(self, phrases: Sequence[Phrase], shapes: Sequence[Shape]) -> dict[Shape, Phrase]:
        """The best assignment. A phrase may get several shapes, or none."""
        from scipy.optimize import linear_sum_assignment  # slow to import, and a single subject does without

        if not phrases or not shapes:
            return {}
        fits = self._fits([phrase.each for phrase in phrases], [phrase.noun for phrase in phrases], shapes)
        gains = fits - [self._guess(shape)[1] for shape in shapes]
        slots = [(row, copy) for row, phrase in enumerate(phrases) for copy in range(phrase.count or MOST_THINGS)]
        worth = np.array([gains[row] + _allowance(phrases[row], copy) for row, copy in slots])
        worth = np.where(worth > 0, worth + _by_position(phrases, shapes)[[row for row, _ in slots]], 0)
        pairs = zip(*linear_sum_assignment(worth, maximize=True), strict=True)
        return {shapes[column]: phrases[slots[slot][0]] for slot, column in pairs if worth[slot, column] > 0}

    def guesses(self, shapes: Sequence[Shape]) -> list[str]:
        self._embed(shapes)
        return [self._guess(shape)[0] for shape in shapes]

    def cut(self, shape: Shape, first: Phrase, second: Phrase, pen: int) -> Halves | None:
        """Two halves, if each looks more like one of the two things than the whole does."""
        cuts = Cutter(shape, pen).likeliest()
        fits = self._fits([first.each, second.each], ["", ""], [shape, *(half for cut in cuts for half in cut)])
        gains = fits[:, 1:] - fits[:, :1]
        worth = np.maximum(gains[0, ::2] + gains[1, 1::2], gains[0, 1::2] + gains[1, ::2])
        return cuts[worth.argmax()] if cuts and worth.max() > CUT_GAIN else None

    def _guess(self, shape: Shape) -> tuple[str, float]:
        if shape.form in ONLY_LAND:
            return shape.form, 0
        usual = self._fits(nouns.USUAL_THINGS, _usual_nouns(), [shape])[:, 0]
        (other,), _, (fit,) = space().likeliest_words(self._contents[shape], 1)
        is_usual = usual.max() + 2 * USUAL_BONUS > fit
        return nouns.USUAL_THINGS[usual.argmax()] if is_usual else other, max(usual.max(), fit.item() - USUAL_BONUS)

    def _fits(self, names: Sequence[str], heads: Sequence[str], shapes: Sequence[Shape]) -> np.ndarray:
        """[names, shapes]."""
        self._embed(shapes)
        texts = space().text_content(self._clip.embed_texts(*(PROMPT.format(imagenet.in_words(n)) for n in names)))
        contents = torch.stack([self._contents.get(shape, torch.zeros_like(texts[0])) for shape in shapes])
        return (texts @ contents.T).numpy() + [[_by_form(head, shape) for shape in shapes] for head in heads]

    def _embed(self, shapes: Sequence[Shape]) -> None:
        for shape in shapes:
            if shape not in self._contents and shape.form not in ONLY_LAND:
                content = self._clip.embed_sketch(self._picture_of(shape)) - space().sketch_style
                self._contents[shape] = F.normalize(content, dim=0)


@cache
def _usual_nouns() -> list[str]:
    return [Phrase(name).noun for name in nouns.USUAL_THINGS]


def _allowance(phrase: Phrase, copy: int) -> float:
    """A thing that is listed is surely drawn, but "with a collar" or "on a hill" may have no shape."""
    if copy and phrase.count is None:
        return ANOTHER
    is_sure = phrase.role == "thing" and phrase.kind == "object" and phrase.relation not in ("with", "in", "on", "at")
    return LISTED if is_sure else DOUBTFUL


def _by_form(noun: str, shape: Shape) -> float:
    if shape.form and noun in FORMS[shape.form]:
        return FORM_BONUS
    if shape.form in ONLY_LAND:
        return -2 * LISTED
    middle = (shape.box[1] + shape.box[3]) / 2 / len(shape.ink)
    if noun in nouns.RIDGES:
        return MISPLACED * (shape.box[2] - shape.box[0] < 0.2 * shape.ink.shape[1])
    if noun in ("sun", "moon", "cloud"):
        return MISPLACED if middle > 0.55 else USUAL_BONUS * (middle < 0.3)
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
