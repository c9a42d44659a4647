"""The models that a `Translator` holds: each is downloaded, loaded and tuned on first use, and then kept."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

from torch import Tensor

from sketch2photo.backend import Arithmetic, Backend
from sketch2photo.embedder import Embedder
from sketch2photo.models.resnet import ResNet, resnet
from sketch2photo.styles import embed_folder
from sketch2photo.weights import hub
from sketch2photo.weights.catalogue import CLIP, CLIP_RN101, RESNET, VQGAN, Converted, OnHub, maskgit_for

if TYPE_CHECKING:
    from sketch2photo.models.tokenizer import Tokenizer
    from sketch2photo.models.transformer import Transformer
    from sketch2photo.models.vqgan import Vqgan
    from sketch2photo.scoring import ClipScorer

Method = TypeVar("Method", bound=Callable[..., Any])


def _kept(method: Method) -> Method:
    """`functools.cache` would keep every Zoo, and its gigabytes, alive for ever."""

    @wraps(method)
    def kept(zoo: "Zoo", *arguments: Any) -> Any:
        key = (method.__name__, *arguments)
        if key not in zoo.held:
            zoo.held[key] = method(zoo, *arguments)
        return zoo.held[key]

    return cast(Method, kept)


class Zoo:
    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.held: dict[tuple[Any, ...], Any] = {}

    @_kept
    def clip(self) -> Embedder:
        return self.read(CLIP)

    @_kept
    def clip_critic(self, proven: Arithmetic) -> Callable[..., Tensor]:
        """The image tower again, tuned for the guidance loop."""
        backend = self.backend
        return backend.compiled(backend.tuned(self.clip().image_tower, backend.precision_for(proven)))

    @_kept
    def resnet(self) -> ResNet:
        backend = self.backend
        return backend.compiled(backend.tuned(self.read(RESNET), backend.precision_for()))

    @_kept
    def maskgit(self, size: int) -> tuple["Tokenizer", "Transformer"]:
        parts, backend = self.read(maskgit_for(size)), self.backend
        # The tokenizer runs once a picture, and rounding would move its choice of codes.
        tokenizer = backend.tuned(parts["tokenizer"], "fp32")
        return tokenizer, backend.tuned(parts["transformer"], backend.precision_for())

    @_kept
    def vqgan(self) -> "Vqgan":
        return self.backend.tuned(self.read(VQGAN)["vqgan"], self.backend.precision_for())

    @_kept
    def scorer(self) -> "ClipScorer":
        return self.read(CLIP_RN101)

    @_kept
    def style(self, folder: Path, content_hash: str, sketches: bool) -> Tensor:
        """`content_hash` tells a changed folder from the one that we kept."""
        return embed_folder(self.clip(), folder, sketches=sketches).double().mean(0).float()

    def read(self, entry: Converted | OnHub) -> Any:
        """The entry's networks, as stored. Slow imports wait here until a method needs them."""
        if isinstance(entry, Converted):
            from sketch2photo.weights import install, store

            install.download(entry)
            return store.load(entry)
        if entry is CLIP_RN101:
            from sketch2photo.scoring import ClipScorer

            return ClipScorer.load(entry, self.backend.device)
        return resnet(hub.read_tensors(entry)) if entry is RESNET else Embedder(self.backend.device)
