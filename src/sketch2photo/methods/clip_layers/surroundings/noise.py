"""The random fields and the coordinates that scenery is drawn with."""

from collections.abc import Sequence

import torch
from torch import Tensor

from sketch2photo.runtime.rng import generator_for


class Noise:
    """Fields [H, W] that depend on the seed alone. Lengths are in pixels."""

    def __init__(self, shape: Sequence[int], seed: int) -> None:
        self.generator = generator_for(seed, "scenery")
        self.rows, self.columns = torch.arange(shape[0])[:, None].float(), torch.arange(shape[1]).float()
        self.white = torch.randn(shape, generator=self.generator)
        self._spectrum = torch.fft.rfft2(self.white)

    def fractal(self, across: float, down: float, roughness: float = 0.5) -> Tensor:
        """At unit variance, with features of about that size. `roughness` is how strong the finer ones are."""
        (height, width), shift = self.white.shape, self.uniform(2)
        x, y = torch.fft.rfftfreq(width) * across, torch.fft.fftfreq(height)[:, None] * down
        field = torch.fft.irfft2(self._spectrum * (1 + x.square() + y.square()) ** (roughness - 1.5), (height, width))
        field = field.roll((int(shift[0] * height), int(shift[1] * width)), (0, 1))
        return (field - field.mean()) / (field.std(correction=0) + 1e-9)

    def uniform(self, *shape: int) -> Tensor:
        return torch.rand(shape, generator=self.generator)


def ramp(values: Tensor, start: float | Tensor, end: float | Tensor) -> Tensor:
    """0 up to `start`, 1 from `end`, and a smooth step between."""
    share = ((values - start) / (end - start)).clamp(0, 1)
    return share.square() * (3 - 2 * share)


def rgb(colour: tuple[float, float, float]) -> Tensor:
    return torch.tensor(colour, dtype=torch.float32).view(1, 3, 1, 1)
