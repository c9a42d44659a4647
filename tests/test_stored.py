"""What released versions stored must always open. The files in `stored/` are never made again."""

import lzma
import shutil
from pathlib import Path

import pytest
import tiny
import torch

from sketch2photo import Options, UsageError
from sketch2photo.method_specs import CLIP_LAYERS
from sketch2photo.output.like import options_like
from sketch2photo.output.result import read_record
from sketch2photo.weights import store
from sketch2photo.weights.catalogue import MASKGIT, VQGAN

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("suffix", ["png", "jpg", "webp"])
def test_settings_of_format_1(suffix):
    assert options_like(STORED / f"format1.{suffix}") == Options(
        class_name="zèbre", method="clip-layers", style="oil painting", size=64, steps=2, seed=7, fidelity=0.25
    )


def test_settings_of_format_2():
    """A redone part of a cut-out that had objects, a setting and a reference."""
    stored = STORED / "format2.png"
    with pytest.raises(UsageError, match="give the photo again"):
        options_like(stored)
    scene = {"objects": ["teapot@0.5,0.6", "lid"], "setting": "at night", "background": "transparent"}
    assert options_like(stored, reference="") == Options(method="clip-layers", size=64, steps=2, seed=7, **scene)
    assert options_like(None, start_from=stored, size=128).transparent


@pytest.mark.parametrize(("entry", "parts"), [(MASKGIT, ["tokenizer", "transformer"]), (VQGAN, ["vqgan"])])
def test_weights_of_format_1(tiny_part, entry, parts):
    entry.path.parent.mkdir()
    entry.path.write_bytes(lzma.decompress((STORED / f"format1-{entry.path.name}.xz").read_bytes()))
    store.verify(entry)
    loaded = store.load(entry)
    for name in parts:
        torch.testing.assert_close(loaded[name].state_dict(), tiny_part(name).build().state_dict(), rtol=0, atol=0)


def test_a_folder_that_an_earlier_recipe_finished_stays_finished(cli, tmp_path, no_models):
    (sketches := tmp_path / "in").mkdir()
    shutil.copy(tiny.EXAMPLES / "teapot.png", sketches)
    out = shutil.copytree(STORED / "folder", tmp_path / "out")
    command = ("translate", sketches, "-o", out, "--class", "teapot", "--preset", "draft", "--size", 64, "-n", 2)
    for same in ((), ("--steps", 14)):  # what `draft` then took, whether or not the command said so
        assert "0 made, 1 already done, 0 failed" in cli(*command, *same).err
    assert "other settings" in cli(*command, "--steps", 15).err
    assert all(path.read_bytes() == (out / path.name).read_bytes() for path in (STORED / "folder").iterdir())


def test_like_on_an_earlier_recipe_takes_todays_steps_and_says_that_the_picture_will_differ(cli, zebra):
    old, new = STORED / "folder" / "teapot.png", zebra.with_name("new.png")
    assert "the picture will differ" in cli("translate", zebra, "--like", old, "-o", new).err
    assert options_like(new) == options_like(old)
    assert read_record(new)["steps"] == CLIP_LAYERS.steps["draft"] != read_record(old)["steps"]
    assert "differ" not in cli("translate", zebra, "--like", new, "--steps", 1).err
