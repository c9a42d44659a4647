"""What released versions stored must always open. The files in `stored/` are never made again."""

import lzma
from pathlib import Path

import pytest
import torch

from sketch2photo import Options
from sketch2photo.output.like import options_like
from sketch2photo.weights import store
from sketch2photo.weights.catalogue import MASKGIT, VQGAN

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("suffix", ["png", "jpg", "webp"])
def test_settings_of_format_1(suffix):
    assert options_like(STORED / f"format1.{suffix}") == Options(
        class_name="zèbre", method="clip-layers", style="oil painting", size=64, steps=2, seed=7, fidelity=0.25
    )


@pytest.mark.parametrize(("entry", "parts"), [(MASKGIT, ["tokenizer", "transformer"]), (VQGAN, ["vqgan"])])
def test_weights_of_format_1(tiny_part, entry, parts):
    entry.path.parent.mkdir()
    entry.path.write_bytes(lzma.decompress((STORED / f"format1-{entry.path.name}.xz").read_bytes()))
    store.verify(entry)
    loaded = store.load(entry)
    for name in parts:
        torch.testing.assert_close(loaded[name].state_dict(), tiny_part(name).build().state_dict(), rtol=0, atol=0)
