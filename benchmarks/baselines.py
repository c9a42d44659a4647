"""Each method as it would first be written: stock modules, eager mode, float32. Each calls `tick` after a step."""

import io
from collections.abc import Callable
from contextlib import redirect_stdout

import open_clip
import torch
import torch.nn.functional as F
from taming.modules.diffusionmodules.model import Decoder
from torch import Tensor, nn

from benchmarks.meters import Loop
from benchmarks.stand_ins import randomised
from sketch2photo.methods.clip_vqgan.canvas import RATE
from sketch2photo.methods.clip_vqgan.views import CUTOUT, SHIFT, VIEWS
from sketch2photo.methods.masksketch.config import MaskSketchConfig
from sketch2photo.models.transformer import TransformerConfig
from sketch2photo.models.vqgan import VqganConfig
from sketch2photo.weights.catalogue import CLIP


class _MaskGit(nn.Module):
    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        width = config.width
        self.tokens = nn.Embedding(config.mask_token + 1, width)
        self.places = nn.Parameter(torch.empty(1 + config.grid**2, width))
        self.norm = nn.LayerNorm(width)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(width, config.heads, config.hidden, batch_first=True)
            for _ in range(config.depth)
        )
        self.head = nn.Sequential(nn.Linear(width, width), nn.GELU("tanh"), nn.LayerNorm(width))

    def forward(self, ids: Tensor, wanted: tuple[int, ...] = ()) -> tuple[Tensor, list[Tensor]]:
        x, maps = self.norm(self.tokens(ids) + self.places), []
        for index, layer in enumerate(self.layers):
            attended, weights = layer.self_attn(x, x, x, need_weights=index in wanted, average_attn_weights=False)
            maps += [weights] if index in wanted else []
            x = layer.norm1(x + attended)
            x = layer.norm2(x + layer.linear2(F.gelu(layer.linear1(x), approximate="tanh")))
        return self.head(x) @ self.tokens.weight.T, maps


def masksketch(device: torch.device) -> Loop:
    """The `standard` preset's step: two passes for guided logits, and one for the attention maps."""
    config, preset = TransformerConfig(), MaskSketchConfig()
    model = randomised(_MaskGit(config)).to(device)
    torch.backends.mha.set_fastpath_enabled(False)  # it is no faster at this size, and hides its work from the counter

    def loop(steps: int, tick: Callable[[], None]) -> None:
        ids = torch.randint(config.codes, (1, 1 + config.grid**2), device=device)
        guide = torch.stack(model(ids, preset.layers)[1]) + 1e-12
        log_guide = guide.log()
        for by_structure, by_confidence in preset.counts(config.grid**2)[:steps]:
            logits, other = model(torch.cat([ids, ids]))[0][..., : config.codes]
            probabilities = (logits + preset.guidance[0] * (logits - other)).softmax(-1)
            ids = torch.where(ids == config.mask_token, probabilities.multinomial(1).T, ids)
            maps = torch.stack(model(ids, preset.layers)[1]) + 1e-12
            structure = (guide * maps.log() + maps * log_guide).sum(-1).mean((0, 1, 2))
            confidence = probabilities.gather(1, ids.T)[:, 0]
            for scores, count in ((structure, by_structure), (confidence, by_confidence)):
                ids[0, scores.topk(count, largest=False).indices] = config.mask_token
            tick()

    return loop


def clip_vqgan(device: torch.device) -> Loop:
    """taming's decoder at 256 px, and 32 views through open_clip."""
    config = VqganConfig()
    with redirect_stdout(io.StringIO()):
        decoder = nn.Sequential(nn.Conv2d(256, 256, 1), Decoder(**config.taming_arguments()))
    decoder, codebook = randomised(decoder).to(device), torch.randn(config.codes, config.code_width, device=device)
    clip = randomised(open_clip.CLIP(**open_clip.get_model_config(CLIP.architecture)).visual).to(device)
    target = F.normalize(torch.randn(512, device=device), dim=0)

    def loop(steps: int, tick: Callable[[], None]) -> None:
        latent = torch.randn(1, 16, 16, config.code_width, device=device, requires_grad=True)
        adam = torch.optim.Adam([latent], RATE)
        for _ in range(steps):
            codes = codebook[(codebook.square().sum(1) - 2 * latent.detach() @ codebook.T).argmin(-1)]
            image = decoder((latent + (codes - latent).detach()).movedim(-1, 1)).add(1).div(2).clamp(0, 1)
            (-F.normalize(clip(_views(image))) @ target).mean().backward()
            adam.step()
            adam.zero_grad()
            latent.data.clamp_(*codebook.aminmax(dim=0))
            tick()

    return loop


def _views(image: Tensor) -> Tensor:
    brightness, saturation, contrast = torch.rand(3, VIEWS, 1, 1, 1, device=image.device)
    views = F.interpolate(image, 224, mode="bilinear", antialias=True) + (brightness - 0.5) / 2
    views = torch.lerp(views.mean(1, keepdim=True), views, 2 * saturation)
    views = torch.lerp(views.mean((1, 2, 3), keepdim=True), views, contrast + 0.5)
    shift, hole = int(224 * SHIFT), int(224 * CUTOUT)
    offsets, holes = torch.randint(2 * shift, (VIEWS, 2)).tolist(), torch.randint(224 - hole, (VIEWS, 2)).tolist()
    padded = F.pad(views, [shift] * 4).unbind()
    kept = torch.ones(VIEWS, 1, 224, 224, device=image.device)
    for mask, (y, x) in zip(kept, holes, strict=True):
        mask[:, y : y + hole, x : x + hole] = 0
    return torch.stack([view[:, y : y + 224, x : x + 224] for view, (y, x) in zip(padded, offsets, strict=True)]) * kept
