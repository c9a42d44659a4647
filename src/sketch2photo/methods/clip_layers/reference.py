"""Giving the subject a photo's colours and materials, part for part. Only the photo's own subject is matched."""

from dataclasses import dataclass, replace

import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from sketch2photo.images.pixels import grown, resized, to_tensor
from sketch2photo.images.sizes import fit
from sketch2photo.methods.clip_layers.compositing import continued
from sketch2photo.methods.clip_layers.planning import SubjectPlan
from sketch2photo.models.dinov2 import PATCH, Dinov2
from sketch2photo.models.planner import GRID
from sketch2photo.weights.trained import Trained

FIRST_GRID, CLOSE_GRID = 14, 22  # tokens along the whole photo, and along its subject
FINE = 2 * GRID  # places a side that are matched
TEMPERATURE, BY_PLACE = 0.02, 0.08
BALANCE = 0.35  # of each round's correction; in full, every part would have to be as large as in the photo
TRUST = 0.8  # the share of the plan's tokens that become the photo's


@dataclass(frozen=True)
class Reference:
    """The N patches of a photo's subject."""

    tokens: Tensor  # [N, 1152], standardised
    colours: Tensor  # [N, 3]
    places: Tensor  # [N, 2], about their centre and at unit spread


def with_reference(plan: SubjectPlan, photo: Image.Image, dinov2: Dinov2, trained: Trained) -> SubjectPlan:
    share = F.adaptive_avg_pool2d(plan.matte, FINE)
    inside = _rows(share)[:, 0] >= 0.3 * share.max()
    planned = _rows(resized(plan.tokens, (FINE, FINE)))[inside]
    reference = _read(photo, planned.mean(0), dinov2, trained)
    match = _matching(planned, _places(inside.view(FINE, FINE)), reference)

    def spread(rows: Tensor) -> Tensor:
        """Maps [1, C, FINE, FINE], continued past the subject's edge."""
        maps = rows.new_zeros(FINE**2, rows.shape[1]).index_put((inside,), rows).T.view(1, -1, FINE, FINE)
        return continued(maps, inside.view(1, 1, FINE, FINE).float(), 1)

    tokens = plan.tokens.lerp(F.avg_pool2d(spread(match @ reference.tokens), 2), TRUST * F.avg_pool2d(share, 2).sqrt())
    colours = torch.cat([spread(match @ reference.colours), resized(plan.colours[:, 3:], (FINE, FINE))], 1)
    return replace(plan, tokens=tokens, colours=colours)


def _read(photo: Image.Image, planned: Tensor, dinov2: Dinov2, trained: Trained) -> Reference:
    """One look finds the subject, and a closer one takes its patches."""

    def seen(image: Image.Image, grid: int) -> tuple[Tensor, Tensor]:
        pixels = to_tensor(image, fit(image.size, grid * PATCH, PATCH))[None].to(planned.device)
        return trained.standardised(dinov2(pixels)[0]), F.avg_pool2d(pixels, PATCH)

    tokens, _ = seen(photo, FIRST_GRID)
    rim = torch.ones(tokens.shape[2:], dtype=torch.bool, device=tokens.device)
    rim[1:-1, 1:-1] = False
    centres = torch.stack([_rows(tokens)[rim.flatten()].mean(0), planned])
    for _ in range(3):  # k-means, from the rim for the backdrop and from the plan for the subject
        inside = _is_subject(tokens, centres)
        centres = 0.2 * centres + F.normalize(torch.stack([~inside, inside]).flatten(1).float(), 1) @ _rows(tokens)
    places, cell = inside.nonzero().flip(1).cpu(), torch.tensor(photo.size) / torch.tensor(inside.shape[::-1])
    low, high = (
        ((places.amin(0) - 0.5) * cell).clamp(min=0),
        ((places.amax(0) + 1.5) * cell).minimum(torch.tensor(photo.size)),
    )
    tokens, colours = seen(photo.crop((*low.tolist(), *high.tolist())), CLOSE_GRID)
    inside = _is_subject(tokens, centres)
    # A patch on the outline is half backdrop, so it lends its token but takes the colour from further in.
    core = -grown(-inside[None, None].float(), 1) + 0.02 * inside
    colours = continued(colours, core, 1)
    return Reference(_rows(tokens)[inside.flatten()], _rows(colours)[inside.flatten()], _places(inside))


def _is_subject(tokens: Tensor, centres: Tensor) -> Tensor:
    """[h, w]: where tokens are nearer to the second of two centres. There are always some."""
    margin = (F.normalize(_rows(tokens), dim=1) @ F.normalize(centres, dim=1).T).diff()[:, 0]
    return (margin >= margin.quantile(0.9).clamp(max=0)).view(tokens.shape[2:])


def _matching(planned: Tensor, places: Tensor, reference: Reference) -> Tensor:
    """[M, N]: the patches that each planned place takes. None is used much more than its share (Sinkhorn)."""
    ours, theirs = (F.normalize(rows - 0.7 * rows.mean(0), dim=1) for rows in (planned, reference.tokens))
    facings = (reference.places * places.new_tensor([1, way]) for way in (1, -1))
    options = (ours @ theirs.T - BY_PLACE * torch.cdist(places, facing) for facing in facings)
    match = (max(options, key=lambda scores: float(scores.amax(1).mean())) / TEMPERATURE).softmax(1) + 1e-12
    for _ in range(8):
        match = F.normalize(match / (match.sum(0) * match.shape[1] / len(match)) ** BALANCE, 1, dim=1)
    return match


def _rows(maps: Tensor) -> Tensor:
    return maps[0].flatten(1).T


def _places(mask: Tensor) -> Tensor:
    places = mask.nonzero().float()
    return (places - places.mean(0)) / (places.std(0, correction=0) + 1e-3)
