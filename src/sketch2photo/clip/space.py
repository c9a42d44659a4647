"""Mean styles and word embeddings that ship with the package. `weights/make_clip_space.py` measures them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import torch
import torch.nn.functional as F
from safetensors import safe_open
from torch import Tensor

from sketch2photo import imagenet
from sketch2photo.imagenet import ImageNetClass
from sketch2photo.imagenet.everyday import EVERYDAY_WORDS

PATH = Path(__file__).parents[1] / "data" / "clip_space.safetensors"
PROMPT = "a photo of a {}."
EVERYDAY_BONUS = 0.04  # favours everyday words, which people draw far more often than ImageNet's fine classes


@dataclass(frozen=True)
class ClipSpace:
    sketch_style: Tensor  # [E], the mean over sketches
    photo_style: Tensor  # [E], the mean over photos
    words: list[str]  # the 1000 ImageNet classes, then everyday words
    texts: Tensor  # [words, E], each word in `PROMPT`
    text_to_photo: Tensor  # [E, E]

    def photo_content(self, text: Tensor) -> Tensor:
        """What a real photo of a text's subject adds to the photo style. Texts lie apart from images in this space."""
        return (text - self._text_style) @ self.text_to_photo

    def text_content(self, text: Tensor) -> Tensor:
        """What a text [..., E] says beyond "a photo of a", at unit length."""
        return F.normalize(text - self._text_style, dim=-1)

    def likeliest_words(self, content: Tensor, count: int) -> tuple[list[str], Tensor, Tensor]:
        """Names for a sketch with this content: the words, their own contents [count, E], and their scores."""
        scores, indices = self._likeness(content).topk(count)
        return [self.words[index] for index in indices], self._contents[indices], scores

    def closest_class(self, content: Tensor, candidates: Sequence[ImageNetClass]) -> ImageNetClass:
        likeness = self._likeness(content)
        if len(candidates) == len(imagenet.classes()):  # first narrow an open guess to the likeliest everyday group
            known = [
                index for index, word in enumerate(self.words) if index < len(candidates) or word in EVERYDAY_WORDS
            ]
            if (best := known[int(likeness[known].argmax())]) >= len(candidates):
                candidates = imagenet.resolve(self.words[best])
        return candidates[int(likeness[[c.index for c in candidates]].argmax())]

    def nearest_class(self, text: Tensor) -> tuple[ImageNetClass, float]:
        """The class nearest in meaning to a text, and the cosine between their contents."""
        cosine, index = (self._contents[:1000] @ self.text_content(text)).max(0)
        return imagenet.classes()[index], float(cosine)

    def _likeness(self, content: Tensor) -> Tensor:
        return self._contents @ F.normalize(content, dim=0) + EVERYDAY_BONUS * (torch.arange(len(self.words)) >= 1000)

    @cached_property
    def _text_style(self) -> Tensor:
        return self.texts[:1000].mean(0)

    @cached_property
    def _contents(self) -> Tensor:
        return self.text_content(self.texts)


@cache
def space() -> ClipSpace:
    with safe_open(PATH, "pt") as file:
        tensors = {name: file.get_tensor(name).float() for name in file.keys()}  # noqa: SIM118 (not a mapping)
        return ClipSpace(words=json.loads(file.metadata()["words"]), **tensors)
