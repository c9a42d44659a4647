"""3x3 convolutions in a quarter of the multiplications: Winograd's F(4x4, 3x3), after Lavin and Gray (2016).

In the right basis, convolving a 6x6 tile to its central 4x4 is an elementwise product: 36 matmuls over the channels.
"""

import torch
import torch.nn.functional as F
from einops import rearrange
from torch import Tensor, nn

TILES_AT_ONCE = 512  # their transforms stay in the cache

# Evaluating polynomials at 0, 1, -1, 2, -2 and infinity, and interpolating their product.
# fmt: off
_INPUT = torch.tensor([[4, 0, -5, 0, 1, 0], [0, -4, -4, 1, 1, 0], [0, 4, -4, -1, 1, 0],
                       [0, -2, -1, 2, 1, 0], [0, 2, -1, -2, 1, 0], [0, 4, 0, -5, 0, 1.0]])
# fmt: on
_WEIGHT = torch.tensor([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
_OUTPUT = torch.tensor([[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1.0]])


def is_faster(weight: Tensor, shape: torch.Size) -> bool:
    """With few channels the changes of basis dominate, and with few pixels the fourfold weights do.

    AVX-512 doubles the speed of the direct kernel, and leaves nothing to gain.
    """
    large = weight.shape[2:] == (3, 3) and min(weight.shape[:2]) >= 128 and shape[2:].numel() >= 32 * 32
    return large and torch.backends.cpu.get_cpu_capability() != "AVX512"


class Convolution:
    """One that keeps the size of a float32 [B, C, H, W]."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        self.weight, self._bias = weight, bias
        self._matrices = _in_basis(_WEIGHT, weight.permute(2, 3, 1, 0))  # [6, 6, in, out]

    def __call__(self, x: Tensor, activation: nn.Module) -> Tensor:
        height, width = x.shape[2:]
        padded = F.pad(x.movedim(1, -1), (0, 0, 1, 1 + -width % 4, 1, 1 + -height % 4))
        tiles = rearrange(padded.unfold(1, 6, 4).unfold(2, 6, 4), "b h w c y x -> y x b h w c")
        result = x.new_empty(len(x), padded.shape[1] - 2, padded.shape[2] - 2, len(self.weight))
        places = rearrange(result, "b (h y) (w x) c -> y x b h w c", y=4, x=4)
        rows = max(1, TILES_AT_ONCE // (len(x) * tiles.shape[4]))
        for source, target in zip(tiles.split(rows, 3), places.split(rows, 3), strict=True):
            products = _in_basis(_INPUT, source).flatten(2, 4) @ self._matrices
            if self._bias is not None:
                products[1, 1] += self._bias  # the one term that every pixel of a tile gets whole
            target.copy_(_in_basis(_OUTPUT, products).view_as(target))
        return activation(result[:, :height, :width].movedim(-1, 1))


def _in_basis(matrix: Tensor, tiles: Tensor) -> Tensor:
    """`matrix` [m, n] applied along both axes of the tiles [n, n, ...]."""
    m, n = matrix.shape
    return (matrix @ (matrix @ tiles.reshape(n, -1)).view(m, n, -1)).view(m, m, *tiles.shape[2:])
