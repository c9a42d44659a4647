"""Choosing among trials by realism and by likeness to the sketch."""

from collections.abc import Sequence

from PIL import Image
from torch import Tensor

from sketch2photo import imagenet
from sketch2photo.clip.scoring import ClipScorer


def best_trial(scorer: ClipScorer, sketch: Image.Image, trials: Sequence[Image.Image], class_index: int) -> int:
    embeddings, features = scorer.encode([sketch, *trials])
    names = tuple(c.name for c in imagenet.classes())
    realism = scorer.class_probabilities(embeddings[1:], names)[:, class_index]
    return int(merit(scorer.feature_distance(features[:1], features[1:]), realism).argmax())


def merit(distance: Tensor, realism: Tensor) -> Tensor:
    """`(1 - s)^2 r`, with each of s and r divided by its sum over the trials."""
    s, r = (values / values.sum().clamp(min=1e-30) for values in (distance, realism))
    return (1 - s) ** 2 * r
