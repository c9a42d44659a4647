"""Swatches: the statistics of real grass, sand, brick and so on, from which new texture is drawn. None holds pixels."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import torch
import torch.nn.functional as F
from safetensors.torch import load_file
from torch import Tensor

from sketch2photo.images.pixels import resized
from sketch2photo.methods.clip_layers.looks import drawn

PATH = Path(__file__).parents[3] / "data" / "swatches.safetensors"
SIDE = 128  # the pixels across the windows that were measured
BANDS, SHADES = 12, 12
CANDIDATES, SPREAD = 8, 0.025  # how many swatches a name may get, and how much worse than the best one may rank
BY_AGREEMENT = 0.15  # how much it counts that a swatch is like the other candidates, which keeps strays out
OWN = 0.5  # the drawn swatch's share; the rest is typical of the candidates
STRIDE = 0.754878  # irrational, so that neighbouring seeds draw far apart


@dataclass(frozen=True)
class Swatch:
    token: Tensor  # [1152], DINOv2's mean, standardised
    palette: Tensor  # [SHADES, 3], from the darkest pixels' RGB to the lightest's
    spectrum: Tensor  # [BANDS, BANDS], the logarithm of the amplitude, by the frequency's `band` down and across

    def grain(self, noise: Tensor, across: float, down: float) -> Tensor:
        """White `noise` [H, W] with this spectrum, magnified by these factors, at unit variance."""
        height, width = noise.shape
        frequencies = torch.fft.rfftfreq(width) * across, torch.fft.fftfreq(height).abs() * down
        places = torch.stack(torch.meshgrid(*map(band, frequencies), indexing="xy"), -1) * 2 / BANDS - 1
        logs = F.grid_sample(self.spectrum[None, None], places[None], padding_mode="border", align_corners=False)
        unmeasured = (places - 1).clamp(min=0).sum(-1)  # finer than the swatch's pixels
        grain = torch.fft.irfft2(torch.fft.rfft2(noise) * (logs[0, 0] - 6 * unmeasured).exp(), noise.shape)
        return (grain - grain.mean()) / (grain.std(correction=0) + 1e-9)

    def coloured(self, grain: Tensor) -> Tensor:
        """RGB [1, 3, H, W] with this palette, from a `grain` [H, W]."""
        shades = resized(self.palette.T[None, :, None], (1, 256))[0, :, 0]
        return shades[:, (torch.special.ndtr(grain) * 255).long()][None]

    def recoloured(self, colour: Tensor, share: float = 1) -> "Swatch":
        """With its mean moved towards `colour` [3], and its shades in proportion."""
        mean = self.palette.mean(0) + 0.02
        tinted = colour * self.palette.mean(1, keepdim=True) / mean.mean()
        return Swatch(self.token, self.palette.lerp(tinted, share).clamp(0, 1), self.spectrum)


def band(frequency: Tensor) -> Tensor:
    """From 0 to `BANDS`, evenly in the logarithm, for a frequency from 0 to half a cycle a pixel."""
    return BANDS * torch.log1p(frequency * SIDE) / torch.tensor(SIDE / 2).log1p()


def choose_swatch(text: Tensor, seed: int) -> Swatch:
    """A swatch for the surface whose name has the content `text` [E]."""
    table = _table()
    scores, rows = (table["contents"] @ text - table["commonness"]).topk(CANDIDATES)
    tokens, palettes, spectra = (table[key][rows] for key in ("tokens", "palettes", "spectra"))
    agreement = F.cosine_similarity(tokens, tokens.mean(0)) - (palettes - palettes.median(0).values).abs().mean((1, 2))
    odds = ((scores + BY_AGREEMENT * agreement) / SPREAD).softmax(0)
    shares = odds.lerp(F.one_hot(torch.tensor(drawn(odds, seed, STRIDE)), CANDIDATES).float(), OWN)
    return Swatch(*(torch.tensordot(shares, rows, 1) for rows in (tokens, palettes, spectra)))


@cache
def _table() -> dict[str, Tensor]:
    """Columns are stored as bytes, each with its scale."""
    stored = load_file(PATH)
    return {key: stored[key] * stored[f"scales.{key}"] for key in stored if not key.startswith("scales.")}
