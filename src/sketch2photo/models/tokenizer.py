"""MaskGIT's image tokenizer (Chang et al. 2022), following the official JAX code."""

from dataclasses import dataclass
from typing import ClassVar

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sketch2photo.models.parts import UpsampleConv, nearest_codes

STRIDE = 16


@dataclass(frozen=True)
class TokenizerConfig:
    widths: tuple[int, ...] = (128, 128, 256, 256, 512)
    codes: int = 1024
    code_width: int = 256


def _norm(width: int) -> nn.GroupNorm:
    return nn.GroupNorm(32, width, eps=1e-6)  # Flax's default; the PyTorch port uses 1e-5


class ResBlock(nn.Module):
    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        self.norm0, self.conv0 = _norm(before), nn.Conv2d(before, after, 3, padding=1, bias=False)
        self.norm1, self.conv1 = _norm(after), nn.Conv2d(after, after, 3, padding=1, bias=False)
        self.conv_res = nn.Conv2d(after, after, 1, bias=False) if before != after else None

    def forward(self, x: Tensor) -> Tensor:
        h = self.conv0(F.silu(self.norm0(x)))
        h = self.conv1(F.silu(self.norm1(h)))
        # Where the width changes, the shortcut reads h and x is dropped. The weights were trained that way.
        return h + (x if self.conv_res is None else self.conv_res(h))


def _group(before: int, after: int, *resample: nn.Module) -> nn.Sequential:
    return nn.Sequential(ResBlock(before, after), ResBlock(after, after), *resample)


class Coder(nn.Module):
    """The encoder and the decoder differ only in their parts."""

    def __init__(self, conv_in: nn.Conv2d, groups: list[nn.Sequential], conv_out: nn.Conv2d) -> None:
        super().__init__()
        self.conv_in, self.res_blocks = conv_in, nn.Sequential(*groups)
        self.norm_out, self.conv_out = _norm(conv_out.in_channels), conv_out

    def forward(self, x: Tensor) -> Tensor:
        x = x.contiguous(memory_format=torch.channels_last)
        return self.conv_out(F.silu(self.norm_out(self.res_blocks(self.conv_in(x)))))


class Tokenizer(nn.Module):
    # The port keeps a parameterless upsampling layer in slot 2 of a group.
    RENAMES: ClassVar = {"quantizer.codebook.weight": "codebook", ".3.weight": ".2.weight", ".3.bias": ".2.bias"}

    def __init__(self, config: TokenizerConfig) -> None:
        super().__init__()
        a, b, c, d, e = config.widths
        self.codebook = nn.Parameter(torch.empty(config.codes, config.code_width))
        pooled = [_group(before, after, nn.AvgPool2d(2)) for before, after in ((a, a), (a, b), (b, c), (c, d))]
        self.encoder = Coder(
            nn.Conv2d(3, a, 3, padding=1, bias=False),
            [*pooled, _group(d, e), _group(e, e)],
            nn.Conv2d(e, config.code_width, 1),
        )
        doubled = [_group(before, after, UpsampleConv(after)) for before, after in ((e, e), (e, d), (d, c), (c, b))]
        self.decoder = Coder(
            nn.Conv2d(config.code_width, e, 3, padding=1),
            [_group(e, e), *doubled, _group(b, a)],
            nn.Conv2d(a, 3, 3, padding=1),
        )

    def encode(self, images: Tensor) -> Tensor:
        """RGB [B, 3, H, W] in [0, 1] to code ids [B, H / 16, W / 16]."""
        return nearest_codes(self.encoder(images), self.codebook)

    def decode(self, ids: Tensor) -> Tensor:
        """Code ids [B, h, w] to RGB [B, 3, 16 h, 16 w], roughly in [0, 1] and not clipped."""
        return self.decoder(self.codebook[ids].movedim(-1, 1))
