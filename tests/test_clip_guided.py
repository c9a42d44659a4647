"""The guidance loop, its two canvases and its targets."""

import os
import shutil
from functools import partial

import numpy as np
import pytest
import tiny
import torch
import torch.nn.functional as F
from PIL import Image, ImageDraw

from sketch2photo import Options, Sketch2PhotoError, Translator, UsageError, prepare
from sketch2photo.clip_guided.loop import Critic, optimise
from sketch2photo.clip_guided.targets import Targets
from sketch2photo.clip_guided.vqgan import VIEWS, LatentCanvas, paper_views
from sketch2photo.clip_space import space
from sketch2photo.dice import Dice
from sketch2photo.embedder import Embedder
from sketch2photo.models.vqgan import Vqgan
from sketch2photo.pixels import to_tensor
from sketch2photo.plan import read_job
from sketch2photo.styles import embed_folder

CPU = torch.device("cpu")


def targets(translator, **options):
    return Targets(translator.zoo, translator.plan(Options(**options)))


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


def test_views_are_retried_in_smaller_chunks_with_the_same_gradient():
    def network(views, most):
        if len(views) > most:
            raise torch.OutOfMemoryError
        return views.flatten(1)[:, :5].sin()

    views, target = paper_views(Dice([0], "views", CPU), torch.rand(1, 3, 48, 64), 0)[0], torch.rand(1, 5)
    roomy, cramped, full = (Critic(partial(network, most=most), target, None, lambda g: g) for most in (VIEWS, 5, 0))
    assert torch.equal(cramped.gradient(views), roomy.gradient(views))
    assert cramped.chunk == 4
    with pytest.raises(torch.OutOfMemoryError):
        full.gradient(views)


def test_the_plain_target_is_the_papers_arithmetic(translator, zebra):
    job, clip = read_job(zebra, Options()), translator.zoo.clip()
    content = clip.embed_sketch(job.sketch) - space().sketch_style
    for options, style in (({}, space().photo_style), ({"style": "oil"}, clip.embed_texts("oil")[0])):
        assert torch.allclose(targets(translator, **options).plain(job), F.normalize(content + style, dim=0))


def test_a_source_style_of_the_sketch_itself_leaves_no_content(translator, zebra):
    plain = targets(translator, sketch_style_from=zebra.parent).plain(read_job(zebra, Options()))
    assert torch.allclose(plain, F.normalize(space().photo_style, dim=0), atol=1e-5)


def test_a_subject_that_imagenet_lacks_borrows_no_lookalike(translator, zebra):
    wanted = {
        name: read_job(zebra, Options(class_name=name)) for name in ("zebra", "an old castle", "giraffe", "mouse")
    }
    found = {name: targets(translator).layers(job) for name, job in wanted.items()}
    assert (found["zebra"].class_index, found["zebra"].class_weight) == (340, 1)
    assert found["an old castle"].class_index == 483
    assert found["giraffe"].class_weight == found["mouse"].class_weight == 0 < found["an old castle"].class_weight


@pytest.mark.parametrize(("name", "indices"), [("A white cat", range(281, 286)), ("red fox", [277])])
def test_a_colour_does_not_change_the_species(translator, zebra, name, indices):
    assert targets(translator).layers(read_job(zebra, Options(class_name=name))).class_index in indices


@pytest.mark.parametrize("option", ["class_name", "style"])
def test_text_past_77_tokens_is_refused(translator, zebra, option):
    with pytest.raises(UsageError, match="77 tokens"):
        translator.translate(zebra, **{option: "very " * 80})


def test_a_style_folder_is_cached_by_content(translator, tmp_path, monkeypatch):
    folder, clip = tiny.sketch_folder(tmp_path / "style", "a.png", "b.png"), translator.zoo.clip()
    first = embed_folder(clip, folder, sketches=False)
    seen = []
    monkeypatch.setattr(Embedder, "embed_image", lambda clip, image: seen.append(image) or torch.zeros(512))
    moved = shutil.move(folder, tmp_path / "moved")
    assert torch.equal(embed_folder(clip, moved, sketches=False), first)
    shutil.copy(tiny.EXAMPLES / "zebra.png", moved / "a.png")
    assert torch.equal(embed_folder(clip, moved, sketches=False), torch.stack([torch.zeros(512), first[1]]))
    assert len(seen) == 1


