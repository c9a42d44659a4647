"""The paper's augmentations, which keep the loop from finding adversarial noise."""

import torch
import torch.nn.functional as F
from torch import Tensor

from sketch2photo.images.sizes import fit
from sketch2photo.models.clip import RESOLUTION, to_patches
from sketch2photo.runtime.rng import BatchRng

VIEWS = 32
SHIFT, CUTOUT = 1 / 8, 1 / 2  # of a side, as in DiffAugment (Zhao et al. 2020)


def paper_views(rng: BatchRng, image: Tensor, progress: float) -> tuple[Tensor]:
    """The whole picture [1, 3, H, W] under random colour, translation and cutout, as CLIP's patches."""
    brightness, saturation, contrast, *places = rng.uniform(7, VIEWS)[0]
    size = fit((image.shape[-2], image.shape[-1]), RESOLUTION)
    fitted = F.interpolate(image, size, mode="bilinear", antialias=True)[0]
    grey = fitted.mean(0, keepdim=True)
    parts = torch.stack([fitted - grey, (grey - grey.mean()).expand(3, -1, -1), torch.ones_like(fitted)])
    contrast = contrast + 0.5
    # The three colour changes are linear, so each view is a mix of the same three images. Zero is mid-grey here.
    mixes = torch.stack([2 * saturation * contrast, contrast, grey.mean() - 0.5 + (brightness - 0.5) / 2], 1)
    views = (mixes @ parts.flatten(1)).view(VIEWS, *fitted.shape)

    # Moving along an axis is a matrix of zeros and ones, which also pads a picture that is not square.
    pixel = torch.arange(RESOLUTION, device=image.device)
    moves, holes = [], []
    for side, shift, hole in zip(fitted.shape[1:], places[:2], places[2:], strict=True):
        source = pixel - (RESOLUTION - side) // 2 + ((2 * shift[:, None] - 1) * SHIFT * side).round()
        moves.append((source[:, None, :, None] == pixel[:side]).float())
        holes.append((pixel - hole[:, None] * RESOLUTION).abs() < CUTOUT * RESOLUTION / 2)
    kept = ~(holes[0][:, None, :, None] & holes[1][:, None, None, :])
    return (to_patches(moves[0] @ views @ moves[1].mT * kept + 0.5),)
