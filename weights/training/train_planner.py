"""What the planner learns from, and by what loss."""

from functools import partial
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from sketch2photo.models.parts import State
from sketch2photo.models.planner import Plan, Planner, PlannerConfig, lowness
from weights.training.backbone import DEVICE, GRID
from weights.training.dataset import Pairs, colour_layers, region_means, standardised, thumbnails
from weights.training.fit import fit, zero

BATCH, RATE = 20, 2e-3
BACKDROP_WEIGHT = 0.2
WINDOWS = ((16, 16), (16, 16), (16, 16), (12, 16), (16, 12), (14, 14))  # of tokens, so that other shapes are learned
INPUTS = ("drawing", "drawing_tokens", "text", "subject", "backdrop")
PLACES = torch.linspace(-1, 1, 2 * GRID)
LOW = lowness(2 * GRID).expand(-1, 2 * GRID)


def train_planner(
    pairs: Pairs, texts: dict[str, Tensor], config: PlannerConfig, steps: int, checkpoint: Path
) -> Planner:
    torch.manual_seed(0)
    planner = Planner(config)
    zero(*(layer for block in planner.blocks for layer in (block.out, block.down)))
    zero(planner.tokens_out, planner.colours_out)
    planner.basis.copy_(_basis(pairs, config.components))
    # Photos come up more often with a good mask, with people's sketches, and with gaps, which few masks have.
    odds = (pairs.quality.clip(0.2) ** 1.5) * (1 + 0.5 * pairs.by_people.clip(max=3)) * (1 + 4 * (pairs.gaps > 0.006))
    fit(planner, partial(_losses, planner, pairs, odds / odds.sum(), texts), steps, RATE, checkpoint)
    return planner.cpu()


@torch.no_grad()
def plan_of(planner: Planner, pairs: Pairs, texts: dict[str, Tensor], index: int, rng: np.random.Generator) -> Plan:
    """What the planner makes of one photo's drawing, given that photo's own looks."""
    example = _example(planner, pairs, index, texts, rng, withhold=False)
    return planner(*(example[key][None].to(planner.basis.device) for key in INPUTS))


def _basis(pairs: Pairs, components: int) -> Tensor:
    """The directions in which the mean tokens of subjects, and less so of backdrops, vary most."""
    means = []
    for index in np.random.default_rng(0).permutation(np.flatnonzero(pairs.quality))[:4000]:
        mask = (pair := pairs[index])["mask"] / 255
        subject, backdrop = region_means(standardised(pair["tokens"]), torch.stack([mask, 1 - mask]))
        means += [subject, 0.5 * backdrop]
    rows = torch.stack(means)
    return torch.linalg.eigh(rows.T @ rows).eigenvectors[:, -components:].T.flip(0)


def _losses(
    planner: Planner, pairs: Pairs, odds: np.ndarray, texts: dict[str, Tensor], rng: np.random.Generator
) -> dict[str, Tensor]:
    window = WINDOWS[rng.integers(len(WINDOWS))]
    with torch.autocast(DEVICE.type, enabled=False):
        examples = [_example(planner, pairs, index, texts, rng) for index in rng.choice(len(odds), BATCH, p=odds)]
    examples = [_cropped(example, window, rng) for example in examples]
    batch = {
        key: torch.stack([e[key].movedim(0, -1) for e in examples]).movedim(-1, 1).to(DEVICE) for key in examples[0]
    }
    plan = planner(*(batch[key] for key in INPUTS))

    target, loose, clean = batch["tokens"], batch["by_person"].flatten(), batch["clean"]
    if loose.any():
        target[loose] = _rearranged(target[loose], plan.tokens[loose].detach())
    share = torch.where(clean, F.avg_pool2d(batch["matte"], 8), 0.5)
    weight = BACKDROP_WEIGHT + share
    error = (plan.tokens - target).square().mean(1, keepdim=True)

    # A person's sketch fits the photo's mask only roughly, and must not teach the matte to leave the strokes.
    fine = F.binary_cross_entropy_with_logits(plan.matte, batch["matte"], reduction="none")
    rough = (F.avg_pool2d(plan.matte.sigmoid() - batch["matte"], 16).abs() - 0.25).relu().square()
    fine, rough = (term.mean((1, 2, 3), keepdim=True) for term in (fine, rough))
    return {
        "tokens": (weight * error).mean() / weight.mean(),
        "matte": 0.6 * (clean * torch.where(batch["by_person"], 3 * rough, fine)).mean(),
        "colours": 3 * F.mse_loss(plan.colours, batch["colours"]),
    }