def test_a_bad_image_in_a_style_folder_is_named(translator, zebra):
    (zebra.parent / "broken.jpg").write_bytes(b"words")
    with pytest.raises(Sketch2PhotoError, match=r"broken\.jpg is not an image"):
        translator.translate(zebra, style_from=zebra.parent)


def test_a_style_moves_the_picture_towards_it(translator, zebra):
    clip, styles = translator.zoo.clip(), ("stained glass", "a pencil drawing")
    pictures = [translator.translate(zebra, class_name="zebra", style=s, steps=10, size=256).image for s in styles]
    similarity = torch.stack([clip.embed_image(picture) for picture in pictures]) @ clip.embed_texts(*styles).T
    assert similarity.argmax(0).tolist() == [0, 1]


@pytest.mark.parametrize(("size", "box"), [((600, 200), (480, 20, 570, 110)), ((300, 500), (20, 330, 160, 470))])
@pytest.mark.parametrize("seed", [0, 1])
def test_a_small_coloured_subject_keeps_its_place_and_colour(translator, size, box, seed):
    sketch = Image.new("RGB", size, "white")
    ImageDraw.Draw(sketch).ellipse(box, "#2040e0", "black", 3)
    image = translator.translate(sketch, class_name="apple", seed=seed, steps=8, size=max(size)).image
    red, green, blue = np.asarray(image, float).transpose(2, 0, 1)
    painted, drawn = blue > 1.5 * np.maximum(red, green) + 15, np.asarray(sketch)[..., 0] < 128
    assert image.size == size
    assert (painted & drawn).sum() / (painted | drawn).sum() > 0.75


def test_variants_differ_and_each_is_its_own_seeds_picture(zebra):
    exact = partial(Translator("cpu", "fp32").variants, zebra, class_name="zebra", steps=4, size=96)
    first, second, alone = (np.asarray(result.image, float) for result in (*exact(2), *exact(1, seed=1)))
    assert np.abs(second - alone).mean() < 0.2 * np.abs(second - first).mean()


def test_a_seed_colours_the_subject_unless_the_class_names_a_colour(translator):
    def redness(class_name, seed):
        image = translator.translate(tiny.EXAMPLES / "teapot.png", class_name=class_name, seed=seed, steps=8).image
        red, _, blue = image.resize((5, 5), Image.Resampling.BOX).getpixel((2, 2))
        return red - blue

    assert redness("teapot", 1) > redness("teapot", 2) + 40
    assert redness("a blue teapot", 1) < -40


def test_previews_change_nothing_and_a_callback_can_stop_the_work(translator, zebra):
    run = partial(translator.translate, zebra, class_name="zebra", steps=3, size=96)
    previews = []
    assert run(on_step=lambda step: previews.extend(step.preview())).image == run().image == previews[-1]
    with pytest.raises(ZeroDivisionError):
        run(on_step=lambda step: 1 / 0)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("size", "box", "raw"),
    [
        ((300, 300), (10, 150, 290, 152), False),  # a line
        ((300, 300), (0, 0, 8, 8), False),  # a dot in the corner
        ((960, 30), (5, 5, 950, 20), False),
        ((16, 16), (4, 4, 11, 11), False),
        ((64, 64), (0, 0, 64, 64), True),  # all black
        ((64, 64), (99, 99, 99, 99), True),  # all white
    ],
)
def test_odd_drawings_still_make_a_picture(translator, size, box, raw):
    sketch = Image.new("RGB", size, "white")
    ImageDraw.Draw(sketch).rectangle(box, "black")
    image = translator.translate(sketch, raw=raw, steps=2, size=64).image
    assert image.size == (64, 64 * size[1] // size[0])
    assert np.asarray(image).std() > 0
