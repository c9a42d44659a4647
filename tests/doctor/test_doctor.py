"""`doctor`, on real CLIP and on tiny random models, some with a planted answer."""

from pathlib import Path

import pytest
import torch
import torch.nn.functional as F

from sketch2photo.models.tokenizer import Tokenizer
from sketch2photo.models.transformer import Transformer
from sketch2photo.models.vqgan import Vqgan
from sketch2photo.weights import hub
from sketch2photo.weights.catalogue import MASKGIT, OnHub


@pytest.fixture
def doctor(cli, monkeypatch):
    """Returns the exit status, and each line by its subject."""

    def run():
        monkeypatch.setattr(hub, "_download", lambda *arguments: pytest.fail("doctor downloaded"))
        outcome = cli("doctor", "--device", "cpu")
        return outcome.status, dict(line.split(maxsplit=1) for line in outcome.out.splitlines())

    return run


@pytest.fixture
def empty_hub(monkeypatch):
    monkeypatch.setattr(OnHub, "cached", lambda entry, file: None)


@pytest.mark.usefixtures("empty_hub", "no_models")
def test_a_new_machine_is_described(doctor):
    status, lines = doctor()
    assert status == 0
    assert f"torch {torch.__version__.partition('+')[0]}" in lines["packages"]
    assert lines["device"].endswith("Chosen by --device.")
    assert lines["auto"].startswith("clip-layers, as masksketch is slow without a GPU")
    assert lines["maskgit"].startswith("missing")
    assert lines["clip-layers"].startswith("skipped  needs clip")


def test_real_weights_pass(doctor, translator, zebra):
    translator.translate(zebra, method="clip-layers", steps=1, size=64)  # downloads them
    status, lines = doctor()
    assert (status, lines["clip"]) == (0, "ok       undamaged; 4 of 4 colours named")
    assert lines["clip-layers"].startswith("ok")


@pytest.mark.usefixtures("empty_hub", "tiny_weights")
def test_random_weights_fail(doctor):
    status, lines = doctor()
    assert status == 1
    assert lines["maskgit"].startswith("FAILED   undamaged; round trip")
    assert lines["vqgan"].startswith("FAILED   undamaged; round trip")
    assert lines["masksketch"] == "skipped  needs maskgit"


@pytest.mark.usefixtures("empty_hub", "tiny_weights")
@pytest.mark.parametrize("transformer_works", [True, False])
def test_crude_models_that_work_pass(doctor, monkeypatch, transformer_works):
    """The tokenizer keeps each block's colour in 6 bits, and the transformer guesses a token from its neighbours."""
    bits = torch.tensor([16, 4, 1]).view(3, 1, 1)

    def enlarged(blocks):
        return F.interpolate(blocks, scale_factor=16)

    def neighbours(model, tokens, vocabulary):
        grid = F.one_hot(tokens[:, 1:], 100)[..., :vocabulary].mT.unflatten(2, (6, 6)).float()
        return F.pad(F.avg_pool2d(grid, 3, 1, 1).flatten(2).mT, (0, 0, 1, 0))

    monkeypatch.setattr(Tokenizer, "encode", lambda _, x: ((F.avg_pool2d(x, 16) * 3).round().long() * bits).sum(1))
    monkeypatch.setattr(Tokenizer, "decode", lambda _, ids: enlarged(ids[:, None] // bits % 4 / 3))
    monkeypatch.setattr(Vqgan, "encode", lambda _, image: F.avg_pool2d(image, 16))
    monkeypatch.setattr(Vqgan, "quantize", lambda _, latent: latent)
    monkeypatch.setattr(Vqgan, "decode", lambda _, latent: enlarged(latent))
    if transformer_works:
        monkeypatch.setattr(Transformer, "forward", neighbours)
    status, lines = doctor()
    assert lines["vqgan"].startswith("ok")
    assert (status, lines["masksketch"].split()[0]) == ((0, "ok") if transformer_works else (1, "skipped"))


@pytest.mark.usefixtures("empty_hub", "tiny_weights")
def test_failures_are_lines_that_hide_the_home_folder(doctor, monkeypatch):
    MASKGIT.path.write_bytes(b"cut short")
    monkeypatch.setattr(Path, "home", lambda: MASKGIT.path.parents[1])
    monkeypatch.setattr(Vqgan, "encode", lambda *arguments: 1 / 0)
    status, lines = doctor()
    assert (status, lines["vqgan"]) == (1, "FAILED   ZeroDivisionError: division by zero")
    assert lines["maskgit"].startswith(f"FAILED   {Path('~/weights/maskgit.safetensors')} is damaged")
