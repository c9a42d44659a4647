"""Measuring the swatches: even patches of the training photos, kept where CLIP takes them for a known surface."""

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor
from tqdm import tqdm

from sketch2photo.clip.embedder import Embedder
from sketch2photo.methods.clip_layers.surroundings.swatches import BANDS, SHADES, SIDE, band
from sketch2photo.models.clip import RESOLUTION, to_patches
from sketch2photo.models.dinov2 import WIDTH
from sketch2photo.models.parts import State
from weights.training.backbone import DEVICE, DTYPE, GRID, resized
from weights.training.dataset import Pairs, photo_of, standardised
from weights.training.measure_looks import name_contents

WINDOW = 5  # tokens a side
MOST_WINDOWS, A_SURFACE = 9500, 10
SURFACES = """
    green grass lawn, long grass, dry golden grass, wheat field, flower meadow, moss, ploughed soil, mud, snow, ice,
    sand, sand dunes, pebbles, gravel, dirt path, grey rock, red rock, grey dust, lava, forest floor, fallen leaves,
    sea waves, calm lake water, river, turquoise water, underwater blue, coral reef, seaweed, asphalt road,
    stone pavement, cobblestones, concrete, floor tiles, marble, wooden floor, wooden table top, wooden planks,
    dark wood, carpet, tablecloth, bed sheets, curtains, plain painted wall, wallpaper, brick wall, stone wall,
    wooden fence, bookshelves, kitchen, living room, shop, crowd, green tree foliage, distant trees, pine forest,
    forest tree trunks, snowy trees, bare trees, autumn leaves, blossom, jungle, palm leaves, hedge, flowers, reeds,
    tree bark, rocky mountain slope, snowy mountain, green hillside, cliff, cave, city buildings, old houses,
    city lights at night, stage lights, fire, smoke, white clouds, stars, metal, rust, leather, velvet, paper
"""


@torch.no_grad()
def measure_swatches(pairs: Pairs, clip: Embedder) -> State:
    """The tensors of the swatches' file."""
    windows = [(*window, index) for index in range(len(pairs.paths)) for window in _even_windows(pairs[index])]
    crops, tokens = zip(*(_cut(pairs[w[3]], *w[1:3]) for w in sorted(windows)[-MOST_WINDOWS:]), strict=True)
    tower, starts = clip.image_tower.to(DEVICE, DTYPE), tqdm(range(0, len(crops), 16), "swatches", mininterval=20)
    embeddings = [tower(to_patches(resized(crops[i : i + 16], RESOLUTION)).to(DEVICE)).cpu() for i in starts]
    return tabulated(resized(crops, SIDE), torch.stack(tokens), torch.cat(embeddings), clip)


def tabulated(crops: Tensor, tokens: Tensor, embeddings: Tensor, clip: Embedder) -> State:
    names = torch.stack(list(name_contents(clip, [name.strip() for name in SURFACES.split(",")]).values()))
    contents = F.normalize(embeddings - embeddings.mean(0), dim=1)
    scores = names @ contents.T
    commonness = scores.topk(4, 0).values[1:].mean(0) / 2  # a patch that suits many names is none of them
    kept = (scores - commonness).topk(min(A_SURFACE, len(crops))).indices.unique()
    table = {"contents": contents[kept], "commonness": commonness[kept], "tokens": tokens[kept]}
    table |= {"palettes": _palettes(crops[kept]), "spectra": _spectra(crops[kept])}
    scales = {key: rows.abs().amax(0).clamp(min=1e-6) / 127 for key, rows in table.items()}
    levels = {key: (rows / scales[key]).round().to(torch.int8) for key, rows in table.items()}
    return levels | {f"scales.{key}": scale for key, scale in scales.items()}


def _even_windows(pair: State) -> list[tuple[float, int, int]]:
    """In the upper half and in the lower, the backdrop's window whose tokens agree most: how much, and its corner."""
    agreement = F.avg_pool2d(F.normalize(standardised(pair["tokens"])[WIDTH:], dim=0), WINDOW, 1).norm(dim=0)
    subject = F.avg_pool2d(F.adaptive_avg_pool2d(pair["mask"][None] / 255, GRID), WINDOW, 1)[0] * (pair["quality"] > 0)
    halves = (agreement - (subject >= 0.01).float()).view(2, -1).max(1)  # those on the subject rank last
    corners = (divmod(int(at) + half * agreement.numel() // 2, len(agreement)) for half, at in enumerate(halves[1]))
    return [(float(value), *corner) for value, corner in zip(halves[0], corners, strict=True)]


def _cut(pair: State, top: int, left: int) -> tuple[np.ndarray, Tensor]:
    photo = photo_of(pair)
    box = np.array([left, top, left + WINDOW, top + WINDOW]) * photo.width / GRID
    token = standardised(pair["tokens"][top : top + WINDOW, left : left + WINDOW]).mean((1, 2))
    return np.array(photo.resize((SIDE, SIDE), Image.Resampling.LANCZOS, tuple(box))), token


def _palettes(crops: Tensor) -> Tensor:
    pixels = crops.flatten(2)
    return F.adaptive_avg_pool1d(pixels.take_along_dim(pixels.mean(1, keepdim=True).argsort(), 2), SHADES).mT


def _spectra(crops: Tensor) -> Tensor:
    grey, window = crops.mean(1), torch.hann_window(SIDE)
    grey = (grey - grey.mean((1, 2), keepdim=True)) / (grey.std((1, 2), keepdim=True) + 1e-4)
    power = torch.fft.fft2(grey * window * window[:, None], norm="ortho").abs().square()
    nearness = (band(torch.fft.fftfreq(SIDE).abs()) - torch.arange(BANDS)[:, None] - 0.5).square()
    pooling = (-2 * nearness).softmax(1)
    return (pooling @ power @ pooling.T + 1e-6).log() / 2
