"""Images and text to unit vectors in CLIP's space."""

import copy
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import torch
from PIL import Image, ImageOps
from torch import Tensor

from sketch2photo.errors import UsageError
from sketch2photo.images.pixels import to_tensor
from sketch2photo.models.clip import CONTEXT, RESOLUTION, ClipConfig, ImageTower, to_patches, towers
from sketch2photo.sketch.framing import Square
from sketch2photo.weights import hub
from sketch2photo.weights.catalogue import CLIP


class Embedder:
    """CLIP ViT-B/32 in float32. Its weights are mapped, so a tower takes no memory until it is used."""

    def __init__(self, device: torch.device) -> None:
        image_tower, self._text_tower = towers(hub.read_tensors(CLIP), ClipConfig())
        self.image_tower, self._device = image_tower.to(device), device
        self._texts: dict[tuple[str, ...], Tensor] = {}

    def with_image_tower(self, image_tower: ImageTower) -> Self:
        """The same, but seeing through a tuned tower."""
        other = copy.copy(self)
        other.image_tower = image_tower
        return other

    def embed_image(self, image: Image.Image) -> Tensor:
        """[E], from the image's central square."""
        return self._embed([image])[0]

    def embed_sketch(self, sketch: Image.Image) -> Tensor:
        """[E], with the drawing enlarged to fill the view, so that a small subject counts as much as a large one."""
        return self.embed_sketches([sketch])[0]

    def embed_sketches(self, sketches: Sequence[Image.Image]) -> Tensor:
        """[B, E], in one pass."""
        return self._embed([Square.around_subject(sketch).cut(sketch, RESOLUTION) for sketch in sketches])

    def embed_page(self, sketch: Image.Image) -> Tensor:
        """[E], of the whole sketch, made square with more paper."""
        return self.embed_image(ImageOps.pad(sketch, (RESOLUTION, RESOLUTION), color="white"))

    def embed_texts(self, *texts: str) -> Tensor:
        """[B, E]."""
        if texts not in self._texts:
            if len(self._texts) >= 4096:  # a folder may bring a caption for every sketch
                self._texts.clear()
            self._texts[texts] = self._text_tower(self.tokenize(*texts))
        return self._texts[texts]

    def tokenize(self, *texts: str) -> Tensor:
        """[B, N]. Raises `UsageError` rather than cut a text short."""
        tokens = torch.tensor([encoding.ids for encoding in self._tokenizer.encode_batch(texts)])
        if (count := tokens.shape[1]) > CONTEXT:
            raise UsageError(f"CLIP reads {CONTEXT} tokens, and these words make {count}; shorten them")
        return tokens

    def in_vocabulary(self, word: str) -> bool:
        """Whether CLIP reads `word` whole, rather than in pieces."""
        return all(token.endswith("</w>") for token in self._tokenizer.encode(word, add_special_tokens=False).tokens)

    def _embed(self, images: Sequence[Image.Image]) -> Tensor:
        size = (RESOLUTION, RESOLUTION)
        pixels = torch.stack([to_tensor(ImageOps.fit(image, size), size) for image in images])
        return self.image_tower(to_patches(pixels.to(self._device))).cpu()

    @cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(str(hub.fetch(CLIP)[1]))
        tokenizer.enable_padding()
        return tokenizer
