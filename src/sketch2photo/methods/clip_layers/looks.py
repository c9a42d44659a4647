"""What sets one seed's photo apart from the next one's: the looks that its subject and its backdrop are given."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from sketch2photo.methods.clip_layers.words import Colour
from sketch2photo.models.looks import Looks
from sketch2photo.models.planner import LOOK_TOKEN, colour_of, recoloured

BY_SHAPE = 0.6  # how much a photo's likeness to the drawing counts, beside its fit to the name
BY_COLOUR = 0.6  # and how much its distance from a named colour counts against it
SUBJECT_SPREAD, BACKDROP_SPREAD = 0.06, 0.12  # how much worse than the best photo one may rank, and still be drawn
CANDIDATES = 24
OWN_TOKEN, OWN_COLOUR = 0.25, 0.6  # the drawn photo's share of the subject's look; the rest is typical of the class
SUBJECT_STRIDE, BACKDROP_STRIDE = 0.618034, 0.414214  # irrational, so that neighbouring seeds draw far apart


class Look(NamedTuple):
    subject: Tensor  # [C]
    above: Tensor
    below: Tensor


def choose_look(looks: Looks, text: Tensor, colour: Colour | None, draft: Tensor, seed: int) -> Look:
    """A look for the subject whose name has the content `text` [E], and which the draft gave the look `draft`."""
    scores = _relevance(looks, text[None])[0] + BY_SHAPE * _likeness(looks.subjects, draft)
    # Tokens hold some colour, so a brown bag's look would tint a black one.
    misfit = (colour_of(looks.subjects) - torch.tensor(colour)).norm(dim=1) if colour else 0
    odds = ((scores - BY_COLOUR * misfit) / SUBJECT_SPREAD).softmax(0)
    typical, own = odds @ looks.subjects, looks.subjects[drawn(odds, seed, SUBJECT_STRIDE)]
    subject = recoloured(typical.lerp(own, OWN_TOKEN), colour_of(typical.lerp(own, OWN_COLOUR)))
    subject = recoloured(subject, torch.tensor(colour)) if colour else subject
    backdrop = drawn((scores / BACKDROP_SPREAD).softmax(0), seed, BACKDROP_STRIDE)
    return Look(subject, looks.above[backdrop], looks.below[backdrop])


def fit_to_draft(looks: Looks, texts: Tensor, draft: Tensor) -> Tensor:
    """For names with the contents `texts` [K, E], how like the look `draft` their photos typically are [K]."""
    return _likeness((_relevance(looks, texts) / SUBJECT_SPREAD).softmax(1) @ looks.subjects, draft)


def _relevance(looks: Looks, texts: Tensor) -> Tensor:
    """[K, N]: how well each photo's label and picture fit each text."""
    return (texts @ looks.names.T)[:, looks.labels] + texts @ looks.contents.T


def _likeness(subjects: Tensor, draft: Tensor) -> Tensor:
    return F.cosine_similarity(subjects[:, LOOK_TOKEN], draft[LOOK_TOKEN], dim=1)


def drawn(odds: Tensor, seed: int, stride: float) -> int:
    likeliest = odds.topk(min(CANDIDATES, len(odds)))
    shares = likeliest.values.cumsum(0) / likeliest.values.sum()
    turn = seed % 2**32 * stride % 1  # a float would lose the last digits of a larger seed
    return int(likeliest.indices[(shares[:-1] < turn).sum()])
