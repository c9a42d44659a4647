"""`clip-vqgan`: the paper's recipe, with the usual VQGAN+CLIP settings where it gives none."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from sketch2photo.clip_guided.loop import Critic, optimise
from sketch2photo.clip_guided.targets import Targets
from sketch2photo.dice import Dice
from sketch2photo.job import Job, OnStep, Picture, Step, fit
from sketch2photo.models.clip import RESOLUTION, to_patches
from sketch2photo.models.vqgan import Vqgan
from sketch2photo.pixels import to_image, to_tensor
from sketch2photo.plan import Plan
from sketch2photo.zoo import Zoo

RATE, VIEWS = 0.1, 32
SHIFT, CUTOUT = 1 / 8, 1 / 2  # of a side, as in DiffAugment (Zhao et al. 2020)


class LatentCanvas:
    """A VQGAN's latent that starts as the encoded sketch [1, 3, H, W] in [0, 1]."""

    def __init__(self, vqgan: Vqgan, sketch: Tensor, hold: float, decode: Callable[[Tensor], Tensor]) -> None:
        self._vqgan, self._hold, self._decode = vqgan, hold, decode
        self._start = vqgan.encode(2 * sketch - 1)
        self._low, self._high = (bound.float().view(1, -1, 1, 1) for bound in vqgan.codebook.aminmax(dim=0))
        self.latent = self._start.clone().requires_grad_()
        self._adam = torch.optim.Adam([self.latent], RATE)

    def pixels(self) -> Tensor:
        return _Clamp.apply((self._decode(self._vqgan.quantize(self.latent)) + 1) / 2)

    def render(self, progress: float) -> tuple[Tensor, Tensor]:
        return self.pixels(), self._hold * F.mse_loss(self.latent, self._start) / self._start.var()

    def update(self, progress: float) -> None:
        self._adam.step()
        self._adam.zero_grad()
        self.latent.data.clamp_(self._low, self._high)


class _Clamp(torch.autograd.Function):
    """To [0, 1]. White paper starts at the limit, so a pixel beyond it keeps the gradient that leads back."""

    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        ctx.save_for_backward(x)
        return x.clamp(0, 1)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Tensor:
        (x,) = ctx.saved_tensors
        return grad * (grad * (x - x.clamp(0, 1)) >= 0)


def paper_views(dice: Dice, image: Tensor, progress: float) -> tuple[Tensor]:
    """The whole picture [1, 3, H, W] under random colour, translation and cutout, as CLIP's patches."""
    brightness, saturation, contrast, *places = dice.uniform(7, VIEWS)[0]
    size = fit((image.shape[-2], image.shape[-1]), RESOLUTION)
    fitted = F.interpolate(image, size, mode="bilinear", antialias=True)[0]
    grey = fitted.mean(0, keepdim=True)
    parts = torch.stack([fitted - grey, (grey - grey.mean()).expand(3, -1, -1), torch.ones_like(fitted)])
    contrast = contrast + 0.5
    # The three colour changes are linear, so each view is a mix of the same three images. Zero is mid-grey here.
    mixes = torch.stack([2 * saturation * contrast, contrast, grey.mean() - 0.5 + (brightness - 0.5) / 2], 1)
    views = (mixes @ parts.flatten(1)).view(VIEWS, *fitted.shape)

    # Moving along an axis is a matrix of zeros and ones, which also pads a picture that is not square.
    pixel = torch.arange(RESOLUTION, device=image.device)
    moves, holes = [], []
    for side, shift, hole in zip(fitted.shape[1:], places[:2], places[2:], strict=True):
        source = pixel - (RESOLUTION - side) // 2 + ((2 * shift[:, None] - 1) * SHIFT * side).round()
        moves.append((source[:, None, :, None] == pixel[:side]).float())
        holes.append((pixel - hole[:, None] * RESOLUTION).abs() < CUTOUT * RESOLUTION / 2)
    kept = ~(holes[0][:, None, :, None] & holes[1][:, None, None, :])
    return (to_patches(moves[0] @ views @ moves[1].mT * kept + 0.5),)


def load(zoo: Zoo, plan: Plan, class_names: Collection[str | None]) -> None:
    targets = Targets(zoo, plan)
    for name in class_names:
        targets.check_text(name)
    zoo.vqgan()
    zoo.clip_critic("int8 gradients")


def generate(zoo: Zoo, jobs: Sequence[Job], plan: Plan, on_step: OnStep) -> list[Picture]:
    """One job after another: 32 views and the decoder already fill a GPU."""
    options, device, vqgan, targets = plan.options, zoo.backend.device, zoo.vqgan(), Targets(zoo, plan)
    steps, hold = options.step_count, max(0.0, options.fidelity - 0.5)
    finished: list[Image.Image] = []

    def pictures(canvas: LatentCanvas, size: tuple[int, int]) -> list[Image.Image]:
        with torch.no_grad():
            current = to_image(canvas.pixels()[0]).resize(size, Image.Resampling.LANCZOS)
        return [*finished, current, *(job.sketch for job in jobs[len(finished) + 1 :])]

    for number, job in enumerate(jobs):
        sketch = to_tensor(job.sketch, fit(job.sketch.size, options.longer_side, vqgan.config.stride))[None]
        canvas = LatentCanvas(vqgan, sketch.to(device), hold, zoo.backend.compiled(vqgan.decode))
        sample = partial(paper_views, Dice([job.seed], "views", device))
        critic = Critic(
            zoo.clip_critic("int8 gradients"), targets.plain(job)[None].to(device), sample, lambda g: g / VIEWS
        )
        preview = partial(pictures, canvas, fit(job.sketch.size, options.longer_side))
        for done in optimise(canvas, [critic], steps):
            on_step(Step(number * steps + done, len(jobs) * steps, preview))
        finished.append(preview()[number])
    return [Picture(image) for image in finished]
