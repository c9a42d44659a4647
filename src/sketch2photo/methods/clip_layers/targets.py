"""What the words and the sketch ask of the planner and of the critics."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from sketch2photo import imagenet
from sketch2photo.clip.embedder import Embedder
from sketch2photo.clip.space import PROMPT, space
from sketch2photo.clip.styles import Styles
from sketch2photo.imagenet import ImageNetClass
from sketch2photo.methods.clip_layers.looks import fit_to_draft
from sketch2photo.methods.clip_layers.words import (
    as_meant,
    head,
    is_colourless,
    is_unlike_its_class,
    without_colours,
)
from sketch2photo.models.looks import Looks
from sketch2photo.options import Options

NOT_PHOTOS = ("a blurry painting", "a 3d render, cartoon clipart", "an illustration, digital art")
GREY_OR_NOT = ("a black and white picture", "a colourful picture")
GREY_MARGIN = 0.025  # by which a style folder must be nearer to the first of those, to lose its tint
GUESSES, BY_DRAFT = 10, 0.15

# The weights of the terms in CLIP's target.
CONTENT = (0.5, 1.0, 2.0)  # at fidelity 0, 0.5 and 1
PHOTO_CONTENT, AVOID = 3.0, 0.3
PHRASE, FOLDER, REFERENCE = 9.0, 5.0, 2.5


@dataclass(frozen=True)
class Target:
    embedding: Tensor  # [E], for CLIP
    colourless: bool
    class_index: int = 0  # for the classifier
    class_weight: float = 0  # how much the classifier counts; 0 for a subject that ImageNet lacks


class Targets:
    def __init__(self, clip: Embedder, looks: Looks, styles: Styles, options: Options) -> None:
        self._looks = looks
        self.clip, self._source, self._folder, self._phrase = clip, styles.sketches, styles.folder, styles.phrase
        self._content_weight = options.by_fidelity(*CONTENT)

    def check_text(self, class_name: str | None) -> None:
        """Refuse now a text that CLIP would cut short."""
        self.clip.tokenize(*self._prompts(spelled_out(class_name or max(space().words, key=len))))

    def for_subject(self, name: str, sketch: Image.Image, reference: Image.Image | None = None) -> Target:
        """CLIP gets the paper's arithmetic, with the class's text mapped among photos and the style exaggerated."""
        content, words = self.clip.embed_sketch(sketch) - self._source, spelled_out(name)
        extra = self._content_weight * content + (REFERENCE * self.photo_content(reference) if reference else 0)
        index, weight = _classifier_target(name, content, self.clip.embed_texts(*self._prompts(words))[0])
        # The classifier knows only photos, and only the usual looks of a class.
        weight *= not (self._phrase or self._folder is not None or reference)
        return replace(self.for_words(words, extra), class_index=index, class_weight=weight)

    def for_words(self, name: str, extra: Tensor | float = 0) -> Target:
        """With no class for the classifier. `extra` [E] is added to CLIP's target."""
        texts = self.clip.embed_texts(*self._prompts(name))
        photo_text = texts[:2].mean(0)
        target = extra + space().photo_style + PHOTO_CONTENT * space().photo_content(texts[0]) + photo_text
        colourless = False
        if self._phrase:
            target, colourless = target + PHRASE * (texts[2] - photo_text), is_colourless(self._phrase)
        elif self._folder is not None:
            target = target + FOLDER * (self._folder - space().photo_style)
            colourless = float(-(self.clip.embed_texts(*GREY_OR_NOT) @ self._folder).diff()) > GREY_MARGIN
        else:
            target = F.normalize(target, dim=0) - AVOID * self.clip.embed_texts(*NOT_PHOTOS).mean(0)
        return Target(target, colourless)

    def subject_content(self, name: str) -> Tensor:
        """[E], what a subject's name says beyond "a photo of a". It shares its call to CLIP with the target."""
        return space().text_content(self.clip.embed_texts(*self._prompts(spelled_out(name)))[0])

    def kind_content(self, name: str, sketch: Image.Image) -> Tensor:
        """The same, narrowed for a group such as "bird" to the kind that the classifier will paint."""
        text = self.subject_content(name)
        if len(candidates := _classes(name) or ()) < 2:
            return text
        kind = space().closest_class(self.clip.embed_sketch(sketch) - self._source, candidates)
        return F.normalize(text + space().text_content(space().texts[kind.index]), dim=0)

    def contents(self, *texts: str) -> Tensor:
        """The same [B, E] for any texts."""
        return space().text_content(self.clip.embed_texts(*map(PROMPT.format, texts)))

    def photo_content(self, photo: Image.Image) -> Tensor:
        return self.clip.embed_image(photo) - space().photo_style

    def guess(self, sketch: Image.Image, draft_look: Tensor) -> str:
        """CLIP's likeliest names for the sketch, ranked again with what the planner saw in it."""
        words, texts, scores = space().likeliest_words(self.clip.embed_sketch(sketch) - self._source, GUESSES)
        return words[int((scores + BY_DRAFT * fit_to_draft(self._looks, texts, draft_look)).argmax())]

    def _prompts(self, name: str) -> list[str]:
        styled = [f"{self._phrase} of a {name}."] if self._phrase else []
        return [PROMPT.format(name), f"a sharp dslr photograph of a {name}.", *styled]


def spelled_out(name: str) -> str:
    """In words, if it is the number of a class, and as people mean it."""
    return as_meant(imagenet.in_words(name))


def _classes(name: str) -> Sequence[ImageNetClass] | None:
    """Those that a name stands for. None if ImageNet has the word, but means something else by it."""
    # A red fox is a class, but a white cat is a cat, though its text is nearest to the white wolf's.
    for spelling in dict.fromkeys((name, head(name), without_colours(name))):
        if imagenet.is_false_friend(spelling) or is_unlike_its_class(spelling):
            return None
        if candidates := imagenet.usual_meaning(spelling):
            return candidates
    return ()


def _classifier_target(name: str, content: Tensor, text: Tensor) -> tuple[int, float]:
    if (candidates := _classes(name)) is None:
        return 0, 0.0
    if candidates:
        return space().closest_class(content, candidates).index, 1.0
    # "An old castle" may borrow the castle's looks, but a giraffe must not borrow the zebra's.
    nearest, cosine = space().nearest_class(text)
    return nearest.index, min(max((cosine - 0.55) / 0.3, 0.0), 1.0)
