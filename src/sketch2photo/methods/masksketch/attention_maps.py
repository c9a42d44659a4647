"""Pictures of what MaskGIT's attention sees, as in the paper's second figure."""

from collections.abc import Sequence

import torch
from einops import rearrange
from PIL import Image
from torch import Tensor

from sketch2photo.images.pixels import from_square, to_square
from sketch2photo.models.tokenizer import STRIDE, Tokenizer
from sketch2photo.models.transformer import Attention, Transformer


def attention_pictures(
    tokenizer: Tokenizer, transformer: Transformer, image: Image.Image, class_index: int, layers: Sequence[int]
) -> dict[int, Image.Image]:
    """For each layer, the tokens coloured by how they attend: tokens that attend alike share a colour."""
    config, device = transformer.config, transformer.bias.device
    ids = tokenizer.encode(to_square(image, config.grid * STRIDE)[None].to(device)).flatten(1)
    tokens = torch.cat([torch.tensor([[config.codes + class_index]], device=device), ids], 1)
    pictures = {}
    for layer, attention in zip(sorted(set(layers)), transformer.attention(tokens, layers), strict=True):
        grid = principal_colours(attention).T.reshape(3, config.grid, config.grid)
        pictures[layer] = from_square(grid.repeat_interleave(STRIDE, 1).repeat_interleave(STRIDE, 2), image)
    return pictures


def principal_colours(attention: Attention) -> Tensor:
    """The first three principal components [N, 3] of the grid tokens' attention rows, each scaled to [0, 1]."""
    rows = rearrange(attention.maps()[0, :, 1:], "heads query key -> query (heads key)").cpu()
    rows = rows - rows.mean(0)
    components = torch.linalg.eigh(rows @ rows.T).eigenvectors[:, -3:].flip(1)
    low, high = components.aminmax(dim=0)
    return (components - low) / (high - low).clamp(min=1e-12)