def _example(
    planner: Planner,
    pairs: Pairs,
    index: int,
    texts: dict[str, Tensor],
    rng: np.random.Generator,
    *,
    withhold: bool = True,
) -> State:
    """Maps [C, H, W] over the photo. To `withhold` the name or the looks at times teaches doing without them."""
    pair, label, clean = pairs[index], pairs.labels[index], bool(pairs.quality[index])
    which = rng.integers(1, len(pair["drawings"])) if pairs.by_people[index] and rng.random() < 0.65 else 0
    tokens, (photo, mask) = standardised(pair["tokens"]), thumbnails(pair)
    mask = mask if clean else torch.full_like(mask, 0.5)

    # Sometimes the subject has two looks, as a scene or a part with a name of its own will; the backdrop always has.
    angle = rng.uniform(0, 2 * np.pi)
    side = (np.cos(angle) * PLACES + np.sin(angle) * PLACES[:, None] > rng.uniform(-0.3, 0.3)).float()
    regions = torch.cat([mask, mask * side, mask * (1 - side), (1 - mask) * (1 - LOW), (1 - mask) * LOW])
    whole, first, second, above, below = region_looks(planner, tokens, photo, regions)[..., None, None]
    subject = torch.lerp(second, first, F.avg_pool2d(side[None], 2)) if rng.random() < 0.15 else whole
    backdrop = torch.lerp(above, below, F.avg_pool2d(LOW[None], 2))

    # In use, the look comes from another photo, in another pose.
    if pairs.clean.get(label) and rng.random() < 0.5:
        other = pairs[rng.choice(pairs.clean[label])]
        token = region_means(standardised(other["tokens"]), other["mask"][None] / 255)
        borrowed = (token @ planner.basis.cpu().T).view(-1, 1, 1)
        subject = torch.cat([torch.lerp(subject[:-4], borrowed, rng.uniform(0, 0.7)), subject[-4:]])
    subject = subject + F.pad(torch.randn(len(subject) - 1), (0, 1)).view(-1, 1, 1) * rng.uniform(0, 0.3)

    text = F.normalize(texts[label] + 0.02 * torch.randn_like(texts[label]), dim=0).view(-1, 1, 1)
    known = rng.random() if withhold else 1
    return {
        "drawing": pair["drawings"][which].movedim(-1, 0) / 255,
        "drawing_tokens": standardised(pair["drawing_tokens"][which]),
        "text": text * (known > 0.12 and rng.random() > 0.15),
        "subject": (subject * (known > 0.22)).expand(-1, GRID, GRID),
        "backdrop": backdrop * (rng.random() > 0.1 or not withhold),
        "tokens": tokens,
        "matte": F.avg_pool2d(pair["mask" if which else "drawn_mask"][None] / 255, 2),
        "colours": colour_layers(photo, mask, 0.8),
        "by_person": torch.tensor([[[which > 0]]]),
        "clean": torch.tensor([[[clean]]]),
    }


def region_looks(planner: Planner, tokens: Tensor, photo: Tensor, regions: Tensor) -> Tensor:
    return planner.look(*(region_means(maps, regions).to(planner.basis) for maps in (tokens, photo))).cpu()


def _cropped(example: State, window: tuple[int, int], rng: np.random.Generator) -> State:
    (rows, columns), (top, left) = window, (rng.integers(GRID - side + 1) for side in window)

    def crop(maps: Tensor) -> Tensor:
        cell = maps.shape[-1] // GRID
        return maps[:, cell * top : cell * (top + rows), cell * left : cell * (left + columns)] if cell else maps

    return {key: crop(maps) for key, maps in example.items()}


def _rearranged(target: Tensor, planned: Tensor) -> Tensor:
    """A photo's tokens, moved one to one (Sinkhorn) to the nearby places where a person drew those parts."""
    places = torch.cartesian_prod(*map(torch.arange, target.shape[2:])).to(target)
    with torch.autocast(DEVICE.type, enabled=False):
        cosines = F.normalize(planned.flatten(2), dim=1).mT @ F.normalize(target.flatten(2), dim=1)
        match = ((cosines - 0.02 * torch.cdist(places, places) ** 2) / 0.025).clamp(min=-30).exp()
        for _ in range(6):
            match = F.normalize(F.normalize(match, 1, dim=1), 1, dim=2)
        return (target.flatten(2) @ match.mT).view(target.shape)
