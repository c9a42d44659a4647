"""The layers canvas: a subject inside the drawing's silhouette, over a softer backdrop.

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

from sketch2photo.clip_guided.drawing import SIDE, Drawing, read_drawing
from sketch2photo.clip_guided.pyramid import Gains, Pyramid
from sketch2photo.framing import Square
from sketch2photo.job import fit
from sketch2photo.pixels import to_image

# Fine colour is what makes rainbow noise, and a backdrop with little fine detail reads as depth of field.
# fmt: off
SUBJECT: Gains = {2: (0.4, 0.7), 4: (0.5, 0.7), 8: (0.7, 0.6), 16: (0.9, 0.55), 32: (1, 0.45), 64: (1.1, 0.3),
                  128: (0.85, 0.1), 256: (0.7, 0), 512: (0.6, 0), 1024: (0.5, 0)}
BACKDROP: Gains = {2: (0.65, 0.6), 4: (0.9, 0.7), 8: (1.05, 0.5), 16: (0.8, 0.27), 32: (0.35, 0.09), 64: (0.27, 0.04),
                   128: (0.17, 0), 256: (0.1, 0)}
# fmt: on
STAGES = {128: 0.0, 256: 0.3, 512: 0.7, 1024: 0.85}  # the progress at which each side joins in
TRAVEL = 0.92  # the rate times the square root of the number of steps
SMOOTHING, BACKDROP_SMOOTHING = 8.0, 0.8

# By fidelity: 0, 0.5 and 1.
EDGE = (3.0, 0.7, 0.6)
FIRST_LINES, LAST_LINES = (0.4, 1.0, 2.0), (0.0, 0.4, 2.5)


@dataclass(frozen=True)
class Layers:
    """The canvas at one moment."""

    subject: Tensor  # [B, 3, S, S] logits
    backdrop: Tensor  # [B, 3, s, s] logits, over the whole picture
    matte: Tensor  # [B, 2, 256, 256]: the subject's alpha, and its shadow
    frame: Tensor  # [B, 3]: the centre and half side of the square that holds the whole picture

    def sample(self, places: Tensor) -> Tensor:
        """RGB [B, 3, H, W] in [0, 1] at `places` [B, H, W, 2]."""
        centre, half = self.frame[:, None, None].split([2, 1], -1)
        alpha, shadow = F.grid_sample(self.matte, places, align_corners=False).split(1, 1)
        subject = F.grid_sample(self.subject, places, align_corners=False)
        backdrop = F.grid_sample(
            self.backdrop, (places - centre) / half, padding_mode="reflection", align_corners=False
        )
        return torch.lerp(backdrop.sigmoid() * (1 - 0.6 * shadow), subject.sigmoid(), alpha)


class LayersCanvas:
    def __init__(
        self, sketches: Sequence[Image.Image], size: int, fidelity: float, steps: int, device: torch.device
    ) -> None:
        self._sizes = [fit(sketch.size, size) for sketch in sketches]
        self._rate = TRAVEL / max(steps, 16) ** 0.5
        edge, *self._lines = (float(np.interp(fidelity, (0, 0.5, 1), by)) for by in (EDGE, FIRST_LINES, LAST_LINES))
        self.finest = min(side for side in STAGES if side >= min(max(size, SIDE), max(STAGES)))

        drawings, frames = {}, []
        for sketch in sketches:
            square = Square.around_subject(sketch)
            if id(sketch) not in drawings:  # variants share theirs
                drawings[id(sketch)] = read_drawing(sketch, square, edge)
            frame = (sketch.width / 2 - square.x, sketch.height / 2 - square.y, max(sketch.size) / 2)
            frames.append([length / square.half for length in frame])
        self._frame = torch.tensor(frames, device=device)
        drawing = Drawing(*(torch.stack(m).to(device) for m in zip(*(drawings[id(s)] for s in sketches), strict=True)))
        self._matte = torch.cat([drawing.alpha, drawing.shadow], 1)
        self._drawings = {
            side: Drawing(*(_resized(m, side) for m in drawing)) for side in STAGES if side <= self.finest
        }

        self._subject = Pyramid({s: gain for s, gain in SUBJECT.items() if s <= self.finest}, len(sketches), device)
        self._backdrop = Pyramid(BACKDROP, len(sketches), device)
        self._progress = 0.0

    def render(self, progress: float) -> tuple[Layers, Tensor]:
        self._progress = progress
        layers = self._layers(progress)
        alpha = self._drawings[layers.subject.shape[-1]].alpha[..., 1:, 1:]
        subject, backdrop = (alpha * _roughness(layers.subject)), _roughness(layers.backdrop)
        return layers, (SMOOTHING * subject.mean((1, 2, 3)) + BACKDROP_SMOOTHING * backdrop.mean((1, 2, 3))).sum()

    def update(self, progress: float) -> None:
        rate = self._rate * min(1, 2 * (1 - progress))
        self._subject.step(rate)
        self._backdrop.step(rate, evenly=True)

    @torch.no_grad()
    def pictures(self) -> list[Image.Image]:
        """Each picture in its sketch's framing."""
        layers, images = self._layers(self._progress), []
        for index, (width, height) in enumerate(self._sizes):
            one = Layers(*(tensor[index, None] for tensor in vars(layers).values()))
            x, y, half = one.frame[0].tolist()
            longest = max(width, height)
            shown = max(2, round(longest / half))  # the subject square's side in the picture
            one = replace(one, subject=_resized(one.subject, shown), matte=_resized(one.matte, shown).clamp(0, 1))
            placing = one.frame.new_tensor([[[half * width / longest, 0, x], [0, half * height / longest, y]]])
            images.append(to_image(one.sample(F.affine_grid(placing, [1, 3, height, width], align_corners=False))[0]))
        return images

    def _layers(self, progress: float) -> Layers:
        side = max(side for side in self._drawings if STAGES[side] <= progress)
        drawing, painted = self._drawings[side], self._subject.collapse(side)
        painted = torch.lerp(painted, painted.mean(1, keepdim=True), 0.8 * drawing.coloured)
        lines = float(np.interp(progress, (0, 0.5), self._lines))
        subject = painted + torch.add(drawing.base, drawing.lines, alpha=-lines)
        return Layers(subject, self._backdrop.collapse(side // 2), self._matte, self._frame)


def _roughness(logits: Tensor) -> Tensor:
    """The logarithm of the slope: it flattens faint texture and spares real edges."""
    green = logits[:, 1:2]
    slope = (green.diff(dim=2)[..., 1:].square() + green.diff(dim=3)[..., 1:, :].square() + 1e-4).sqrt()
    return torch.log1p(slope / 0.08)


def _resized(maps: Tensor, side: int) -> Tensor:
    return F.interpolate(maps, side, mode="bicubic", antialias=side < maps.shape[-1])
