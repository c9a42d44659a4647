"""Reading the pairs, and what both networks derive from them."""

import io
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from safetensors.torch import load_file
from scipy import ndimage
from torch import Tensor
from torchvision.transforms.functional import gaussian_blur

from sketch2photo.models.parts import State
from weights.training.backbone import GRID
from weights.training.pairs import LEVELS


class Pairs:
    def __init__(self, work: Path) -> None:
        self.paths = sorted(work.glob("pairs/*/*.safetensors"))
        self.labels = [path.parent.name for path in self.paths]
        self.quality, self.by_people, self.gaps = np.array([_facts(load_file(path)) for path in self.paths]).T
        self.clean: dict[str, list[int]] = defaultdict(list)  # by label, the pairs with a trusted mask
        for index in np.flatnonzero(self.quality):
            self.clean[self.labels[index]].append(index)

    def __getitem__(self, index: int) -> State:
        return load_file(self.paths[index])


def _facts(pair: State) -> tuple[float, int, float]:
    """The mask's quality, the number of people's sketches, and the share of the picture that gaps in the mask take."""
    inside = pair["drawn_mask"][::2, ::2].numpy() > 127
    return float(pair["quality"]), len(pair["drawings"]) - 1, (ndimage.binary_fill_holes(inside) & ~inside).mean()


def standardised(stored: Tensor) -> Tensor:
    """Stored tokens [h, w, 1152] as floats [1152, h, w]."""
    return (stored.float() / LEVELS).movedim(-1, 0)


def photo_of(pair: State) -> Image.Image:
    return Image.open(io.BytesIO(pair["jpeg"].numpy().tobytes()))


def thumbnails(pair: State) -> tuple[Tensor, Tensor]:
    """The photo [3, 32, 32] and its mask [1, 32, 32]."""
    photo, side = photo_of(pair), 2 * GRID
    photo.draft("RGB", (side, side))
    pixels = torch.tensor(np.array(photo.resize((side, side), Image.Resampling.BOX))).movedim(-1, 0)
    return pixels / 255, F.adaptive_avg_pool2d(pair["mask"][None] / 255, side)


def colour_layers(photo: Tensor, mask: Tensor, blur: float) -> Tensor:
    """The subject's colours and the backdrop's [6, h, w], each blurred and continued behind the other."""
    weights = torch.stack([mask, 1 - mask]) ** 3 + 1e-4
    weighted = torch.cat([photo * weights, weights], 1)
    spread = gaussian_blur(weighted, 15, blur) + 0.02 * weighted.mean((2, 3), keepdim=True)
    return (spread[:, :3] / spread[:, 3:]).flatten(0, 1)


def region_means(maps: Tensor, regions: Tensor) -> Tensor:
    """The means [R, C] of maps [C, h, w] under soft regions [R, H, W]. Places on a region's edge count little."""
    weights = F.adaptive_avg_pool2d(regions, maps.shape[1:]).flatten(1) ** 2 + 1e-5
    return weights @ maps.flatten(1).T / weights.sum(1, keepdim=True)
