"""Figures for the two claims of the CLIP arithmetic paper, on real CLIP: `python -m benchmarks.arithmetic FOLDER`.

The folder's sketches are named `<class>_<n>.png`. A sketch's own class never enters the style that is taken from it.
"""

import sys
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

from sketch2photo.clip.embedder import Embedder
from sketch2photo.clip.space import space
from sketch2photo.clip.styles import embed_folder
from sketch2photo.sketch.listing import list_images

SAMPLE_SIZES, DRAWS = (1, 2, 10, 30, 100), 20


def main(folder: Path) -> None:
    clip = Embedder(torch.device("cpu"))
    sketches = embed_folder(clip, folder, "sketch")
    given = [Path(name).stem.rpartition("_")[0].replace("-", " ") for name in list_images(folder)]
    names = sorted(set(given))
    labels = torch.tensor([names.index(name) for name in given])
    photos, drawings = (clip.embed_texts(*(f"a {kind} of a {n}." for n in names)) for kind in ("photo", "sketch"))
    others = (labels[:, None] != labels).float()  # [N, N]: the sketches that may make up each one's style
    full_style = others @ sketches / others.sum(1, keepdim=True)

    def scores(embeddings: Tensor) -> tuple[Tensor, Tensor]:
        as_photo = ((photos - drawings)[labels] * embeddings).sum(1) > 0
        right_class = (embeddings @ F.normalize(photos + drawings).T).argmax(1) == labels
        return as_photo.float().mean(), right_class.float().mean()

    def moved(style: Tensor) -> Tensor:
        cosine = F.cosine_similarity(style, full_style).mean()
        return torch.stack([*scores(sketches - style + space().photo_style), cosine])

    print(f"{len(sketches)} sketches of {len(names)} classes\n")
    print("| Embedding | Read as a photo | Right class | Style's cosine to the full style |\n|---|---|---|---|")
    print("| the sketch | {:.1%} | {:.1%} | |".format(*scores(sketches)))
    row = "| moved, style from {} | {:.1%} | {:.1%} | {:.3f} |"
    torch.manual_seed(0)
    for size in SAMPLE_SIZES:
        draws = [moved(sketches[others.multinomial(size)].mean(1)) for _ in range(DRAWS)]
        print(row.format(size, *torch.stack(draws).mean(0)))
    print(row.format("all other classes", *moved(full_style)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
