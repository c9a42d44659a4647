"""What the colourist learns from: the tokens and colours inside the trusted masks."""

from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from sketch2photo.models.colourist import Colourist
from sketch2photo.models.parts import State
from weights.training.backbone import DEVICE
from weights.training.dataset import Pairs, thumbnails
from weights.training.fit import fit
from weights.training.pairs import LEVELS

BATCH, RATE, A_PHOTO = 512, 2e-3, 64
NOISE = 0.6  # a planned token is vaguer than a real one
HUE_WEIGHT = 6  # against brightness, which the critics can mend


def train_colourist(pairs: Pairs, steps: int, checkpoint: Path) -> Colourist:
    torch.manual_seed(0)
    colourist = Colourist()
    subjects = (_subject(pairs[index]) for index in np.flatnonzero(pairs.quality))
    tokens, means, colours = map(torch.cat, zip(*subjects, strict=True))

    def losses(rng: np.random.Generator) -> dict[str, Tensor]:
        rows = torch.from_numpy(rng.integers(len(tokens), size=BATCH))
        vague = tokens[rows] / LEVELS * (0.5 + 0.6 * torch.rand(BATCH, 1)) + NOISE * torch.randn(tokens[rows].shape)
        error = colourist(vague.to(DEVICE), means[rows].to(DEVICE)) - colours[rows].to(DEVICE)
        return {"colour": error.square().mean(), "hue": HUE_WEIGHT * error.var(1, correction=0).mean()}

    fit(colourist, losses, steps, RATE, checkpoint)
    return colourist.cpu()


def _subject(pair: State) -> tuple[Tensor, Tensor, Tensor]:
    """For some of its tokens: each less their mean, as bytes; the mean RGB; and each one's RGB."""
    photo, mask = thumbnails(pair)
    share, weights = F.avg_pool2d(mask, 2).flatten(), mask**3 + 1e-6
    inside = share > 0.6 * share.max()
    colours = (F.avg_pool2d(photo * weights, 2) / F.avg_pool2d(weights, 2)).flatten(1).T[inside]
    tokens, some = pair["tokens"].flatten(0, 1)[inside].float(), torch.randperm(len(colours))[:A_PHOTO]
    deviations = (tokens - tokens.mean(0))[some].round().clamp(-127, 127).to(torch.int8)
    return deviations, colours.mean(0).expand(len(some), 3), colours[some]
