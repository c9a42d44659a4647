"""Planning from a guide: a rough photo of the subject, already in the sketch's shape."""

from dataclasses import replace

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from sketch2photo.images.pixels import resized
from sketch2photo.methods.clip_layers.planning import SubjectPlan
from sketch2photo.models.dinov2 import PATCH, Dinov2
from sketch2photo.models.planner import GRID
from sketch2photo.weights.trained import Trained

TRUST = 0.8  # the share of the plan's tokens that are the guide's own
DARKEST = 0.45  # a backdrop's mean; the looks of faces are often on black, where dark hair and skin would be lost


def guided(
    plan: SubjectPlan, guide: Image.Image, keep: Image.Image | None, dinov2: Dinov2, trained: Trained
) -> SubjectPlan:
    """The plan with the matte, the colours and most of the tokens of an RGBA `guide` that lies over the sketch."""
    rgb, matte = _cut(guide, plan).split(3, 1)
    backdrop = resized(plan.colours[:, 3:], rgb.shape[2:])
    backdrop = backdrop + (DARKEST - backdrop.mean()).clamp(min=0)
    seen = trained.standardised(dinov2(resized(torch.lerp(backdrop, rgb, matte), (GRID * PATCH, GRID * PATCH)))[0])
    share = F.adaptive_avg_pool2d(matte.maximum(plan.matte), GRID).mul(3).clamp(max=1)
    tokens, colours = plan.tokens.lerp(seen, TRUST * share), torch.cat([rgb, backdrop], 1)
    # The guide has placed the features, so the pen's lines would only show through.
    blank = torch.ones_like(plan.drawing)
    plan = replace(plan, tokens=tokens, colours=colours, matte=matte, drawing=blank, chosen=torch.zeros_like(matte))
    return replace(plan, keep=_cut(keep, plan)) if keep else plan


def _cut(image: Image.Image, plan: SubjectPlan) -> Tensor:
    """[1, C, H, W] over the plan's square. What the sketch's edge cuts off goes on, or the edge would be painted."""
    square, side = plan.square, plan.matte.shape[-1]
    zoom = side / (2 * square.half)
    left, top = (zoom * (square.half - centre + 0.5) - 0.5 for centre in (square.x, square.y))
    window = np.array([[zoom, 0, left], [0, zoom, top]])
    cut = cv2.warpAffine(
        np.asarray(image), window, (side, side), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )
    return torch.from_numpy(np.atleast_3d(cut)).permute(2, 0, 1)[None].to(plan.matte.device) / 255
