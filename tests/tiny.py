"""The goldens' tiny models, and small helpers that several test files use."""

import lzma
from itertools import cycle
from pathlib import Path

from PIL import Image

from sketch2photo.models.tokenizer import TokenizerConfig
from sketch2photo.models.transformer import TransformerConfig
from sketch2photo.models.vqgan import VqganConfig

GOLDENS = Path(__file__).parent / "goldens"
EXAMPLES = Path(__file__).parents[1] / "examples"

CONFIGS = {
    "tokenizer": TokenizerConfig(widths=(32, 32, 64, 64, 32), codes=64, code_width=16),
    "transformer": TransformerConfig(grid=6, codes=64, classes=10, width=32, hidden=64, heads=4),
    "vqgan": VqganConfig(codes=64, code_width=16, latent_width=24, width=32, multipliers=(1, 1, 2), blocks=1),
}
FILES = {
    "torch": {"tokenizer": "tokenizer_tiny.ckpt", "transformer": "maskgit_tiny.ckpt", "vqgan": "taming_tiny.ckpt"},
    "flax": {"tokenizer": "tokenizer_tiny_checkpoint", "transformer": "maskgit_tiny_checkpoint"},
}


def sketch_folder(folder, *names):
    """Small copies of the examples, in turn, under these names."""
    for name, example in zip(names, cycle(sorted(EXAMPLES.glob("*.png")))):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.open(example).convert("RGB").reduce(4).save(folder / name)
    return folder


def unpack(folder):
    for packed in GOLDENS.glob("*.xz"):
        (folder / packed.stem).write_bytes(lzma.decompress(packed.read_bytes()))
    return folder
