"""CLIP ViT-B/32 (Radford et al. 2021): open_clip's `ViT-B-32-quickgelu`, to which the tests hold it.

It is spelled out because the guidance loop needs what open_clip lacks: views of only some patches, a last block that
computes one token, plain linear layers to quantise, and an import that takes no seconds.
"""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from einops import rearrange
from torch import Tensor, nn

from sketch2photo.models.parts import State, assemble, damped, renamed

MEAN = (0.48145466, 0.4578275, 0.40821073)
STD = (0.26862954, 0.26130258, 0.27577711)
RESOLUTION = 224
PATCH = 32
GRID = RESOLUTION // PATCH
CONTEXT = 77
HEAD_WIDTH = 64
ATTENTION_GRADIENT, MLP_GRADIENT = 0.6, 0.75
QUICK = 1.702  # QuickGELU is silu(QUICK x) / QUICK, and the inner factor is folded into the weights


@dataclass(frozen=True)
class ClipConfig:
    image_width: int = 768
    text_width: int = 512
    depth: int = 12
    embedding: int = 512
    vocabulary: int = 49408


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.ln_1, self.ln_2 = nn.LayerNorm(width), nn.LayerNorm(width)
        self.qk, self.v, self.out = nn.Linear(width, 2 * width), nn.Linear(width, width), nn.Linear(width, width)
        self.up, self.down = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)

    def forward(self, x: Tensor, *, causal: bool = False, first_only: bool = False, smooth: bool = False) -> Tensor:
        normed = self.ln_1(damped(x, ATTENTION_GRADIENT) if smooth else x)
        qk = self.qk(normed.detach() if smooth else normed)
        q, k = qk.unflatten(-1, (2, -1, HEAD_WIDTH)).permute(2, 0, 3, 1, 4).contiguous()  # [B, heads, N, d]
        v = self.v(normed).unflatten(-1, (-1, HEAD_WIDTH)).transpose(1, 2)
        if first_only:
            x, q = x[:, :1], q[:, :, :1]
        # With so few tokens the fused kernel gains nothing, and on a CPU its backward pass is ten times slower.
        logits = q @ k.mT * HEAD_WIDTH**-0.5
        if causal:
            logits = logits + torch.full_like(logits, -torch.inf).triu(1)
        x = x + self.out((logits.softmax(-1) @ v).transpose(1, 2).flatten(2))
        normed = self.ln_2(damped(x, MLP_GRADIENT) if smooth else x)
        return x.add(self.down(F.silu(self.up(normed))), alpha=1 / QUICK)


class ImageTower(nn.Module):
    def __init__(self, config: ClipConfig) -> None:
        super().__init__()
        width = config.image_width
        self.patches = nn.Linear(3 * PATCH**2, width, bias=False)
        self.class_embedding = nn.Parameter(torch.empty(width))
        self.positional_embedding = nn.Parameter(torch.empty(1 + GRID**2, width))
        self.ln_pre, self.ln_post = nn.LayerNorm(width), nn.LayerNorm(width)
        self.blocks = nn.ModuleList(Block(width) for _ in range(config.depth))
        self.proj = nn.Parameter(torch.empty(width, config.embedding))

    def forward(self, patches: Tensor, places: Tensor | None = None) -> Tensor:
        """RGB patches [B, N, 3, 32, 32] in [0, 1] to unit float32 embeddings [B, E].

        The patches are all 49 in order, or any of them with their `places` [B, N] in the grid. In that case gradients
        are damped and take the attention as fixed, which makes them less noisy.
        """
        channels = [(channel - mean) / std for channel, mean, std in zip(patches.unbind(2), MEAN, STD, strict=True)]
        x = self.patches(torch.stack(channels, 2).flatten(2).to(self.proj.dtype))
        x = x + (self.positional_embedding[1:] if places is None else self.positional_embedding[1:][places])
        first = (self.class_embedding + self.positional_embedding[0]).expand(len(x), 1, -1)
        x = self.ln_pre(torch.cat([first, x], 1))
        for block in self.blocks:
            x = block(x, first_only=block is self.blocks[-1], smooth=places is not None)
        return F.normalize((self.ln_post(x[:, 0]) @ self.proj).float(), dim=-1)


def to_patches(images: Tensor) -> Tensor:
    """[B, 3, 224, 224] to [B, 49, 3, 32, 32]."""
    return rearrange(images, "b c (h y) (w x) -> b (h w) c y x", y=PATCH, x=PATCH)


class TextTower(nn.Module):
    def __init__(self, config: ClipConfig) -> None:
        super().__init__()
        width = config.text_width
        self.token_embedding = nn.Parameter(torch.empty(config.vocabulary, width))
        self.positional_embedding = nn.Parameter(torch.empty(CONTEXT, width))
        self.blocks = nn.ModuleList(Block(width) for _ in range(config.depth))
        self.ln_final = nn.LayerNorm(width)
        self.text_projection = nn.Parameter(torch.empty(width, config.embedding))

    def forward(self, tokens: Tensor) -> Tensor:
        """Token ids [B, N], zero-padded, to unit embeddings [B, E]. Attention is causal, so N need not be 77."""
        x = self.token_embedding[tokens] + self.positional_embedding[: tokens.shape[1]]
        for block in self.blocks:
            x = block(x, causal=True)
        ends = x[torch.arange(len(x)), tokens.argmax(1)]  # the end marker has the highest id
        return F.normalize(self.ln_final(ends) @ self.text_projection, dim=-1)


_RENAMES = {
    "transformer.resblocks": "blocks",
    "attn.in_proj_": "qkv.",
    "attn.out_proj": "out",
    "mlp.c_fc": "up",
    "mlp.c_proj": "down",
    "conv1": "patches",
    "token_embedding.weight": "token_embedding",
}


def towers(state: State, config: ClipConfig) -> tuple[ImageTower, TextTower]:
    """Both towers over the tensors of an open_clip state dict."""
    state = renamed(state, _RENAMES)
    del state["logit_scale"]
    for key in [key for key in state if ".qkv." in key]:
        tensor = state.pop(key)
        state[key.replace("qkv", "qk")], state[key.replace("qkv", "v")] = tensor.split(2 * len(tensor) // 3)
    folded = ("ln_2.weight", "ln_2.bias", "up.bias", "down.bias")
    state |= {key: tensor * QUICK for key, tensor in state.items() if key.endswith(folded)}
    visual = {key.removeprefix("visual."): state.pop(key) for key in list(state) if key.startswith("visual.")}
    visual["patches.weight"] = visual["patches.weight"].flatten(1)
    return assemble(lambda: ImageTower(config), visual), assemble(lambda: TextTower(config), state)
