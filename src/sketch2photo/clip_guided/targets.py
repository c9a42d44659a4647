"""What CLIP should see. A domain's style is its mean embedding, and an image's content is what is left without it."""

from contextlib import suppress
from dataclasses import dataclass

import torch.nn.functional as F
from torch import Tensor

from sketch2photo import imagenet
from sketch2photo.clip_guided.looks import Look, look_for, without_colours
from sketch2photo.clip_space import PROMPT, space
from sketch2photo.errors import UsageError
from sketch2photo.everyday import FALSE_FRIENDS
from sketch2photo.job import Job
from sketch2photo.plan import Plan
from sketch2photo.zoo import Zoo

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
    def __init__(self, zoo: Zoo, plan: Plan) -> None:
        self._clip, options = zoo.clip(), plan.options
        styles = {
            name: zoo.style(getattr(options, name), content_hash, name == "sketch_style_from")
            for name, content_hash in plan.folder_hashes.items()
        }
        self._source = styles.get("sketch_style_from", space().sketch_style)
        self._folder, self._phrase = styles.get("style_from"), options.style
        self._styled, self._content_weight = options.styled, options.dial(*CONTENT)

    def check_text(self, class_name: str | None) -> None:
        """Refuse now a text that CLIP would cut short."""
        subject = imagenet.in_words(class_name) if class_name else max(space().words, key=len)
        self._clip.tokenize(*self._prompts(subject))

    def plain(self, job: Job) -> Tensor:
        """The paper's `f(sketch) - style(sketches) + style(target)`, and the class's text if there is one."""
        style = self._clip.embed_texts(self._phrase)[0] if self._phrase else self._image_style()
        target = F.normalize(self._content(job) + style, dim=0)
        if job.class_name:
            name = imagenet.in_words(job.class_name)
            text = name if self._styled else PROMPT.format(name)
            target = F.normalize(target + self._clip.embed_texts(text)[0], dim=0)
        return target

    def layers(self, job: Job) -> LayersTarget:
        """The same arithmetic with the class's text also mapped among photos, and the style exaggerated."""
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

    def _image_style(self) -> Tensor:
        return space().photo_style if self._folder is None else self._folder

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
