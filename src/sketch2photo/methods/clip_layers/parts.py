"""Giving named parts their own colours: a white sole, a gold clasp."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from PIL import Image

from sketch2photo.images.pixels import blurred, resized, to_tensor
from sketch2photo.methods.clip_layers.drawing import Mask
from sketch2photo.methods.clip_layers.planning import SubjectPlan
from sketch2photo.methods.clip_layers.words import Colour


def with_coloured_parts(plan: SubjectPlan, parts: Sequence[tuple[Mask, Colour]]) -> SubjectPlan:
    """As if each region of the sketch had been coloured in, under its lines."""
    side = plan.matte.shape[-1]
    drawing, chosen, colours = plan.drawing, plan.chosen, resized(plan.colours, (side, side))
    for region, colour in parts:
        outside = to_tensor(plan.square.cut(Image.fromarray(~region).convert("RGB"), side), (side, side))
        share, rgb = blurred(1 - outside[None, :1], 0.8).to(drawing.device), drawing.new_tensor(colour).view(1, 3, 1, 1)
        drawing, chosen = drawing.lerp(rgb * (0.5 + 0.5 * plan.drawing), share), chosen.maximum(share)
        colours = torch.cat([colours[:, :3].lerp(rgb, share), colours[:, 3:]], 1)
    return replace(plan, drawing=drawing, chosen=chosen, colours=colours)
