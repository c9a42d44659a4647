"""The VQGAN of Esser et al. 2021, assembled from taming-transformers' encoder and decoder."""

import io
from contextlib import redirect_stdout
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, ClassVar

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sketch2photo.models.parts import UpsampleConv, nearest_codes


@dataclass(frozen=True)
class VqganConfig:
    codes: int = 16384
    code_width: int = 256
    latent_width: int = 256
    width: int = 128
    multipliers: tuple[int, ...] = (1, 1, 2, 2, 4)
    blocks: int = 2

    @property
    def stride(self) -> int:
        return 1 << (len(self.multipliers) - 1)

    def taming_arguments(self) -> dict[str, Any]:
        return {
            "ch": self.width,
            "ch_mult": self.multipliers,
            "num_res_blocks": self.blocks,
            "z_channels": self.latent_width,
            "in_channels": 3,
            "out_ch": 3,
            "double_z": False,
            # These two only say where attention goes: at the coarsest level. Any size of input works.
            "resolution": self.stride,
            "attn_resolutions": (1,),
        }


class _FusedBlock(nn.Module):
    """Takes over the modules of taming's `ResnetBlock`, and runs its `x * sigmoid(x)` as one operator."""

    def __init__(self, block: Any) -> None:
        super().__init__()
        self.norm1, self.conv1, self.norm2, self.conv2 = block.norm1, block.conv1, block.norm2, block.conv2
        self.nin_shortcut = nn.Identity() if block.in_channels == block.out_channels else block.nin_shortcut

    def forward(self, x: Tensor) -> Tensor:
        x = x.float()  # the residual, whatever the convolutions return
        h = self.conv2(F.silu(self.norm2(self.conv1(F.silu(self.norm1(x))))))
        return h.float().add_(self.nin_shortcut(x))


class Vqgan(nn.Module):
    RENAMES: ClassVar = {"quantize.embedding.weight": "codebook", "upsample.conv": "upsample"}

    def __init__(self, config: VqganConfig) -> None:
        # Imported here, as the weight store names this class for every method. taming.models no longer imports.
        from taming.modules.diffusionmodules.model import Decoder, Encoder

        super().__init__()
        self.config = config
        self.encoder = Encoder(**config.taming_arguments())
        with redirect_stdout(io.StringIO()):  # taming prints its latent's shape
            self.decoder = Decoder(**config.taming_arguments())
        self.decoder.up[0].upsample = nn.Identity()
        for level in self.decoder.up[1:]:
            level.upsample = UpsampleConv(level.upsample.conv.in_channels)
        for level in self.decoder.up:
            level.block = nn.ModuleList(map(_FusedBlock, level.block))
        middle = self.decoder.mid
        middle.block_1, middle.block_2 = _FusedBlock(middle.block_1), _FusedBlock(middle.block_2)
        self.quant_conv = nn.Conv2d(config.latent_width, config.code_width, 1)
        self.post_quant_conv = nn.Conv2d(config.code_width, config.latent_width, 1)
        self.codebook = nn.Parameter(torch.empty(config.codes, config.code_width))

    def encode(self, images: Tensor) -> Tensor:
        """RGB [B, 3, H, W] in [-1, 1] to a float32 latent [B, D, h, w], not yet quantised."""
        return self.quant_conv(self.encoder(_channels_last(images))).float()

    def quantize(self, latent: Tensor) -> Tensor:
        """Each vector's nearest code, with the gradient passed straight through."""
        codes = self.codebook[nearest_codes(latent.detach(), self.codebook)].movedim(-1, 1)
        return latent + (codes - latent).detach()

    def decode(self, latent: Tensor) -> Tensor:
        """A latent [B, D, h, w] to float32 RGB [B, 3, H, W], roughly in [-1, 1] and not clipped."""
        decoder = self.decoder  # its own `forward` ends in an unfused `x * sigmoid(x)` over the largest features
        x = decoder.conv_in(self.post_quant_conv(_channels_last(latent)))
        x = decoder.mid.block_2(decoder.mid.attn_1(decoder.mid.block_1(x)))
        for level in reversed(decoder.up):
            for block, attention in zip_longest(level.block, level.attn):
                x = attention(block(x)) if attention else block(x)
            x = level.upsample(x)
        return decoder.conv_out(F.silu(decoder.norm_out(x))).float()


def _channels_last(x: Tensor) -> Tensor:
    """It spares every convolution after it a reordering."""
    return x.contiguous(memory_format=torch.channels_last)
