"""A `Translator` whose full-size models have random weights, but for those that ship in the package.

As a program, it installs random MaskGIT and VQGAN weights in the empty folder that SKETCH2PHOTO_WEIGHTS names.
"""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sketch2photo import Translator
from sketch2photo.clip.embedder import Embedder
from sketch2photo.clip.scoring import ClipScorer
from sketch2photo.methods.masksketch.networks import load_tokenizer, load_transformer
from sketch2photo.models.clip import ClipConfig, ImageTower
from sketch2photo.models.dinov2 import Dinov2
from sketch2photo.models.resnet import ResNet
from sketch2photo.models.tokenizer import Tokenizer, TokenizerConfig
from sketch2photo.models.transformer import Transformer, TransformerConfig
from sketch2photo.models.vqgan import Vqgan, VqganConfig
from sketch2photo.options import Precision
from sketch2photo.runtime.model_cache import ModelCache
from sketch2photo.weights import store
from sketch2photo.weights.catalogue import MASKGIT, MASKGIT_512, VQGAN, OnHub
from sketch2photo.weights.loaders import load_dinov2, load_image_tower, load_resnet, load_vqgan

M = TypeVar("M", bound=nn.Module)


def random_translator(device: str, precision: Precision = "auto", compile: bool = False) -> Translator:
    translator = Translator(device, precision, compile)
    translator.model_cache = _RandomModels(translator.backend)
    return translator


def randomised(model: M) -> M:
    """The same weights on every call, small enough that no activation overflows."""
    generator = torch.Generator().manual_seed(0)
    for name, weight in model.requires_grad_(False).named_parameters():
        if weight.ndim > 1 or not name.endswith("weight"):  # a norm keeps its gain of one
            weight.uniform_(-0.03, 0.03, generator=generator)
    return model.eval()


class _RandomEmbedder(Embedder):
    def __init__(self, device: torch.device) -> None:
        self.image_tower, self._device = randomised(ImageTower(ClipConfig())).to(device), device

    def embed_texts(self, *texts: str) -> Tensor:
        return F.normalize(torch.randn(len(texts), 512, generator=torch.Generator().manual_seed(0)))

    def tokenize(self, *texts: str) -> Tensor:
        return torch.zeros(len(texts), 1)


def _random_transformer(name: str) -> Transformer:
    return randomised(Transformer(TransformerConfig(grid=32 if name == MASKGIT_512.name else 16)))


def _random_scorer(entry: OnHub, device: torch.device) -> ClipScorer:
    import open_clip

    return ClipScorer(open_clip.CLIP(**open_clip.get_model_config(entry.architecture)), device)


_STAND_INS: dict[Callable[..., Any], Callable[..., Any]] = {
    Embedder: _RandomEmbedder,
    ClipScorer.load: _random_scorer,
    load_image_tower: lambda: randomised(ImageTower(ClipConfig())),
    load_dinov2: lambda: randomised(Dinov2()),
    load_tokenizer: lambda name: randomised(Tokenizer(TokenizerConfig())),
    load_transformer: _random_transformer,
    load_resnet: lambda: randomised(ResNet()),
    load_vqgan: lambda: randomised(Vqgan(VqganConfig())),
}


class _RandomModels(ModelCache):
    def _load(self, loader: Callable[..., Any], *arguments: Any) -> Any:
        return _STAND_INS.get(loader, loader)(*arguments)


def _install() -> None:
    if any(Path(os.environ["SKETCH2PHOTO_WEIGHTS"]).iterdir()):
        raise SystemExit("random weights go only into an empty folder, where they replace no real ones")
    for entry, names in ((MASKGIT, ("tokenizer", "transformer")), (VQGAN, ("vqgan",))):
        parts = []
        for name in names:
            network, config = store.ARCHITECTURES[name]
            parts.append(store.Part(name, config(), randomised(network(config())).state_dict()))
        store.save(entry, parts)


if __name__ == "__main__":
    _install()
