"""Random checkpoints with the real files' keys and shapes, through the command line."""

import json
import math
import shutil
from pathlib import Path

import msgpack
import pytest
import torch
from PIL import Image

from sketch2photo.weights import install
from sketch2photo.weights.catalogue import MASKGIT_512, weights_folder

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def tidy_up(tmp_path):
    yield
    for gigabytes in (tmp_path, weights_folder()):
        shutil.rmtree(gigabytes, ignore_errors=True)


def random_checkpoint(manifest, folder):
    shapes = json.loads((Path(__file__).parents[1] / "manifests" / f"{manifest}.json").read_text())["tensors"]
    noise = 0.02 * torch.randn(
        max(map(math.prod, shapes.values()), default=0), generator=torch.Generator().manual_seed(0)
    )
    tensors = {key: noise[: math.prod(shape)].view(shape).clone() for key, shape in shapes.items()}
    for key, tensor in tensors.items():
        tensor += tensor.ndim == 1 and key.endswith(("weight", "scale"))  # a norm's gain
    if not manifest.startswith("flax"):
        torch.save({"state_dict": tensors}, folder / manifest)
        return folder / manifest
    tree = {}
    for key, tensor in tensors.items():
        *branches, leaf = key.split("/")
        node = tree
        for branch in branches:
            node = node.setdefault(branch, {})
        node[leaf] = msgpack.ExtType(1, msgpack.packb([shapes[key], "float32", tensor.numpy().tobytes()]))
    (folder / manifest).write_bytes(msgpack.packb(tree))
    return folder / manifest


@pytest.mark.parametrize(("layout", "size"), [("torch", 256), ("flax", 256), ("torch", 512)])
def test_masksketch(cli, zebra, tmp_path, layout, size):
    paths = [random_checkpoint(f"{layout}_{part}_imagenet{size}", tmp_path) for part in ("maskgit", "tokenizer")]
    right, wrong = ("maskgit", "maskgit-512")[:: 1 if size == 256 else -1]
    assert "position_embedding is" in cli("weights", "import", wrong, *paths).err
    assert cli("weights", "import", right, *paths).status == 0
    run = cli(
        "translate",
        zebra,
        "--class",
        "zebra",
        "--method",
        "masksketch",
        "--size",
        size,
        "--steps",
        2 if size == 256 else 1,
    )
    assert run.status == 0
    assert Image.open(run.out.strip()).size == (size, size * 3 // 4)


def test_the_512_flax_files_fit(tmp_path):
    for part, name in (("maskgit", "transformer"), ("tokenizer", "tokenizer")):
        path = random_checkpoint(f"flax_{part}_imagenet512", tmp_path)
        assert install._recognise(MASKGIT_512, path).name == name


@pytest.mark.parametrize("codes", [16384, 1024])
def test_clip_vqgan(cli, zebra, tmp_path, codes):
    assert (
        cli("weights", "import", "vqgan", random_checkpoint(f"taming_vqgan_imagenet_f16_{codes}", tmp_path)).status == 0
    )
    size = 256 if codes == 16384 else 100
    run = cli("translate", zebra, "--method", "clip-vqgan", "--steps", 1, "--size", size)
    assert (run.status, run.out) == (0, f"{zebra.with_suffix('.photo.png')}\n")
    assert Image.open(run.out.strip()).size == (size, size * 3 // 4)
