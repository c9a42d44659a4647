"""A domain's style is its mean embedding, and an image's content is what is left without it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from platformdirs import user_cache_path
from torch import Tensor

from sketch2photo.clip.embedder import Embedder
from sketch2photo.clip.space import space
from sketch2photo.clip.style_folders import style_images
from sketch2photo.errors import OutputError
from sketch2photo.options import Options
from sketch2photo.runtime.files import atomic_write, file_sha256
from sketch2photo.runtime.model_cache import ModelCache
from sketch2photo.sketch import prepare
from sketch2photo.weights.catalogue import CLIP

Framing = Literal["image", "sketch", "page"]  # as in the names of `Embedder`'s methods


@dataclass(frozen=True)
class Styles:
    """The style that the arithmetic takes from a sketch, and those that the user asked for in place of a photo's."""

    sketches: Tensor  # [E]
    folder: Tensor | None  # [E]
    phrase: str | None


def load_styles(
    cache: ModelCache, clip: Embedder, options: Options, folder_hashes: Mapping[str, str], framing: Framing = "sketch"
) -> Styles:
    """`framing` is how the method embeds a sketch. The user's drawings must get the same."""
    sketches, folder = space().sketch_style, None
    if options.style_from:
        folder = cache.get(_folder_style, clip, options.style_from, folder_hashes["style_from"], "image")
    if options.sketch_style_from:
        sketches = cache.get(
            _folder_style, clip, options.sketch_style_from, folder_hashes["sketch_style_from"], framing
        )
    return Styles(sketches, folder, options.style)


def _folder_style(clip: Embedder, folder: Path, content_hash: str, framing: Framing) -> Tensor:
    """`content_hash` is for the cache's key, so that a folder that has changed is read again."""
    return embed_folder(clip, folder, framing).double().mean(0).float()


def embed_folder(clip: Embedder, folder: Path, framing: Framing) -> Tensor:
    """[N, E], in the order of the names."""
    cache = user_cache_path("sketch2photo") / "embeddings" / CLIP.revision[:8] / framing
    paths = style_images(folder)
    return torch.stack([_embedding(clip, path, cache / f"{file_sha256(path)}.npy", framing) for path in paths])


def _embedding(clip: Embedder, path: Path, cached: Path, framing: Framing) -> Tensor:
    """Kept on disk under the hash of the image's file."""
    with suppress(OSError, ValueError, EOFError):
        return torch.from_numpy(np.load(cached))
    # Alone, not in a batch, so that its rounding does not depend on what was cached before.
    embed = {"image": clip.embed_image, "sketch": clip.embed_sketch, "page": clip.embed_page}[framing]
    embedding = embed(prepare(path, raw=framing == "image"))
    # The cache is optional: on clusters the home folder is often read-only.
    with suppress(OutputError), atomic_write(cached, overwrite=True) as scratch, scratch.open("wb") as file:
        np.save(file, embedding.numpy())
    return embedding
