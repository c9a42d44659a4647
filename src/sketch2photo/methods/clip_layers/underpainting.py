"""The underpainting, in which the critics settle light, pattern and features: a subject layer over a soft backdrop."""

import torch
import torch.nn.functional as F
from torch import Tensor

from sketch2photo.images.pixels import blurred, grown, resized
from sketch2photo.methods.clip_layers.layout import Layout
from sketch2photo.methods.clip_layers.pyramid import Gains, Pyramid
from sketch2photo.options import Options

# The plan has settled the colours, and fine colour would be rainbow noise. A backdrop without detail is out of focus.
SUBJECT: Gains = {4: (0.35, 0.38), 8: (0.4, 0.4), 16: (0.5, 0.33), 32: (0.75, 0.22), 64: (1.05, 0.11),
                  128: (0.9, 0), 256: (0.6, 0)}  # fmt: skip
BACKDROP: Gains = {2: (0.2, 0.1), 4: (0.3, 0.12), 8: (0.35, 0.12), 16: (0.3, 0.08), 32: (0.26, 0)}
GROUND: Gains = {32: (0.24, 0), 64: (0.36, 0), 128: (0.4, 0), 256: (0.3, 0)}
FORESHORTENING = 3  # the ground's grain runs across, so that the critics cannot paint more legs on it
# A style repaints everything, in colours of its own.
STYLED: Gains = {2: (0.9, 1.3), 4: (0.7, 1), 8: (0.7, 0.8), 16: (0.8, 0.7), 32: (0.9, 0.6), 64: (1, 0.45),
                 128: (0.9, 0.2), 256: (0.6, 0), 512: (0.3, 0)}  # fmt: skip
STYLED_BACKDROP: Gains = {cells: (0.6 * light, 0.45 * colour) for cells, (light, colour) in STYLED.items()}

SUBJECT_SIDE, LARGEST_SIDE = 256, 512  # pixels across the subject's square, and across the picture
TRAVEL, STYLED_TRAVEL = 0.48, 0.9  # the rate times the square root of the number of steps
INERTIA = 0.7  # the share of its momentum that a level keeps
SMOOTHING, STYLED_SMOOTHING = 3.0, 10.0  # the weight of the penalty on slopes
LINES = (0.0, 0.5, 3.5)  # how dark the pen's lines stay, in logits, at fidelity 0, 0.5 and 1
FIRST_LINES = (0.0, 0.8, 0.8)  # how much darker they start
SHADOW = 0.45  # how much of the light a contact shadow takes
SOFTEN = 0.9  # the first picture's extremes, to leave the critics room
PAPER = 0.6  # how far a style's backdrop starts towards white
SHADING = 1.5  # how dark solid ink is, in logits
CHOSEN = 0.85  # how much of a drawn colour replaces the planned one


def underpainting_side(layout: Layout, options: Options) -> float:
    """The longer side. No painter will enlarge a style, so that is painted at its own size."""
    return min(max(SUBJECT_SIDE / layout.share, options.longer_side if options.styled else 0), LARGEST_SIDE)


