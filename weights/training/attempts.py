"""Where the painter's attempts start: a window of a photo, as flat colours or with the faults of an underpainting."""

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor
from torchvision.transforms.functional import gaussian_blur

from sketch2photo.models.painter import STRIDE
from sketch2photo.models.parts import State
from sketch2photo.models.planner import Plan
from weights.training.backbone import GRID
from weights.training.dataset import colour_layers, photo_of, standardised, thumbnails

WINDOW = 192  # pixels of the photo that an attempt paints
LARGEST = 560  # the whole photo's side, at most
GRAIN = ((1, 0.6), (2, 0.9), (4, 0.45))  # each size of grain, and its greatest strength


def from_flat(pair: State, planned: Plan, rng: np.random.Generator) -> State:
    """For a first picture: the planner's colours, and tokens close to the planner's."""
    maps, box = _window(pair, planned, rng.uniform(0.3, 0.9), rng.uniform(WINDOW, 288), rng)
    small, mask = thumbnails(pair)
    colours = torch.lerp(colour_layers(small, mask, 3), planned.colours[0].cpu(), rng.uniform(0.3, 1))
    subject, backdrop = _cut(colours, box, WINDOW).chunk(2, 1)
    return maps | {"base": torch.lerp(backdrop, subject, maps["matte"])}


def from_underpainting(pair: State, planned: Plan, grain: Tensor, rng: np.random.Generator) -> State:
    """For the last steps: the photo made soft, harsh and grainy. `grain` [1, 3, H, W] is another picture's gradient."""
    largest = np.clip(1.1 * photo_of(pair).width, WINDOW, LARGEST)
    side = rng.uniform(max(WINDOW, 0.75 * largest), largest)
    maps, _ = _window(pair, planned, rng.uniform(0, 0.6), side, rng)
    photo, matte, scale = maps["photo"], maps["matte"], side / 256  # lengths below are in a 256 px underpainting

    backdrop = photo
    if pair["quality"] and rng.random() < 0.7:  # out of focus, as ours are
        outside, defocus = (1 - matte) ** 3 + 1e-4, rng.uniform(1, 5) * scale
        backdrop = _blurred(photo * outside, defocus) / _blurred(outside, defocus)
    maps["photo"] = torch.lerp(backdrop, photo, matte)

    wobble = F.interpolate(torch.randn(1, 2, 24, 24), WINDOW, mode="bicubic").movedim(1, -1)
    places = _places(np.array([0, 0, 1, 1]), WINDOW) + wobble * rng.uniform(0, 0.9) * scale / WINDOW
    soft = _blurred(F.grid_sample(photo, places, "bicubic", "border", False), rng.uniform(0.45, 1.1) * scale)
    grey = soft.mean(1, keepdim=True)
    chroma = _blurred(soft - grey, rng.uniform(0.5, 3) * scale) + _noise(3, 10 * scale) * rng.uniform(0, 0.012)
    grey = grey + rng.uniform(-0.25, 0.3) * (grey - _blurred(grey, 3 * scale))
    streaks = F.interpolate(grain.mean(1, keepdim=True), scale_factor=scale, mode="bicubic")
    streaks = F.interpolate(streaks[..., :WINDOW, :WINDOW], WINDOW)
    noise = streaks * rng.uniform(0.3, 1.2) + sum(
        _noise(1, cell * scale) * rng.uniform(0, most) for cell, most in GRAIN
    )
    faulty = (grey + chroma + noise * rng.uniform(0.003, 0.035)).clamp(0, 1)
    clean_share = 0 if backdrop is photo else rng.uniform(0.5, 1)
    return maps | {"base": torch.lerp(faulty, backdrop, clean_share * (1 - matte))}


def _window(
    pair: State, planned: Plan, vagueness: float, side: float, rng: np.random.Generator
) -> tuple[State, np.ndarray]:
    """A window of the photo at `side` pixels, with the painter's conditions, and its box as fractions."""
    span, image = WINDOW / side, photo_of(pair)
    corner = rng.beta(2, 2, 2) * (1 - span)
    box = np.concatenate([corner, corner + span]).clip(0, 1)
    photo = np.array(image.resize((WINDOW, WINDOW), Image.Resampling.LANCZOS, tuple(box * image.width)))
    mask = pair["mask"][None] / 255 if pair["quality"] else torch.full((1, 1, 1), 0.5)
    drawing = pair["drawings"][0].movedim(-1, 0) / 255 if rng.random() > 0.2 else torch.ones(3, 1, 1)
    tokens = torch.lerp(standardised(pair["tokens"]), planned.tokens[0].cpu(), vagueness)
    maps = {
        "photo": torch.tensor(photo).movedim(-1, 0)[None] / 255,
        "matte": _cut(mask, box, WINDOW),
        "drawing": _cut(drawing, box, WINDOW),
        "tokens": _cut(tokens, box, WINDOW // STRIDE),
        "cell": torch.tensor([side / GRID]).float(),
    }
    return maps, box


def _cut(maps: Tensor, box: np.ndarray, side: int) -> Tensor:
    """The part [1, C, side, side] of maps [C, H, W] that lies in `box`."""
    return F.grid_sample(maps[None], _places(box, side), padding_mode="border", align_corners=False)


def _places(box: np.ndarray, side: int) -> Tensor:
    left, top, right, bottom = box
    placing = torch.tensor([[[right - left, 0, left + right - 1], [0, bottom - top, top + bottom - 1]]]).float()
    return F.affine_grid(placing, [1, 1, side, side], align_corners=False)


def _blurred(maps: Tensor, sigma: float) -> Tensor:
    taps = 2 * int(2.5 * sigma + 1) + 1
    return gaussian_blur(gaussian_blur(maps, [taps, 1], sigma), [1, taps], sigma)


def _noise(channels: int, cell: float) -> Tensor:
    cells = round(WINDOW / cell)
    return F.interpolate(torch.randn(1, channels, cells, cells), WINDOW, mode="bicubic")
