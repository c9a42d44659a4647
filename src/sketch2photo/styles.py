"""The embeddings of a folder's images, whose mean is its style. Each is cached by its file's content."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import torch
from platformdirs import user_cache_path
from torch import Tensor

from sketch2photo.embedder import Embedder
from sketch2photo.errors import OutputError
from sketch2photo.files import atomic_write, file_sha256
from sketch2photo.listing import list_images
from sketch2photo.sketch import prepare
from sketch2photo.weights.catalogue import CLIP


def embed_folder(clip: Embedder, folder: Path, *, sketches: bool) -> Tensor:
    """[N, E], in the order of the names. With `sketches`, images are cleaned and framed as a sketch would be."""
    cache = user_cache_path("sketch2photo") / "embeddings" / CLIP.revision[:8] / ("sketch" if sketches else "image")
    paths = [folder / name for name in list_images(folder)]
    return torch.stack([_embedding(clip, path, cache / f"{file_sha256(path)}.npy", sketches) for path in paths])


def _embedding(clip: Embedder, path: Path, cached: Path, sketch: bool) -> Tensor:
    with suppress(OSError, ValueError, EOFError):
        return torch.from_numpy(np.load(cached))
    # Alone, not in a batch, so that its rounding does not depend on what was cached before.
    embedding = clip.embed_sketch(prepare(path)) if sketch else clip.embed_image(prepare(path, raw=True))
    # A read-only home, usual on clusters, costs only the time to do this again.
    with suppress(OutputError), atomic_write(cached, overwrite=True) as scratch, scratch.open("wb") as file:
        np.save(file, embedding.numpy())
    return embedding
