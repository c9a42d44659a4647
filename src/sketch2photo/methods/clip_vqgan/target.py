"""What CLIP should see."""

import torch.nn.functional as F
from torch import Tensor

from sketch2photo import imagenet
from sketch2photo.clip.embedder import Embedder
from sketch2photo.clip.space import PROMPT, space
from sketch2photo.clip.styles import Styles
from sketch2photo.job import Job


def paper_target(clip: Embedder, styles: Styles, job: Job) -> Tensor:
    """The unit vector [E] along `f(sketch) - style(sketches) + style(target)`, plus the class's text if it has one.

    `f` sees the whole page, as the views do.
    """
    target = F.normalize(clip.embed_page(job.sketch) - styles.sketches + _target_style(clip, styles), dim=0)
    if job.class_name:
        target = F.normalize(target + clip.embed_texts(_class_text(styles, job.class_name))[0], dim=0)
    return target


def check_texts(clip: Embedder, styles: Styles, class_name: str | None) -> None:
    """Refuse now a text that CLIP would cut short."""
    if styles.phrase:
        clip.tokenize(styles.phrase)
    if class_name:
        clip.tokenize(_class_text(styles, class_name))


def _target_style(clip: Embedder, styles: Styles) -> Tensor:
    if styles.phrase:
        return clip.embed_texts(styles.phrase)[0]
    return space().photo_style if styles.folder is None else styles.folder


def _class_text(styles: Styles, class_name: str) -> str:
    """With a style, the bare name: "a photo of" would pull against the style."""
    name = imagenet.in_words(class_name)
    return name if styles.phrase or styles.folder is not None else PROMPT.format(name)
