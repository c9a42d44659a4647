"""The layers canvas: a subject inside the drawing's silhouette, standing on sharp ground before a soft backdrop.

The subject has a square of its own, so a small one gets as many pixels and as much attention as a large one. Places
are given in that square's coordinates, from -1 to 1.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from sketch2photo.images.pixels import to_image
from sketch2photo.images.sizes import fit
from sketch2photo.methods.clip_layers.drawing import SIDE, Drawing, read_drawing
from sketch2photo.methods.clip_layers.looks import Look
from sketch2photo.methods.clip_layers.pyramid import Gains, Pyramid
from sketch2photo.options import Options

# Fine colour is what makes rainbow noise, and a backdrop with no fine detail reads as depth of field.
# fmt: off
SUBJECT: Gains = {2: (0.5, 0.9), 4: (0.5, 0.6), 8: (0.6, 0.55), 16: (0.75, 0.5), 32: (0.9, 0.4), 64: (1, 0.3),
                  128: (0.8, 0.1), 256: (0.85, 0), 512: (0.9, 0), 1024: (0.9, 0)}
# fmt: on
OUTLINE: Gains = {8: (1, 0), 16: (1, 0), 32: (0.8, 0), 64: (0.5, 0), 128: (0.3, 0), 256: (0.15, 0)}
GROUND: Gains = {32: (0.4, 0.1), 64: (0.55, 0.1), 128: (0.55, 0), 256: (0.5, 0), 512: (0.35, 0)}
BACKDROP: Gains = {2: (0.65, 0.55), 4: (0.8, 0.5), 8: (0.9, 0.35), 16: (0.6, 0.2), 32: (0.25, 0.07), 64: (0.27, 0.04)}

STAGES = {128: 0.0, 256: 0.2, 512: 0.45, 1024: 0.65}  # the progress at which each side joins in
TRAVEL = 0.8  # the rate times the square root of the number of steps
SMOOTHING, BACKDROP_SMOOTHING = {128: 8.0, 256: 8.0, 512: 6.0, 1024: 3.0}, 2.0

# Triples are by fidelity: 0, 0.5 and 1.
REACH = (10.0, 8.0, 0.0)  # how far the outline may move, in pixels of the drawing
FIRST_LINES, LAST_LINES = 3.0, (0.0, 0.5, 5.0)  # how dark the pen's lines are


@dataclass(frozen=True)
class Layers:
    """The canvas at one moment."""

    subject: Tensor  # [B, 3, S, S] logits
    backdrop: Tensor  # [B, 3, s, s] logits, over the whole picture
    matte: Tensor  # [B, 2, S, S]: the subject's alpha, and its shadow
    frame: Tensor  # [B, 3]: the centre and half side of the square that holds the whole picture
    backdrop_share: float = 1.0  # of its gradient that reaches the backdrop

    def picture(self, index: int) -> "Layers":
        one = slice(index, index + 1)
        return Layers(self.subject[one], self.backdrop[one], self.matte[one], self.frame[one])

    def sample(self, places: Tensor, mode: str = "bilinear") -> Tensor:
        """RGB [B, 3, H, W] in [0, 1] at `places` [B, H, W, 2]."""
        centre, half = self.frame[:, None, None].split([2, 1], -1)
        alpha, shadow = F.grid_sample(self.matte, places, align_corners=False).split(1, 1)
        subject = F.grid_sample(self.subject, places, mode, align_corners=False)
        backdrop = F.grid_sample(self.backdrop, (places - centre) / half, mode, "reflection", align_corners=False)
        if self.backdrop_share < 1:
            backdrop = torch.lerp(backdrop.detach(), backdrop, self.backdrop_share)
        return torch.lerp(backdrop.sigmoid() * (1 - 0.6 * shadow), subject.sigmoid(), alpha)


class LayersCanvas:
    def __init__(
        self, sketches: Sequence[Image.Image], looks: Sequence[Look], options: Options, device: torch.device
    ) -> None:
        size, self._styled = options.longer_side, options.styled
        self._sizes = [fit(sketch.size, size) for sketch in sketches]
        self._rate, self._progress = TRAVEL / max(options.step_count, 16) ** 0.5, 0.0
        self._reach, self._lines = options.by_fidelity(*REACH), (FIRST_LINES, options.by_fidelity(*LAST_LINES))
        self.finest = min(side for side in STAGES if side >= min(max(size, SIDE), max(STAGES)))

        drawings, frames = zip(*map(read_drawing, sketches, (look.subject for look in looks)), strict=True)
        self._wash = torch.tensor([(look.sky, look.ground) for look in looks], device=device).mT[..., None]
        self._frame = torch.tensor(frames, device=device)
        stacked = [torch.stack(maps).to(device) for maps in zip(*drawings, strict=True)]
        self._drawings = {s: Drawing(*(_resized(m, s) for m in stacked)) for s in STAGES if s <= self.finest}
        self._subject, self._outline, self._ground, self._backdrop = (
            Pyramid({side: gain for side, gain in gains.items() if side <= self.finest}, len(sketches), device)
            for gains in (SUBJECT, OUTLINE, GROUND, BACKDROP)
        )

    def render(self, progress: float) -> tuple[Layers, Tensor]:
        self._progress = progress
        layers = self._layers(progress)
        subject = layers.matte[:, :1, 1:, 1:].detach() * _roughness(layers.subject)
        penalty = SMOOTHING[layers.subject.shape[-1]] * subject.mean((1, 2, 3))
        return layers, (penalty + BACKDROP_SMOOTHING * _roughness(layers.backdrop).mean((1, 2, 3))).sum()

    def update(self, progress: float) -> None:
        rate = self._rate * min(1, 2 * (1 - progress))
        for pyramid in (self._subject, self._outline):
            pyramid.step(rate)
        self._backdrop.step(rate, evenly=True)
        # The ground starts slowly, or the subject would spread into it before it has found its own shape.
        self._ground.step(rate * min(1, 2 * progress), evenly=True)

    @torch.no_grad()
    def pictures(self) -> list[Image.Image]:
        """Each picture in its sketch's framing."""
        layers, images = self._layers(self._progress), []
        for index, (width, height) in enumerate(self._sizes):
            one = layers.picture(index)
            x, y, half = one.frame[0].tolist()
            longest = max(width, height)
            shown = max(2, round(longest / half))  # the subject square's side in the picture
            one = replace(one, subject=_resized(one.subject, shown), matte=_resized(one.matte, shown).clamp(0, 1))
            placing = one.frame.new_tensor([[[half * width / longest, 0, x], [0, half * height / longest, y]]])
            places = F.affine_grid(placing, [1, 3, height, width], align_corners=False)
            images.append(to_image(one.sample(places, "bicubic")[0]))
        return images

    def _layers(self, progress: float) -> Layers:
        side = max(side for side in self._drawings if STAGES[side] <= progress)
        drawing, painted = self._drawings[side], self._subject.collapse(side)
        painted = torch.lerp(painted, painted.mean(1, keepdim=True), 0.8 * drawing.coloured)
        painted = painted * (1 - 0.3 * drawing.coloured)  # strong highlights would bleach the user's colours
        lines = float(np.interp(progress, (0, 0.5), self._lines))
        subject = painted + torch.add(drawing.base, drawing.lines, alpha=-lines)

        # The outline hardens as it settles. Where no stroke marks it, we only guessed it, so it stays soft.
        depth = drawing.depth + self._reach * drawing.slack * self._outline.collapse(side).tanh()
        alpha = (depth / (1.5 - 1.1 * progress + 3 * drawing.guessed)).sigmoid()

        backdrop, ground = self._backdrop.collapse(min(side, max(BACKDROP))), self._ground.collapse(side)
        backdrop = backdrop + F.interpolate(self._wash, (backdrop.shape[2], 1), mode="bilinear")
        # A style goes without the two habits of photos: little magenta, and depth of field.
        backdrop, focus = (backdrop, 1.0) if self._styled else (_less_magenta(backdrop), drawing.focus)
        backdrop = F.interpolate(backdrop, side, mode="bilinear") + focus * ground
        return Layers(subject, backdrop, torch.cat([alpha, drawing.shadow], 1), self._frame)


def _less_magenta(logits: Tensor) -> Tensor:
    red, green, blue = logits.unbind(1)
    return torch.stack([red, green + 0.8 * ((red + blue) / 2 - green + 0.03).relu(), blue], 1)


def _roughness(logits: Tensor) -> Tensor:
    """The logarithm of the slope: it flattens faint texture and spares real edges."""
    green = logits[:, 1:2]
    slope = (green.diff(dim=2)[..., 1:].square() + green.diff(dim=3)[..., 1:, :].square() + 1e-4).sqrt()
    return torch.log1p(slope / 0.08)


def _resized(maps: Tensor, side: int) -> Tensor:
    return F.interpolate(maps, side, mode="bicubic", antialias=side < maps.shape[-1])
