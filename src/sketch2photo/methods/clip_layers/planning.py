"""From a sketch to the plan of its subject's photo, over the subject's own square."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from sketch2photo.images.pixels import blurred, resized, saturated
from sketch2photo.methods.clip_layers.compositing import continued
from sketch2photo.methods.clip_layers.drawing import chosen_colours, darkened
from sketch2photo.methods.clip_layers.looks import Look
from sketch2photo.methods.clip_layers.matte import snapped
from sketch2photo.models.dinov2 import PATCH, Dinov2
from sketch2photo.models.planner import CELL, GRID, TEXT_WIDTH, Plan, lowness, recoloured
from sketch2photo.options import Options
from sketch2photo.sketch.framing import Square
from sketch2photo.weights.trained import Trained

DETAIL = 2  # the drawing and the matte are kept this many times finer than the planner sees them
GUIDANCE = (0.9, 0.5, 0.2)  # how much the name and the look are exaggerated, at fidelity 0, 0.5 and 1
SHARPEN = 0.15  # a prediction is an average, in which the parts differ less than in any photo
TRUSTED, DOUBT_RANGE = (0.98, 0.67, 0.0), 0.1  # the overlap of the strokes' shape and the planner's, by fidelity
ROUNDING = 14  # pixels of the drawing
WHITE = 0.85
PART_LIGHT, PART_HUE = 0.7, 1.2  # how much of the colourist's change is taken
SATURATION = (0.82, 0.7)  # of the subject and the backdrop: spread evenly, a photo's mean colour looks too loud


@dataclass(frozen=True)
class Draft:
    """What the planner makes of a drawing before it is told anything. Maps are [1, C, H, W], over `square`."""

    square: Square
    drawing: Tensor  # on the CPU
    inputs: tuple[Tensor, Tensor]  # the drawing and its tokens, as the planner takes them
    plan: Plan
    look: Tensor  # [C] on the CPU, the subject's


@dataclass(frozen=True)
class SubjectPlan:
    """Maps [1, C, H, W] over `square`, each at its own resolution."""

    square: Square
    tokens: Tensor  # standardised
    colours: Tensor  # the subject's RGB and the backdrop's
    matte: Tensor
    drawing: Tensor
    chosen: Tensor  # where the drawing's colour is meant
    keep: Tensor | None = None  # how much of the subject's colours are a guide's pixels, which outlast the critics


def make_draft(sketch: Image.Image, dinov2: Dinov2, trained: Trained) -> Draft:
    planner, square = trained.planner, Square.around_subject(sketch)
    drawing = torch.from_numpy(darkened(square.cut(sketch, GRID * CELL * DETAIL)))[None]
    small = F.avg_pool2d(drawing, DETAIL).to(trained.token_mean.device)
    inputs = small, trained.standardised(dinov2(resized(small, (GRID * PATCH, GRID * PATCH)))[0])
    no_name, any_look = (small.new_zeros(1, width, 1, 1) for width in (TEXT_WIDTH, planner.config.look_width))
    plan = planner(*inputs, no_name, any_look, any_look)
    look = planner.look(_mean(plan.tokens, _share(plan)).flatten(), small.new_zeros(3))
    return Draft(square, drawing, inputs, plan, look.cpu())


def plan_subject(draft: Draft, text: Tensor, look: Look, options: Options, trained: Trained) -> SubjectPlan:
    device = trained.token_mean.device
    chosen = torch.from_numpy(chosen_colours(draft.drawing[0].numpy()))[None, None]
    subject, above, below = look
    # The drawing outranks the words and the seed once half of it is coloured.
    coloured = (2 * chosen.mean() / (_share(draft.plan).mean().cpu() + 1e-6)).clamp(max=1)
    subject = subject.lerp(recoloured(subject, _mean(draft.drawing, chosen).flatten()), coloured)

    text, subject, above, below = (vector.view(1, -1, 1, 1) for vector in (text, subject, above, below))
    conditions = (text, subject, torch.lerp(above, below, lowness(GRID)))
    plan = trained.planner(*draft.inputs, *(condition.to(device) for condition in conditions))
    matte = _matte(draft, plan, options)
    share = F.adaptive_avg_pool2d(matte, GRID).to(device)
    tokens = plan.tokens + options.by_fidelity(*GUIDANCE) * share * (plan.tokens - draft.plan.tokens)
    tokens = tokens + SHARPEN * share * (tokens - _mean(tokens, share))
    flat, backdrop = plan.colours.clamp(0, 1).chunk(2, 1)
    layers = zip((_by_part(flat, tokens, share, trained), backdrop), SATURATION, strict=True)
    colours = torch.cat([saturated(rgb, saturation) for rgb, saturation in layers], 1)
    if coloured == 1:  # then what was left white is meant to be white
        chosen = chosen.maximum(matte * (draft.drawing.amin(1, keepdim=True) > WHITE))
    matte, drawing, chosen = (maps.to(device) for maps in (matte, draft.drawing, chosen))
    if coloured > 0:  # so that the first picture shows them too
        colours = resized(colours, drawing.shape[2:])
        colours = colours.slice_scatter(colours[:, :3].lerp(drawing, chosen), 1, 0, 3)
    return SubjectPlan(draft.square, tokens, colours, matte, drawing, chosen)


def _by_part(flat: Tensor, tokens: Tensor, share: Tensor, trained: Trained) -> Tensor:
    """The subject's RGB, with the colourist's hue for each part."""
    mean = _mean(resized(flat, share.shape[2:]), share)
    parts = trained.colourist((tokens - _mean(tokens, share)).movedim(1, -1), mean.movedim(1, -1)).movedim(-1, 1)
    # A token on the outline has seen the backdrop, and would bring its colour in.
    parts = continued(parts, (share / (share.max() + 1e-6)) ** 4, 0.7)
    change = resized(parts - _mean(parts, share) + mean, flat.shape[2:]) - flat
    return (flat + PART_LIGHT * saturated(change, PART_HUE / PART_LIGHT)).clamp(0, 1)


def _matte(draft: Draft, plan: Plan, options: Options) -> Tensor:
    """The strokes' own shape. The less the planner recognises of it, as in a scribble, the more it is rounded off."""
    told, untold = (
        resized(logits, draft.drawing.shape[2:]).sigmoid().cpu() for logits in (plan.matte, draft.plan.matte)
    )
    # A look from another photo can spread the subject past its strokes, so the draft must agree.
    planned = told.minimum(untold)
    drawn = torch.from_numpy(snapped(planned[0, 0].numpy(), draft.drawing[0].numpy()))[None, None]
    agreement = drawn.minimum(planned).sum() / (drawn.maximum(planned).sum() + 1e-6)
    doubt = ((options.by_fidelity(*TRUSTED) - agreement) / DOUBT_RANGE).clamp(0, 1)
    rounded = (4 * blurred(drawn.maximum(planned), ROUNDING) - 1.1).clamp(0, 1)
    return torch.lerp(drawn, rounded.maximum(drawn * planned), doubt)


def _share(plan: Plan) -> Tensor:
    """How much of each token is the subject's."""
    return F.adaptive_avg_pool2d(plan.matte.sigmoid(), GRID)


def _mean(maps: Tensor, weights: Tensor) -> Tensor:
    weights = weights**2 + 1e-9
    return (maps * weights).sum((2, 3), keepdim=True) / weights.sum()
