"""What CLIP and the classifier should see."""

from contextlib import suppress
from dataclasses import dataclass

import torch.nn.functional as F
from torch import Tensor

from sketch2photo import imagenet
from sketch2photo.clip.embedder import Embedder
from sketch2photo.clip.space import PROMPT, space
from sketch2photo.clip.styles import Styles
from sketch2photo.errors import UsageError
from sketch2photo.imagenet.everyday import FALSE_FRIENDS
from sketch2photo.job import Job
from sketch2photo.methods.clip_layers.looks import Look, look_for, without_colours
from sketch2photo.options import Options

NOT_PHOTOS = ("a blurry painting", "a 3d render, cartoon clipart", "an illustration, digital art")
MAN_MADE = range(398, 920)  # ImageNet's classes from the abacus to the street sign

# The weights of the terms in the target of `clip-layers`.
CONTENT = (1.0, 2.0, 3.0)  # at fidelity 0, 0.5 and 1
PHOTO_CONTENT, AVOID = 3.0, 0.3
PHRASE, FOLDER = 9.0, 5.0


@dataclass(frozen=True)
class LayersTarget:
    embedding: Tensor  # [E], for CLIP
    class_index: int  # for the classifier
    class_weight: float  # how much the classifier counts; 0 for a subject that ImageNet lacks
    look: Look
    guess: str | None  # the subject, if the user named none


class Targets:
    def __init__(self, clip: Embedder, styles: Styles, options: Options) -> None:
        self._clip, self._source, self._folder, self._phrase = clip, styles.sketches, styles.folder, styles.phrase
        self._styled, self._content_weight = options.styled, options.by_fidelity(*CONTENT)

    def check_text(self, class_name: str | None) -> None:
        """Refuse now a text that CLIP would cut short."""
        subject = imagenet.in_words(class_name) if class_name else max(space().words, key=len)
        self._clip.tokenize(*self._prompts(subject))

    def for_job(self, job: Job) -> LayersTarget:
        """The paper's arithmetic, with the class's text also mapped among photos, and the style exaggerated."""
        content = self._content(job)
        name = imagenet.in_words(job.class_name) if job.class_name else space().guess_word(content)
        texts = self._clip.embed_texts(*self._prompts(name))
        photo_text = texts[:2].mean(0)
        target = self._content_weight * content + space().photo_style
        target = target + PHOTO_CONTENT * space().photo_content(texts[0]) + photo_text
        index, weight = _classifier_target(job.class_name or name, content, texts[0])
        look = look_for(job.seed, job.class_name, man_made=weight == 1 and index in MAN_MADE, styled=self._styled)
        if self._phrase:
            target, weight = target + PHRASE * (texts[2] - photo_text), 0  # the classifier knows only photos
        elif self._folder is not None:
            target, weight = target + FOLDER * (self._folder - space().photo_style), 0
        else:
            target = F.normalize(target, dim=0) - AVOID * self._clip.embed_texts(*NOT_PHOTOS).mean(0)
        return LayersTarget(target, index, weight, look, None if job.class_name else name)

    def _content(self, job: Job) -> Tensor:
        return self._clip.embed_sketch(job.sketch) - self._source

    def _prompts(self, name: str) -> list[str]:
        styled = [f"{self._phrase} of a {name}."] if self._phrase else []
        return [PROMPT.format(name), f"a sharp dslr photograph of a {name}.", *styled]


def _classifier_target(name: str, content: Tensor, text: Tensor) -> tuple[int, float]:
    # A red fox is a class, but a white cat is a cat, though its text is nearest to the white wolf's.
    for spelling in dict.fromkeys((name, without_colours(name))):
        if spelling.casefold() in FALSE_FRIENDS:
            return 0, 0.0
        with suppress(UsageError):
            return space().closest_class(content, imagenet.resolve(spelling)).index, 1.0
    # "An old castle" may borrow the castle's looks, but a giraffe must not borrow the zebra's.
    nearest, cosine = space().nearest_class(text)
    return nearest.index, min(max((cosine - 0.55) / 0.3, 0.0), 1.0)
