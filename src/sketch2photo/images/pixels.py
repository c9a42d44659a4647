"""Between Pillow's images and tensors [3, H, W] in [0, 1]."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image, ImageOps
from torch import Tensor

from sketch2photo.errors import NotFiniteError
from sketch2photo.images.sizes import fit


def to_tensor(image: Image.Image, size: tuple[int, int]) -> Tensor:
    return torch.from_numpy(np.array(image.resize(size, Image.Resampling.BICUBIC))).permute(2, 0, 1) / 255


def to_image(pixels: Tensor) -> Image.Image:
    if not pixels.isfinite().all():
        raise NotFiniteError("the model gave values that are not numbers, so no picture was made; try --precision fp32")
    return Image.fromarray((pixels.detach().float().clamp(0, 1) * 255).round().byte().permute(1, 2, 0).cpu().numpy())


def to_square(image: Image.Image, side: int) -> Tensor:
    """The whole image, centred on a square of its own median colour: for a sketch, the paper's."""
    fitted = image.resize(fit(image.size, side), Image.Resampling.BICUBIC)
    ground = tuple(int(value) for value in np.median(np.array(fitted), axis=(0, 1)))
    return to_tensor(ImageOps.pad(fitted, (side, side), color=ground), (side, side))


def from_square(pixels: Tensor, like: Image.Image) -> Image.Image:
    """Undo `to_square`: cut out the part that shows `like`."""
    side = pixels.shape[-1]
    width, height = fit(like.size, side)
    left, top = round((side - width) / 2), round((side - height) / 2)
    return to_image(pixels[:, top : top + height, left : left + width])


def resized(maps: Tensor, shape: Sequence[int]) -> Tensor:
    """Maps [B, C, H, W] at another height and width."""
    return F.interpolate(maps, tuple(shape), mode="bilinear", antialias=shape[-1] < maps.shape[-1])


def grown(maps: Tensor, radius: int) -> Tensor:
    """The greatest value of maps [B, C, H, W] within a square of that radius. It is much faster than max pooling."""
    for _ in range(2):
        maps = F.pad(maps, (0, 0, radius, radius), "replicate").unfold(2, 2 * radius + 1, 1).amax(-1).mT
    return maps


def blurred(maps: Tensor, sigma: float) -> Tensor:
    """Maps [B, C, H, W] under a Gaussian blur. At the edges it averages only what is inside."""

    def along(count: int) -> Tensor:
        places = torch.arange(count, device=maps.device) / sigma
        return (-0.5 * (places[:, None] - places).square()).clamp(min=-30).softmax(1)

    return along(maps.shape[-2]) @ maps @ along(maps.shape[-1]).T


def saturated(rgb: Tensor, saturation: Tensor | float) -> Tensor:
    """RGB [B, 3, H, W], grey at 0 and as it is at 1."""
    return torch.lerp(rgb.mean(1, keepdim=True), rgb, saturation)


def sampled(maps: Tensor, x: Tensor, y: Tensor, padding: str = "zeros") -> Tensor:
    """Maps [1, C, H, W] at columns `x` and rows `y`, which broadcast to [h, w]."""
    height, width = maps.shape[2:]
    places = torch.stack(torch.broadcast_tensors((2 * x + 1) / width - 1, (2 * y + 1) / height - 1), -1)
    return F.grid_sample(maps, places[None], padding_mode=padding, align_corners=False)
