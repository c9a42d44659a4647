"""How much a shape looks like what a phrase names: by CLIP's view of the shape alone, and by its form and place."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from sketch2photo import imagenet
from sketch2photo.clip.embedder import Embedder
from sketch2photo.clip.space import EVERYDAY_BONUS, PROMPT, space
from sketch2photo.methods.clip_layers.scene import vocabulary as nouns
from sketch2photo.methods.clip_layers.scene.page import Page
from sketch2photo.methods.clip_layers.scene.phrases import Phrase
from sketch2photo.methods.clip_layers.scene.records import ONLY_LAND
from sketch2photo.methods.clip_layers.scene.shapes import Shape
from sketch2photo.methods.clip_layers.words import without_colours

# These are added to cosines, which run from about 0 for a wrong name to 0.4 for a right one.
USUAL_BONUS, LIKELY, FORM_BONUS, MISPLACED, NEVER = 0.1, 0.04, 0.15, -0.15, -2
PLAIN_TREE = 0.24  # the least that a disc on a stick fits a tree, though CLIP sees a key in it
HIGH, LOW, NARROW = 0.35, 0.55, 0.2  # as shares of the picture
USUAL = [Phrase(name) for name in nouns.USUAL_THINGS]
FORMS = {
    "sun": {"sun"},
    "frame": {"picture", "painting", "poster", "mirror", "window", "television", "tv"},
    "mountains": nouns.RIDGES | {"volcano", "pyramid", "iceberg", "island", "tent"},
    "hills": nouns.RIDGES,
    "path": nouns.WAYS,
    "band": nouns.WAYS | nouns.PATCHES | nouns.GROUNDS,
}


class Guess(NamedTuple):
    phrase: Phrase
    fit: float  # the best of any word's


class Likeness:
    def __init__(self, clip: Embedder, page: Page) -> None:
        self._clip, self._page = clip, page
        self._contents: dict[Shape, Tensor] = {}

    def fits(self, phrases: Sequence[Phrase], shapes: Sequence[Shape]) -> np.ndarray:
        """[phrases, shapes]. A line drawing shows no colour, so a name counts both as it is and without one."""
        self._embed(shapes)
        names = [imagenet.in_words(phrase.each) for phrase in phrases]
        texts = (self._texts(names) + self._texts(list(map(without_colours, names)))) / 2
        contents = torch.stack([self._contents.get(shape, torch.zeros_like(texts[0])) for shape in shapes])
        fits = (texts @ contents.T).numpy() + [[_prior(phrase.noun, shape) for shape in shapes] for phrase in phrases]
        as_tree = np.outer([phrase.each.endswith(nouns.LEAFY) for phrase in phrases], list(map(_has_crown, shapes)))
        return np.where(as_tree, fits.clip(PLAIN_TREE), fits)

    def guesses(self, shapes: Sequence[Shape]) -> list[Guess]:
        return list(map(self._guess, shapes, self.fits(USUAL, shapes).T)) if shapes else []

    def _guess(self, shape: Shape, usual: np.ndarray) -> Guess:
        if shape.form in ONLY_LAND:
            return Guess(Phrase(shape.form), 0)
        (word,), _, (fit,) = space().likeliest_words(self._contents[shape], 1)
        is_usual = usual.max() + USUAL_BONUS > fit or Phrase(word).kind != "object" or shape.form
        name = USUAL[usual.argmax()].text if is_usual else word
        return Guess(Phrase(name), max(usual.max(), fit.item() - EVERYDAY_BONUS))

    def _texts(self, names: list[str]) -> Tensor:
        """[names, E]. The package ships the embeddings of many words, and CLIP reads the others."""
        known = dict(_shipped_texts())
        if new := [name for name in names if name not in known]:
            known |= zip(new, self._clip.embed_texts(*map(PROMPT.format, new)), strict=True)
        return space().text_content(torch.stack([known[name] for name in names]))

    def _embed(self, shapes: Sequence[Shape]) -> None:
        new = [shape for shape in dict.fromkeys(shapes) if shape not in self._contents and shape.form not in ONLY_LAND]
        if new:
            embeddings = self._clip.embed_sketches([self._page.portrait(shape.body) for shape in new])
            self._contents |= zip(new, F.normalize(embeddings - space().sketch_style, dim=1), strict=True)


@cache
def _shipped_texts() -> dict[str, Tensor]:
    return dict(zip(space().words, space().texts, strict=True))


def _has_crown(shape: Shape) -> bool:
    left, top, right, bottom = shape.box
    widths = shape.body[top:bottom].sum(1) / max(right - left, 1)
    third = len(widths) // 3
    return not shape.form and third > 0 and widths[third] > 0.8 and widths[-third // 2 :].max() < 0.4


def _prior(noun: str, shape: Shape) -> float:
    if shape.form and noun in FORMS[shape.form]:
        return FORM_BONUS
    if shape.is_terrain:
        return NEVER if shape.form in ONLY_LAND else MISPLACED
    height, width = shape.ink.shape
    left, top, right, bottom = shape.box
    middle = (top + bottom) / 2 / height
    if noun in nouns.RIDGES:
        return MISPLACED * ((right - left < NARROW * width) + bool(shape.form))
    if noun in ("sun", "moon", "cloud"):
        return MISPLACED if middle > LOW else LIKELY * (middle < HIGH)
    return MISPLACED * (middle < HIGH and noun in FORMS["band"])
