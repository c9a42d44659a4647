"""The enlarger: a small network that doubles a soft picture's sides, and makes its edges crisp. We train it."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

WIDTH, DEPTH = 32, 4
SPREAD = 0.05  # how far a photo's pixels typically lie from their neighbours' mean


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        first, second = (nn.Conv2d(WIDTH, WIDTH, 3, padding=1) for _ in range(2))
        self.branch = nn.Sequential(first, nn.SiLU(), second)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.branch(x)


class Enlarger(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.pixels_in, self.pixels_out = nn.Conv2d(6, WIDTH, 3, padding=1), nn.Conv2d(WIDTH, 3 * 2 * 2, 3, padding=1)
        self.blocks = nn.Sequential(*(Block() for _ in range(DEPTH)))

    def forward(self, picture: Tensor) -> Tensor:
        """RGB [B, 3, 2 H, 2 W] from RGB [B, 3, H, W] in [0, 1]."""
        detail = picture - F.avg_pool2d(picture, 5, 1, 2, count_include_pad=False)
        x = torch.cat([detail / SPREAD, 2 * picture - 1], 1).contiguous(memory_format=torch.channels_last)
        added = F.pixel_shuffle(self.pixels_out(self.blocks(self.pixels_in(x))), 2).float()
        return F.interpolate(picture, scale_factor=2, mode="bicubic") + SPREAD * added
