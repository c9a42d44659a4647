"""DINOv2 as training uses it, and the device that training runs on."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from sketch2photo.models.dinov2 import PATCH, Dinov2
from sketch2photo.models.planner import CELL, GRID
from sketch2photo.runtime.backend import Backend
from sketch2photo.runtime.devices import choose_device
from sketch2photo.weights.loaders import load_dinov2

DEVICE = choose_device("auto")
FAST_BF16 = Backend(DEVICE).precision_for("bf16") == "bf16"
DTYPE = torch.bfloat16 if FAST_BF16 else torch.float32
SIDE = CELL * GRID  # pixels a side, of photos, masks and drawings alike


@cache
def dinov2_network() -> Dinov2:
    return Backend(DEVICE).tuned(load_dinov2(), "bf16" if FAST_BF16 else "fp32")


def resized(images: Sequence[np.ndarray | Image.Image], side: int) -> Tensor:
    """RGB images to one batch [B, 3, side, side] in [0, 1]."""
    singles = (torch.tensor(np.asarray(image)).permute(2, 0, 1)[None] for image in images)
    return torch.cat([F.interpolate(one, (side, side), mode="bicubic", antialias=True) for one in singles]) / 255


@torch.no_grad()
def encode(images: list[np.ndarray], grid: int = GRID) -> tuple[Tensor, Tensor]:
    """Tokens [B, 1152, grid, grid] and class tokens [B, 384], on the CPU."""
    outputs = [dinov2_network()(batch.to(DEVICE)) for batch in resized(images, grid * PATCH).split(4)]
    tokens, class_tokens = (torch.cat(parts).cpu() for parts in zip(*outputs, strict=True))
    return tokens, class_tokens
