"""Measure the mean styles and word embeddings that the package ships, and write them into its data folder.

    python weights/make_clip_space.py SKETCH_FOLDER PHOTO_FOLDER

A photo's name must start with the WordNet id of its ImageNet class, as in n02391049_zebra.jpg.
"""

import json
import sys
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor
from tqdm import trange

from sketch2photo import imagenet
from sketch2photo.clip.embedder import Embedder
from sketch2photo.clip.space import PATH, PROMPT
from sketch2photo.clip.styles import embed_folder
from sketch2photo.imagenet.everyday import EVERYDAY_WORDS, OTHER_SUBJECTS
from sketch2photo.sketch.listing import list_images

RIDGE = 1.0


def text_to_photo(texts: Tensor, photos: Tensor) -> Tensor:
    """The ridge regression from the content of a class's name to the content of a photo of it."""
    x, y = texts - texts.mean(0), photos - photos.mean(0)
    return torch.linalg.solve(x.T @ x + RIDGE * torch.eye(x.shape[1]), x.T @ y)


def main(sketch_folder: Path, photo_folder: Path) -> None:
    clip = Embedder(torch.device("cpu"))
    words = [*(c.name for c in imagenet.classes()), *EVERYDAY_WORDS, *OTHER_SUBJECTS]
    texts = torch.cat([clip.embed_texts(*map(PROMPT.format, words[i : i + 50])) for i in trange(0, len(words), 50)])
    photos = embed_folder(clip, photo_folder, "image")
    labels = [imagenet.resolve(Path(name).name[:9])[0].index for name in list_images(photo_folder)]
    tensors = {
        "sketch_style": embed_folder(clip, sketch_folder, "sketch").mean(0),
        "photo_style": photos.mean(0),
        "texts": texts.half(),
        "text_to_photo": text_to_photo(texts[labels], photos).half().contiguous(),
    }
    save_file(tensors, PATH, {"words": json.dumps(words)})
    PATH.chmod(0o644)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
