"""One typed loader a model. Each downloads what is missing, and returns frozen float32 networks on the CPU."""

from typing import Any

from sketch2photo.models.clip import ClipConfig, ImageTower, towers
from sketch2photo.models.dinov2 import Dinov2, dinov2
from sketch2photo.models.resnet import ResNet, resnet
from sketch2photo.models.tokenizer import Tokenizer
from sketch2photo.models.transformer import Transformer
from sketch2photo.models.vqgan import Vqgan
from sketch2photo.weights import hub, install, store
from sketch2photo.weights.catalogue import CLIP, DINOV2, RESNET, VQGAN, Converted, find_converted


def load_image_tower() -> ImageTower:
    return towers(hub.read_tensors(CLIP), ClipConfig())[0]


def load_dinov2() -> Dinov2:
    return dinov2(hub.read_tensors(DINOV2))


def load_resnet() -> ResNet:
    return resnet(hub.read_tensors(RESNET))


def load_maskgit(name: str) -> tuple[Tokenizer, Transformer]:
    networks = _installed(find_converted(name))
    return networks["tokenizer"], networks["transformer"]


def load_vqgan() -> Vqgan:
    return _installed(VQGAN)["vqgan"]


def _installed(entry: Converted) -> dict[str, Any]:
    install.download(entry)
    return store.load(entry)
