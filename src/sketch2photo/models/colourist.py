"""The colourist: from a subject's tokens and its mean colour to the colour of each part. We train it.

The planner's colours are nearly flat. This network learned from real tokens that a red car's tyres are not red.
"""

import torch.nn.functional as F
from torch import Tensor, nn

from sketch2photo.models.dinov2 import TOKEN_WIDTH

WIDTH = 192


class Colourist(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.tokens_in, self.changes_out = nn.Linear(TOKEN_WIDTH, WIDTH), nn.Linear(WIDTH, 5)

    def forward(self, tokens: Tensor, colour: Tensor) -> Tensor:
        """RGB [..., 3], from standardised tokens [..., 1152] less the subject's mean, and its mean RGB [..., 3]."""
        saturation, brightness, tint = self.changes_out(F.silu(self.tokens_in(tokens))).float().split([1, 1, 3], -1)
        grey = colour.mean(-1, keepdim=True)
        return colour + 2 * saturation * (colour - grey) + 0.5 * brightness * grey + 0.1 * tint
