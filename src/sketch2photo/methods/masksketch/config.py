"""MaskSketch's presets, and the number of tokens that they mask at each step."""

import math
from dataclasses import dataclass, replace
from itertools import cycle, islice
from typing import Any, Literal

import numpy as np

from sketch2photo.options import Options


@dataclass(frozen=True)
class MaskSketchConfig:
    """The defaults are those of the released notebook."""

    steps: int = 500
    layers: tuple[int, ...] = (1, 3, 16, 20, 21, 22)  # counted from 0, as the released code does
    score: Literal["cross-entropy", "jeffreys"] = "cross-entropy"
    structure_share: float = 0.9  # lambda
    mask_rates: tuple[float, float] = (0.95, 0.35)
    mask_temperature: float = 0.0
    guidance: tuple[float, ...] = (0.6,)  # one scale for each trial
    refinement_steps: int = 0

    @classmethod
    def from_options(cls, options: Options) -> "MaskSketchConfig":
        """The preset, moved by the fidelity, and then by whatever the user set outright."""
        preset = PAPER if options.preset == "paper" else cls()
        share = options.by_fidelity(0.7, preset.structure_share, 1.0)
        guidance = options.guidance or tuple(scale * 2 * (1 - options.fidelity) for scale in preset.guidance)
        names = ("steps", "layers", "structure_share", "mask_rates", "mask_temperature")
        given: dict[str, Any] = {name: value for name in names if (value := getattr(options, name)) is not None}
        trials = tuple(islice(cycle(guidance), options.trial_count))
        return replace(replace(preset, structure_share=share, guidance=trials), **given)

    def first_count(self, tokens: int) -> int:
        """How many of the sketch's tokens are masked at the start."""
        return math.ceil(self.mask_rates[0] * tokens)

    def counts(self, tokens: int) -> list[tuple[int, int]]:
        """How many tokens each step masks again: (by structure, by confidence)."""
        # Float32, as in the released code: float64 would floor a tenth of the steps one lower.
        first, last = self.mask_rates
        left = np.maximum(1 - np.arange(1, self.steps + 1, dtype=np.float32) / self.steps, 1e-6)
        total = np.floor(self.first_count(tokens) * (last + (first - last) * left))
        counts = [(int(n * self.structure_share), int(n * (1 - self.structure_share))) for n in total]
        if not self.refinement_steps:
            return counts
        # The last guided step hands over to refinement, by masking the less confident half.
        angles = np.linspace(0, math.pi / 2, self.refinement_steps + 1)
        return counts[:-1] + [(0, int(0.5 * tokens * math.cos(angle))) for angle in angles]


PAPER = MaskSketchConfig(
    score="jeffreys", mask_rates=(0.95, 0.25), guidance=(0.0, 0.05, 0.1, 0.25), refinement_steps=32
)
