"""Random numbers that depend on a picture's seed alone."""

import hashlib
from collections.abc import Callable, Sequence

import torch
from torch import Tensor


def generator_for(seed: int, stream: str) -> torch.Generator:
    """Hashed, so that no stream of one seed is another stream of the next."""
    return torch.Generator().manual_seed(int.from_bytes(hashlib.sha256(f"{seed}:{stream}".encode()).digest()[:8]))


class BatchRng:
    """Random draws for a batch. Each picture has its own stream, on the CPU, so batch and device change nothing."""

    def __init__(self, seeds: Sequence[int], stream: str, device: torch.device) -> None:
        self._generators, self._device = [generator_for(seed, stream) for seed in seeds], device

    def uniform(self, *shape: int) -> Tensor:
        """[B, *shape] in [0, 1)."""
        return self._stacked(torch.rand, shape)

    def normal(self, *shape: int) -> Tensor:
        return self._stacked(torch.randn, shape)

    def _stacked(self, draw: Callable[..., Tensor], shape: tuple[int, ...]) -> Tensor:
        return torch.stack([draw(shape, generator=g) for g in self._generators]).to(
            self._device, non_blocking=self._device.type == "cuda"
        )
