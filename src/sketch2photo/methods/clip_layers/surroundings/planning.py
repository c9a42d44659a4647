"""The plan that the critics and the painter follow, to turn rough scenery into a photo of it."""

import torch
import torch.nn.functional as F

from sketch2photo.images.pixels import resized
from sketch2photo.images.sizes import fit
from sketch2photo.methods.clip_layers.layout import Layout
from sketch2photo.methods.clip_layers.surroundings.scenery import Scenery
from sketch2photo.models.dinov2 import PATCH, Dinov2
from sketch2photo.weights.trained import Trained

TOKENS = 20  # along the longer side
SHARE = 0.75  # of the longer side that a critic's widest view spans
TYPICAL, OWN = 1.15, 0.5  # the weights of a surface's mean token, and of how the rough picture varies about its own


def lay_out_scenery(scenery: Scenery, dinov2: Dinov2, trained: Trained) -> Layout:
    land, cover = (maps.to(trained.token_mean.device) for maps in (scenery.daylit, scenery.cover))
    size = land.shape[3], land.shape[2]
    tokens = seen = trained.standardised(dinov2(resized(land, fit(size, TOKENS * PATCH, PATCH)[::-1]))[0])
    for region, token in scenery.surfaces:
        share = resized(region, seen.shape[2:]).to(seen.device)
        variation = seen - (seen * share).sum((2, 3), keepdim=True) / (share.sum() + 1e-6)
        tokens = tokens.lerp(TYPICAL * token.to(seen.device).view(1, -1, 1, 1) + OWN * variation, share)
    # The views are stretched a little, so that they reach the ends of a long picture.
    window = F.pad((max(size) / land.new_tensor(size)).sqrt().diag(), (0, 1))
    blank = torch.ones_like(land)
    return Layout(size, window, SHARE, tokens, land.repeat(1, 2, 1, 1), cover, blank, torch.zeros_like(cover))
