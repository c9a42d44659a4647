"""The guidance loop: score random views of a canvas, and move the canvas towards a target."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

import torch
from torch import Tensor

from sketch2photo.runtime.memory import is_out_of_memory

Scene = TypeVar("Scene")
Rendered = TypeVar("Rendered", covariant=True)


class Canvas(Protocol[Rendered]):
    def render(self, progress: float) -> tuple[Rendered, Tensor]:
        """What views are taken of, and a penalty to keep small. `progress` runs from 0 towards 1."""

    def update(self, progress: float) -> None:
        """Follow the gradients that have gathered, and clear them."""


@dataclass
class Critic(Generic[Scene]):
    """A frozen network, and what it should see: the loop raises the dot product of its output with `targets`."""

    network: Callable[..., Tensor]
    targets: Tensor  # [B, E]
    sample: Callable[[Scene, float], tuple[Tensor, ...]]  # K views of each picture [B * K, ...], and other inputs
    scale: Callable[[Tensor], Tensor]  # of each view's gradient
    chunk: int = 256  # the most views at once; halved whenever memory runs out

    def gradient(self, views: Tensor, *others: Tensor) -> Tensor:
        inputs = (self.targets.repeat_interleave(len(views) // len(self.targets), 0), views.detach(), *others)
        while True:
            try:
                chunks = zip(*(tensor.split(self.chunk) for tensor in inputs), strict=True)
                return torch.cat([self._gradient(*chunk) for chunk in chunks])
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
                self.chunk = min(self.chunk, len(views)) // 2
                if not self.chunk:
                    raise

    def _gradient(self, targets: Tensor, views: Tensor, *others: Tensor) -> Tensor:
        views = views.detach().requires_grad_()
        # Of a scalar: given `grad_outputs`, torch would import sympy, which is slow.
        (gradient,) = torch.autograd.grad(-(self.network(views, *others) * targets).sum(), views)
        return self.scale(gradient)


def optimise(canvas: Canvas[Scene], critics: Sequence[Critic[Scene]], steps: int) -> Iterator[int]:
    """Yield the number of steps done, after each."""
    for step in range(steps):
        with torch.enable_grad():
            scene, loss = canvas.render(step / steps)
            for critic in critics:
                views, *others = critic.sample(scene, step / steps)
                # A surrogate loss with the critic's gradient, so that one backward pass serves every critic.
                loss = loss + (views * critic.gradient(views, *others)).sum()
            loss.backward()
        canvas.update(step / steps)
        yield step + 1