class Underpainting:
    """A `guidance.Canvas`, which starts from the painter's `first` picture [1, 3, H, W]."""

    def __init__(self, layout: Layout, first: Tensor, options: Options, steps: int, *, colourless: bool) -> None:
        shape, pixel = first.shape[2:], max(first.shape[2:]) * layout.share / SUBJECT_SIDE
        self._rate = (STYLED_TRAVEL if options.styled else TRAVEL) / max(steps, 4) ** 0.5
        self._inertia = min(INERTIA, steps / 8)  # a short run would end before it had gathered speed
        self._colourless = colourless
        self._first_lines, self._last_lines = options.by_fidelity(*FIRST_LINES), options.by_fidelity(*LINES)
        self._matte, self._chosen, drawing = (resized(m, shape) for m in (layout.matte, layout.chosen, layout.drawing))
        self._lines, shading = _marks((1 - drawing.amin(1, keepdim=True)) * (1 - self._chosen), pixel)
        self._within_rim = F.pad(torch.ones_like(self._matte[..., 1:-1, 1:-1]), (1, 1, 1, 1))
        self._smoothed = STYLED_SMOOTHING if options.styled else SMOOTHING * self._matte[..., 1:, 1:]

        outside = (1 - grown(self._matte, 2)) + 1e-4
        backdrop = blurred(first * outside, 5 * pixel) / blurred(outside, 5 * pixel)
        if options.styled:  # a style brings its own colours
            first, backdrop = first.lerp(_grey(first), 0.5), PAPER + (1 - PAPER) * _grey(backdrop).expand_as(first)
        shadow, self._focus = _footing(self._matte, pixel)
        subject, backdrop = (torch.lerp(layer, drawing, CHOSEN * self._chosen) for layer in (first, backdrop))
        self._bases = SOFTEN * _logits(subject) - SHADING * shading, _logits(backdrop * (1 - SHADOW * shadow))
        self._pyramids = (
            Pyramid(STYLED if options.styled else SUBJECT, layout, self._matte),
            Pyramid(STYLED_BACKDROP if options.styled else BACKDROP, layout, 1 - self._matte),
            Pyramid(GROUND, layout, 1 - self._matte, FORESHORTENING),
        )

    def render(self, progress: float) -> tuple[Tensor, Tensor]:
        subject, backdrop, ground = (pyramid.collapse() for pyramid in self._pyramids)
        subject = torch.lerp(subject, 0.7 * _grey(subject), self._chosen)  # only light, on chosen colours
        # The pen's lines place the features, and then fade.
        lines = self._last_lines + self._first_lines * max(0, 1 - 2 * progress)
        subject = self._bases[0] + subject - lines * self._lines
        backdrop = self._bases[1] + backdrop + self._focus * ground
        picture = torch.lerp(backdrop.sigmoid(), subject.sigmoid(), self._matte)
        # Views repeat the rim beyond the picture's edge, and the gradients of all those copies would draw dashes on it.
        picture = torch.lerp(picture.detach(), picture, self._within_rim)
        if self._colourless:
            picture = _grey(picture).expand_as(picture)
        return picture, (self._smoothed * _roughness(torch.lerp(backdrop, subject, self._matte))).mean()

    def picture(self, progress: float) -> Tensor:
        return self.render(progress)[0]

    def update(self, progress: float) -> None:
        for pyramid in self._pyramids:
            pyramid.step(self._rate * min(1, 2 * (1 - progress)), self._inertia)


def _marks(ink: Tensor, pixel: float) -> tuple[Tensor, Tensor]:
    """The pen's lines, and the shading: the ink that is wider than a pen."""
    ink, brush = blurred(ink, 0.6 * pixel), int(3.5 * pixel)
    shading = grown(-grown(-ink, brush), brush)
    return ink - shading, shading


def _footing(matte: Tensor, pixel: float) -> tuple[Tensor, Tensor]:
    """The subject's contact shadow, darkest under its lowest parts; and where the ground is in focus, at its feet."""
    rows = torch.arange(matte.shape[2], device=matte.device)[:, None] / pixel
    height = (rows * (matte > 0.5)).max() - rows
    nearness = blurred((matte * (-height.clamp(min=0) / 20).exp()).amax(2, keepdim=True), 8 * pixel)
    return nearness * (-(((height - 3) / 9) ** 2)).exp(), 0.2 + (-((height / 60) ** 2)).exp()


def _grey(rgb: Tensor) -> Tensor:
    return rgb.mean(1, keepdim=True)


def _logits(rgb: Tensor) -> Tensor:
    return rgb.clamp(0.03, 0.97).logit()


def _roughness(logits: Tensor) -> Tensor:
    """The logarithm of the slope: it flattens faint texture and spares real edges."""
    green = logits[:, 1:2]
    slope = (green.diff(dim=2)[..., 1:].square() + green.diff(dim=3)[..., 1:, :].square() + 1e-4).sqrt()
    return torch.log1p(slope / 0.08)
