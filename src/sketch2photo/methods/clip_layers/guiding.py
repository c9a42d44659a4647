"""Planning from a guide: a rough photo of the subject, already in the sketch's shape."""

from dataclasses import replace

import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from sketch2photo.images.pixels import resized, to_tensor
from sketch2photo.methods.clip_layers.planning import SubjectPlan
from sketch2photo.models.dinov2 import PATCH, Dinov2
from sketch2photo.models.planner import GRID
from sketch2photo.weights.trained import Trained

TRUST = 0.8  # the share of the plan's tokens that are the guide's own


def cut_guide(guide: Image.Image, plan: SubjectPlan) -> Tensor:
    """RGBA [1, 4, H, W] over the plan's square, from a guide that lies over the sketch."""
    side = plan.matte.shape[-1]
    layers = plan.square.cut(guide.convert("RGB"), side), plan.square.cut(_clearness(guide), side)
    rgb, clear = (to_tensor(layer.convert("RGB"), (side, side))[None] for layer in layers)
    return torch.cat([rgb, 1 - clear[:, :1]], 1).to(plan.matte.device)


def guided(plan: SubjectPlan, guide: Tensor, dinov2: Dinov2, trained: Trained) -> SubjectPlan:
    """The plan with the matte, the colours and most of the tokens of `guide` [1, 4, H, W]."""
    rgb, matte = guide.split(3, 1)
    backdrop = resized(plan.colours[:, 3:], rgb.shape[2:])
    seen = trained.standardised(dinov2(resized(torch.lerp(backdrop, rgb, matte), (GRID * PATCH, GRID * PATCH)))[0])
    share = F.adaptive_avg_pool2d(matte.maximum(plan.matte), GRID).mul(3).clamp(max=1)
    tokens, colours = plan.tokens.lerp(seen, TRUST * share), torch.cat([rgb, backdrop], 1)
    # The guide has placed the features, so the pen's lines would only show through.
    blank = torch.ones_like(plan.drawing)
    return replace(plan, tokens=tokens, colours=colours, matte=matte, drawing=blank, chosen=torch.zeros_like(matte))


def _clearness(guide: Image.Image) -> Image.Image:
    """White where the guide is clear, as a cut is beyond its edges."""
    return guide.getchannel("A").point(lambda alpha: 255 - alpha)
