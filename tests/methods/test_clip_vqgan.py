import os

import pytest
import tiny
import torch
import torch.nn.functional as F
from PIL import Image

from sketch2photo import Options, prepare
from sketch2photo.clip.space import space
from sketch2photo.images.pixels import to_tensor
from sketch2photo.methods.clip_vqgan.canvas import LatentCanvas
from sketch2photo.methods.clip_vqgan.method import load
from sketch2photo.methods.clip_vqgan.target import paper_target
from sketch2photo.methods.guidance import Critic, optimise
from sketch2photo.models.vqgan import Vqgan
from sketch2photo.runtime.backend import Backend
from sketch2photo.sketch.jobs import read_job


def test_the_loss_falls_through_the_quantiser(tiny_part, zebra):
    vqgan = tiny_part("vqgan").build()
    canvas, planted = (
        LatentCanvas(vqgan, to_tensor(prepare(path), (32, 32))[None], 0, vqgan.decode)
        for path in (zebra, tiny.EXAMPLES / "mushroom.png")
    )

    def embed(image):
        return F.normalize((image - image.mean()).flatten(1))

    target, codes = embed(planted.pixels()).detach(), vqgan.quantize(canvas.latent).detach()
    before = 1 - embed(canvas.pixels()) @ target.T
    list(optimise(canvas, [Critic(embed, target, lambda image, progress: (image,), lambda gradient: gradient)], 100))
    assert 1 - embed(canvas.pixels()) @ target.T < 0.8 * before
    assert not torch.allclose(vqgan.quantize(canvas.latent), codes, atol=1e-3)
    low, high = vqgan.codebook.aminmax(dim=0)
    assert torch.equal(canvas.latent.movedim(1, -1).clamp(low, high), canvas.latent.movedim(1, -1))


def test_a_picture_that_is_not_numbers_is_never_written(tiny_weights, cli, zebra, monkeypatch):
    decode = Vqgan.decode
    monkeypatch.setattr(Vqgan, "decode", lambda vqgan, latent: decode(vqgan, latent) * torch.nan)
    run = cli("translate", zebra, "--method", "clip-vqgan", "--steps", 1, "--size", 64, "--precision", "auto")
    assert run.status == 1
    assert "not numbers" in run.err
    assert os.listdir(zebra.parent) == ["zebra.png"]


@pytest.fixture
def target(tiny_weights, translator, zebra):
    def of_the_zebra(**settings):
        options = Options(method="clip-vqgan", **settings)
        models = load(translator.model_cache, translator.resolve(options), [None])
        return paper_target(models.clip, models.styles, read_job(zebra, options))

    return of_the_zebra


def test_the_target_is_the_papers_arithmetic_on_the_whole_page(target, embedder, zebra):
    page = Image.new("RGB", (400, 400), "white")
    page.paste(Image.open(zebra).convert("RGB").resize((100, 75)), (20, 300))  # small, and in a corner
    page.save(zebra)
    content = embedder.embed_image(prepare(zebra)) - space().sketch_style
    for options, style in (({}, space().photo_style), ({"style": "oil"}, embedder.embed_texts("oil")[0])):
        assert torch.allclose(target(**options), F.normalize(content + style, dim=0), atol=1e-5)


def test_a_source_style_of_the_sketch_itself_leaves_no_content(target, zebra):
    assert torch.allclose(target(sketch_style_from=zebra.parent), F.normalize(space().photo_style, dim=0), atol=1e-5)


@pytest.mark.parametrize(("bf16", "numerics"), [(False, "int8 gradients"), (True, "bf16")])
def test_int8_spares_clips_forward_pass(bf16, numerics, tiny_weights, translator, monkeypatch):
    if not translator.backend.packs:
        pytest.skip("needs an x86 CPU")
    cache = translator.model_cache
    monkeypatch.setattr(cache, "backend", Backend(torch.device("cpu"), "int8"))
    monkeypatch.setattr("sketch2photo.runtime.backend.has_bfloat16", lambda: bf16)
    monkeypatch.setattr(cache, "get_tuned", lambda loader, numerics: None)
    monkeypatch.setattr(cache, "tuned", lambda model, numerics=None: numerics)
    assert load(cache, translator.resolve(Options(method="clip-vqgan")), [None]).image_tower == numerics
