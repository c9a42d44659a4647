"""Training the painter on its own attempts: a pool of half-painted photos, of which each step advances a few."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from sketch2photo.methods.clip_layers.plan_critic import plan_gradient
from sketch2photo.models.painter import STRIDE, Block, Painter, PainterConfig, remember
from sketch2photo.models.parts import State
from sketch2photo.models.planner import Plan
from weights.training.attempts import WINDOW, from_flat, from_underpainting
from weights.training.backbone import DEVICE, dinov2_network
from weights.training.dataset import Pairs, photo_of
from weights.training.fit import fit, zero

BATCH, POOL, RATE = 4, 16, 1e-3
FIRST_PICTURES = 0.3  # their share of the attempts; each takes one step, and the others up to `MOST_STEPS`
MOST_STEPS = 4
TEXTURE_WEIGHT, CRITIC_WEIGHT = 0.025, 0.4


@dataclass(frozen=True)
class Attempt:
    maps: State  # the photo, the painter's conditions, and its picture and gradients so far
    steps: range  # still to take


def train_painter(
    pairs: Pairs,
    plan_of: Callable[[int, np.random.Generator], Plan],
    calibration: State,
    config: PainterConfig,
    steps: int,
    checkpoint: Path,
) -> Painter:
    torch.manual_seed(0)
    painter = Painter(config)
    zero(*(layer for block in painter.modules() if isinstance(block, Block) for layer in (block.second, block.gain)))
    zero(painter.gain, painter.pixels_out)
    sides = np.array([photo_of(pairs[index]).width for index in range(len(pairs.paths))])
    odds = (0.2 + pairs.quality) * sides.clip(max=420) ** 4.0  # large photos are few, and only they show fine detail
    mean, std = (calibration[name].view(-1, 1, 1).to(DEVICE) for name in ("token_mean", "token_std"))
    pool = [Attempt({"gradients": torch.randn(1, 6, WINDOW, WINDOW)}, range(0))] * POOL

    def renewed(done: Attempt, rng: np.random.Generator) -> Attempt:
        index = rng.choice(len(odds), p=odds / odds.sum())
        if rng.random() < FIRST_PICTURES:
            maps, steps = from_flat(pairs[index], plan_of(index, rng), rng), range(1)
        else:
            maps = from_underpainting(pairs[index], plan_of(index, rng), done.maps["gradients"][:, 3:].cpu(), rng)
            steps = range(1, 2 + rng.integers(1, MOST_STEPS))
        maps |= {"picture": maps["base"], "gradients": torch.zeros(1, 6, WINDOW, WINDOW)}
        return Attempt({key: tensor.to(DEVICE) for key, tensor in maps.items()}, steps)

    @torch.autocast(DEVICE.type, enabled=False)
    def advanced(slots: np.ndarray, batch: State, picture: Tensor, rng: np.random.Generator) -> Tensor:
        """Store the new pictures with the critic's verdict, which is both a loss now and the input to come."""
        grid, jitter = (int(rng.integers(9, 13)),) * 2, torch.rand(BATCH, 3, device=DEVICE)
        gradient = plan_gradient(dinov2_network(), picture, batch["tokens"] * std + mean, grid, jitter)
        news = {"picture": picture.detach().clamp(-0.1, 1.1), "gradients": remember(batch["gradients"], gradient)}
        for row, slot in enumerate(slots):
            pool[slot] = Attempt(pool[slot].maps | {key: t[row, None] for key, t in news.items()}, pool[slot].steps[1:])
        return news["gradients"][:, :3]

    def losses(rng: np.random.Generator) -> dict[str, Tensor]:
        slots = rng.choice(POOL, BATCH, replace=False)
        with torch.autocast(DEVICE.type, enabled=False):
            for slot in slots:
                pool[slot] = pool[slot] if pool[slot].steps else renewed(pool[slot], rng)
        batch = {key: torch.cat([pool[slot].maps[key] for slot in slots]) for key in pool[slots[0]].maps}
        step = torch.tensor([float(pool[slot].steps[0]) for slot in slots], device=DEVICE)
        condition = painter.condition(*(batch[key] for key in ("base", "matte", "drawing", "tokens", "cell")))
        picture = painter(batch["picture"], batch["gradients"], step, condition)
        return _losses(picture, batch["photo"], advanced(slots, batch, picture, rng), step > 0)

    fit(painter, losses, steps, RATE, checkpoint)
    return painter.cpu()


@torch.autocast(DEVICE.type, enabled=False)
def _losses(picture: Tensor, photo: Tensor, gradient: Tensor, finishing: Tensor) -> dict[str, Tensor]:
    error = picture - photo
    detail = error - F.interpolate(F.avg_pool2d(error, 8), scale_factor=8, mode="bilinear")
    chroma = detail - detail.mean(1, keepdim=True)
    lattice = F.avg_pool2d(F.pixel_unshuffle(detail, STRIDE), 8)  # what repeats with the network's stride
    # Pixels alone would teach blur, as nothing says where each hair lies. The local spectrum asks only for hair.
    # A first picture is spared it: with no gradient to take hairs from, it would invent a pattern.
    texture = (_spectrum(picture) - _spectrum(photo)).abs().mean((1, 2, 3))
    pull = (gradient * (picture.detach() - picture)).mean((1, 2, 3))  # zero, with the critic's slope
    return {
        "pixels": 0.5 * error.abs().mean() + 0.7 * detail.abs().mean(),
        "artefacts": 0.7 * chroma.abs().mean() + 1.5 * lattice.abs().mean(),
        "texture": TEXTURE_WEIGHT * (texture * finishing).mean(),
        "critic": CRITIC_WEIGHT * (pull * finishing).mean(),
    }


def _spectrum(pictures: Tensor) -> Tensor:
    """The logarithm of the amplitude at each frequency, around each place [B, places, 16, 9]."""
    window = torch.hann_window(18, False, device=pictures.device)[1:-1]
    tiles = pictures.mean(1).unfold(1, 16, 8).unfold(2, 16, 8)
    tiles = (tiles - tiles.mean((3, 4), keepdim=True)) * window * window[:, None]
    power = torch.view_as_real(torch.fft.rfft2(tiles, norm="ortho")).square().sum(-1)
    power = F.avg_pool2d(power.flatten(3).movedim(-1, 1), 2).movedim(1, -1).unflatten(-1, (16, 9))
    return 0.5 * (power + 1e-5).log().flatten(1, 2)
