"""A `Translator` whose full-size models have random weights."""

from typing import Any, TypeVar

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sketch2photo import Translator
from sketch2photo.embedder import Embedder
from sketch2photo.models.clip import ClipConfig, ImageTower
from sketch2photo.models.resnet import ResNet
from sketch2photo.models.tokenizer import Tokenizer, TokenizerConfig
from sketch2photo.models.transformer import Transformer, TransformerConfig
from sketch2photo.models.vqgan import Vqgan, VqganConfig
from sketch2photo.options import Precision
from sketch2photo.weights.catalogue import CLIP_RN101, MASKGIT_512, RESNET, VQGAN, Converted, OnHub
from sketch2photo.zoo import Zoo

M = TypeVar("M", bound=nn.Module)


def random_translator(device: str, precision: Precision = "auto", compile: bool = False) -> Translator:
    translator = Translator(device, precision, compile)
    translator.zoo = _RandomZoo(translator.backend)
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


class _RandomZoo(Zoo):
    def read(self, entry: Converted | OnHub) -> Any:
        if entry is VQGAN:
            return {"vqgan": randomised(Vqgan(VqganConfig()))}
        if isinstance(entry, Converted):
            transformer = Transformer(TransformerConfig(grid=32 if entry is MASKGIT_512 else 16))
            return {"tokenizer": randomised(Tokenizer(TokenizerConfig())), "transformer": randomised(transformer)}
        if entry is CLIP_RN101:
            import open_clip

            from sketch2photo.scoring import ClipScorer

            return ClipScorer(open_clip.CLIP(**open_clip.get_model_config(entry.architecture)), self.backend.device)
        return randomised(ResNet()) if entry is RESNET else _RandomEmbedder(self.backend.device)
