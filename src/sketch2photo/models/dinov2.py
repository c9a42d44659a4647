"""DINOv2-small (Oquab et al. 2023): transformers' `Dinov2Model`, to which the tests hold it.

It is spelled out to return its middle layers, to take gradients with the attention fixed, and to import at once.
"""

import torch
import torch.nn.functional as F
from einops import rearrange
from torch import Tensor, nn

from sketch2photo.models.parts import State, assemble, damped

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
PATCH, WIDTH, HEADS, DEPTH, TRAINED_GRID = 14, 384, 6, 12, 37
TAPS = (5, 8, 11)  # the last alone says what a patch shows, but not how it is shaped
TOKEN_WIDTH = len(TAPS) * WIDTH
EPSILON = 1e-6
ATTENTION_GRADIENT, MLP_GRADIENT = 0.6, 0.85


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(WIDTH, EPSILON), nn.LayerNorm(WIDTH, EPSILON)
        self.qk, self.v, self.out = nn.Linear(WIDTH, 2 * WIDTH), nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, WIDTH)
        self.mlp = nn.Sequential(nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH))

    def forward(self, x: Tensor) -> Tensor:
        normed = self.norm1(damped(x, ATTENTION_GRADIENT))
        q, k = self.qk(normed.detach()).unflatten(-1, (2, HEADS, -1)).permute(2, 0, 3, 1, 4)  # [B, heads, N, d]
        v = self.v(normed).unflatten(-1, (HEADS, -1)).transpose(1, 2)
        # On a CPU the fused kernel is slower than these matmuls, and its backward pass far slower.
        mixed = ((q * q.shape[-1] ** -0.5) @ k.mT).softmax(-1) @ v
        x = x + self.out(mixed.transpose(1, 2).flatten(2))
        return x + self.mlp(self.norm2(damped(x, MLP_GRADIENT)))


class Dinov2(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.patches = nn.Linear(3 * PATCH**2, WIDTH)
        self.class_token = nn.Parameter(torch.empty(WIDTH))
        self.positions = nn.Parameter(torch.empty(1, WIDTH, TRAINED_GRID, TRAINED_GRID))
        self.blocks = nn.ModuleList(Block() for _ in range(DEPTH))
        self.norm = nn.LayerNorm(WIDTH, EPSILON)

    def forward(self, images: Tensor, places: Tensor | None = None, taps: int = len(TAPS)) -> tuple[Tensor, Tensor]:
        """RGB [B, 3, 14 h, 14 w] in [0, 1] to float32 tokens [B, 384 taps, h, w] and class tokens [B, 384].

        A token is the first `taps` tapped layers side by side, each normalised. Given `places` [B, N] in the grid, the
        network sees only those patches, and their tokens are one row. Gradients are damped and take the attention
        as fixed, which makes them less noisy.
        """
        grid = (images.shape[2] // PATCH, images.shape[3] // PATCH)
        mean, std = images.new_tensor([MEAN, STD])[..., None, None]
        patches = rearrange((images - mean) / std, "b c (h y) (w x) -> b (h w) (c y x)", y=PATCH, x=PATCH)
        positions = F.interpolate(self.positions, grid, mode="bicubic").flatten(2).mT
        if places is not None:
            patches, positions, grid = patches.take_along_dim(places[..., None], 1), positions[0, places], (1, -1)
        x, found = torch.cat([self.class_token.expand(len(images), 1, -1), self.patches(patches) + positions], 1), []
        for index in range(TAPS[taps - 1] + 1):
            x = self.blocks[index](x)
            if index in TAPS:
                found.append(self.norm(x) if index == DEPTH - 1 else F.layer_norm(x, (WIDTH,), eps=EPSILON))
        return torch.cat(found, -1)[:, 1:].unflatten(1, grid).movedim(-1, 1), found[-1][:, 0]


def dinov2(state: State) -> Dinov2:
    """The network over a transformers state dict, with each layer scale folded into the layer before it."""
    positions = state["embeddings.position_embeddings"][0]
    ours = {
        "class_token": state["embeddings.cls_token"][0, 0] + positions[0],
        "positions": positions[1:].T.reshape(1, WIDTH, TRAINED_GRID, TRAINED_GRID),
        "patches.weight": state["embeddings.patch_embeddings.projection.weight"].flatten(1),
        "patches.bias": state["embeddings.patch_embeddings.projection.bias"],
    }
    for kind in ("weight", "bias"):
        ours[f"norm.{kind}"] = state[f"layernorm.{kind}"]
        for index in range(DEPTH):
            ours |= {f"blocks.{index}.{name}.{kind}": tensor for name, tensor in _block(state, index, kind).items()}
    return assemble(Dinov2, ours)


def _block(state: State, index: int, kind: str) -> State:
    def theirs(name: str, scale: str | None = None) -> Tensor:
        tensor = state[f"encoder.layer.{index}.{name}.{kind}"]
        if scale is None:
            return tensor
        return tensor * state[f"encoder.layer.{index}.{scale}.lambda1"].view(-1, *[1] * (tensor.ndim - 1))

    return {
        "norm1": theirs("norm1"),
        "qk": torch.cat([theirs("attention.attention.query"), theirs("attention.attention.key")]),
        "v": theirs("attention.attention.value"),
        "out": theirs("attention.output.dense", "layer_scale1"),
        "norm2": theirs("norm2"),
        "mlp.0": theirs("mlp.fc1"),
        "mlp.2": theirs("mlp.fc2", "layer_scale2"),
    }
