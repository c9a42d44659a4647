"""The planner: from a drawing to the DINOv2 tokens, matte and colours of the photo that it shows. We train it."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sketch2photo.models.dinov2 import TOKEN_WIDTH

GRID = 16  # tokens a side of a subject's square, in training and in use
CELL = 16  # pixels of the drawing to a token
TEXT_WIDTH = 512
HEAD_WIDTH = 64
MATTE_FEATURES, MATTE_WIDTH = 8, 32
LOOK_TOKEN, LOOK_COLOUR = slice(None, -4), slice(-4, -1)  # where a look holds each
COLOUR_SCALE = 8  # makes a look's colour about as large as its components


@dataclass(frozen=True)
class PlannerConfig:
    width: int = 320
    depth: int = 6
    components: int = 192  # of a look's token

    @property
    def look_width(self) -> int:
        return self.components + 4


class Plan(NamedTuple):
    """Maps over one frame, each at its own resolution."""

    tokens: Tensor  # [B, 1152, h, w], standardised
    matte: Tensor  # [B, 1, 8 h, 8 w] logits
    colours: Tensor  # [B, 6, 2 h, 2 w]: the subject's RGB and the backdrop's, each continued behind the other


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.mix = nn.Conv2d(width, width, 3, padding=1, groups=width)  # the only sense of place, so any grid will do
        self.qkv, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.up, self.down = nn.Linear(width, 3 * width), nn.Linear(3 * width, width)

    def forward(self, x: Tensor) -> Tensor:
        """[B, h, w, D]."""
        x = x + self.mix(_normed(x).movedim(-1, 1)).movedim(1, -1)
        q, k, v = self.qkv(_normed(x)).flatten(1, 2).unflatten(-1, (3, -1, HEAD_WIDTH)).permute(2, 0, 3, 1, 4)
        mixed = ((q * HEAD_WIDTH**-0.5) @ k.mT).softmax(-1) @ v  # on a CPU this trains faster than the fused kernel
        x = x + self.out(mixed.transpose(1, 2).reshape(x.shape))
        return x + self.down(F.silu(self.up(_normed(x))))


class Planner(nn.Module):
    """A *look* describes a region of a photo: its mean token in `basis`, its mean colour, and a 1. Zeros mean any."""

    basis: Tensor

    def __init__(self, config: PlannerConfig) -> None:
        super().__init__()
        self.config, width = config, config.width
        self.register_buffer("basis", torch.zeros(config.components, TOKEN_WIDTH))
        self.tokens_in, self.ink_in = nn.Linear(TOKEN_WIDTH, width), nn.Linear(8 * 8 + 3 * 2 * 2, width)
        self.text_in, self.looks_in = nn.Linear(TEXT_WIDTH, width), nn.Linear(2 * config.look_width, width)
        self.blocks = nn.Sequential(*(Block(width) for _ in range(config.depth)))
        self.tokens_out, self.colours_out = nn.Linear(width, TOKEN_WIDTH), nn.Linear(width, 6 * 2 * 2)
        self.matte_out = nn.Linear(width, MATTE_FEATURES * 4 * 4)
        self.snap = nn.Sequential(  # moves the matte's edge onto the strokes
            *(nn.Conv2d(MATTE_FEATURES + 4 * 4, MATTE_WIDTH, 3, padding=1), nn.SiLU()),
            *(nn.Conv2d(MATTE_WIDTH, MATTE_WIDTH, 3, padding=1), nn.SiLU()),
            *(nn.Conv2d(MATTE_WIDTH, 2 * 2, 1), nn.PixelShuffle(2)),
        )
        self.skip = nn.Parameter(torch.zeros(TOKEN_WIDTH))

    def forward(self, drawing: Tensor, tokens: Tensor, text: Tensor, subject: Tensor, backdrop: Tensor) -> Plan:
        """From a drawing [B, 3, 16 h, 16 w] in [0, 1] and its standardised tokens [B, 1152, h, w].

        The conditions are maps [B, C, h, w], or [B, C, 1, 1] if they are the same everywhere: the unit content of the
        subject's name in CLIP's space, and the looks of the subject and of the backdrop.
        """
        ink, tint = 1 - drawing.amin(1, keepdim=True), F.avg_pool2d(1 - drawing, 8)
        marks = torch.cat([F.pixel_unshuffle(F.avg_pool2d(ink, 2), 8), F.pixel_unshuffle(tint, 2)], 1)
        marks, tokens, text, subject, backdrop = (
            t.movedim(1, -1) for t in (marks, tokens, text, *torch.broadcast_tensors(subject, backdrop))
        )
        x = self.tokens_in(tokens) + self.ink_in(3 * marks) + self.text_in(text * TEXT_WIDTH**0.5 / 2)
        x = _normed(self.blocks(x + self.looks_in(torch.cat([subject, backdrop], -1))))

        features = F.pixel_shuffle(self.matte_out(x).movedim(-1, 1), 4)
        matte = self.snap(torch.cat([features, F.pixel_unshuffle(2 * ink, 4)], 1)).float()
        matte = 3 * (matte + F.interpolate(features[:, :1].float(), scale_factor=2, mode="bilinear"))

        # The network predicts only how each place differs from the look of its region.
        share = F.avg_pool2d(matte.detach().sigmoid(), 8).movedim(1, -1)
        mean = torch.lerp(backdrop, subject, share)[..., LOOK_TOKEN] @ self.basis
        planned = (mean + self.tokens_out(x) + self.skip * tokens).movedim(-1, 1)
        colour = torch.cat([subject[..., LOOK_COLOUR], backdrop[..., LOOK_COLOUR]], -1).repeat_interleave(4, -1)
        colours = F.pixel_shuffle((self.colours_out(x) + colour).movedim(-1, 1), 2)
        return Plan(planned.float(), matte, colours.float() / COLOUR_SCALE + 0.5)

    def look(self, token: Tensor, colour: Tensor) -> Tensor:
        """[..., components + 4], from a region's mean token [..., 1152] and mean RGB [..., 3]."""
        return F.pad(torch.cat([token @ self.basis.T, COLOUR_SCALE * (colour - 0.5)], -1), (0, 1), value=1)


def colour_of(looks: Tensor) -> Tensor:
    """The mean RGB [..., 3] of looks [..., C]."""
    return looks[..., LOOK_COLOUR] / COLOUR_SCALE + 0.5


def recoloured(look: Tensor, colour: Tensor) -> Tensor:
    """The look [C] with another mean RGB [3]."""
    return torch.cat([look[LOOK_TOKEN], COLOUR_SCALE * (colour - 0.5), look[-1:]])


def lowness(rows: int) -> Tensor:
    """[rows, 1]: how far each row's backdrop has gone from the upper look to the lower."""
    return (torch.linspace(-1, 1, rows)[:, None] / 1.2 + 0.5).clamp(0, 1)


def _normed(x: Tensor) -> Tensor:
    return F.layer_norm(x, x.shape[-1:])
