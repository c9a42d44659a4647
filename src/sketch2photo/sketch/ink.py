"""The arrays that cleaning works on.

*Pixels* are [3, H, W] float32 in 0..255. *Ink* is the share of the paper's light that each pixel takes away, with the
same shape: 0 on bare paper and 1 where it is black. A pixel's *depth* is its ink in the channel that has most.
"""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Planes = NDArray[np.float32]
Mask = NDArray[np.bool_]

FAINTEST = 0.025  # paler ink than this is compression noise


def to_pixels(image: Image.Image) -> Planes:
    return np.array([np.asarray(band) for band in image.split()], dtype=np.float32)


def to_image(ink: Planes) -> Image.Image:
    return Image.merge("RGB", [Image.fromarray(plane) for plane in (255.5 - 255 * ink).astype(np.uint8)])


def rim(planes: np.ndarray) -> np.ndarray:
    """The outermost pixels of [..., H, W], as [..., N]."""
    return np.concatenate([planes[..., 0, :], planes[..., -1, :], planes[..., 0], planes[..., -1]], axis=-1)


def bounds(mask: Mask) -> tuple[int, int, int, int]:
    """The box around a mask that is not empty: left, top, right, bottom."""
    columns, rows = (np.flatnonzero(mask.any(axis=axis)) for axis in (0, 1))
    return int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1


def is_paper_colour(colour: np.ndarray) -> bool:
    """White, grey, cream, yellow or kraft, as opposed to the colours of sky, water and grass."""
    red, green, blue = map(float, colour)
    lightest, darkest = max(red, green, blue), min(red, green, blue)
    warm = blue == darkest and 0.75 * red <= green <= 1.03 * red
    return lightest - darkest <= (0.55 if warm else 0.1) * lightest + 2
