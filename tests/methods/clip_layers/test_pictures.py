"""What `clip-layers` paints, on its real weights."""

import shutil
from functools import partial

import numpy as np
import pytest
import tiny
import torch
from PIL import Image, ImageDraw, ImageOps
from scipy import ndimage

import sketch2photo
from sketch2photo import Translator

TEAPOT = tiny.EXAMPLES / "teapot.png"


def pixels(result):
    return np.asarray(result.image, float)


def middle_colour(result):
    return np.array(result.image.resize((5, 5), Image.Resampling.BOX).getpixel((2, 2)), float)


def scores(folder, name, results):
    """By `evaluate`, whose models take no part in painting."""
    (sketches := folder / name / "sketches").mkdir(parents=True)
    for result in results:
        shutil.copy(result.sketch_path, sketches)
        result.save(folder / name / "photos" / result.sketch_path.name)
    return sketch2photo.evaluate(sketches, folder / name / "photos", clip="none").runs[0].figures


@pytest.mark.slow
def test_the_default_preset_makes_photos_that_another_network_recognises(translator, tmp_path):
    names = ("zebra", "teapot", "castle")
    figures = scores(
        tmp_path, "photos", [translator.translate(tiny.EXAMPLES / f"{n}.png", class_name=n) for n in names]
    )
    assert figures["recognised"].value == 1
    assert figures["structure"].value > 0.55
    assert 0.3 < figures["mottle"].value < 1.7


@pytest.mark.slow
def test_fidelity_holds_the_picture_to_the_strokes(translator, tmp_path):
    paint = partial(translator.translate, tiny.EXAMPLES / "castle.png", class_name="castle", preset="draft", size=256)
    loose, faithful = (scores(tmp_path, f"at {f}", [paint(fidelity=f)])["structure"].value for f in (0, 1))
    assert faithful > loose + 0.03


def test_a_style_moves_the_picture_towards_it(translator, embedder, zebra):
    styles = ("stained glass", "a pencil drawing")
    pictures = [translator.translate(zebra, class_name="zebra", style=s, steps=10, size=256).image for s in styles]
    similarity = torch.stack([embedder.embed_image(picture) for picture in pictures]) @ embedder.embed_texts(*styles).T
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


def test_a_style_folder_moves_the_picture_towards_its_images(translator, embedder, tmp_path):
    styles, pictures = [], []
    for name, colours in (("warm", ("red", "yellow")), ("cold", ("navy", "cyan"))):
        (tmp_path / name).mkdir()
        squares = np.indices((12, 12)).sum(0) % 2
        image = ImageOps.colorize(Image.fromarray(np.uint8(255 * squares)).resize((240, 240), 0), *colours)
        image.save(tmp_path / name / "squares.png")
        styles.append(embedder.embed_image(image))
        pictures.append(
            translator.translate(TEAPOT, class_name="teapot", style_from=tmp_path / name, steps=10, size=256)
        )
    warm, cold = (embedder.embed_image(result.image) @ (styles[0] - styles[1]) for result in pictures)
    assert warm > cold + 0.02
    warm, cold = (pixels(result).mean((0, 1)) @ (1, 0, -1) for result in pictures)
    assert warm > cold + 20


def test_the_painters_grid_leaves_no_dots(translator):
    result = translator.translate(tiny.EXAMPLES / "songbird.png", class_name="songbird", steps=8, size=384)
    grey = pixels(result).mean(2)[:256, :256]
    spikes = np.abs(grey - ndimage.median_filter(grey, 3)).reshape(32, 8, 32, 8).mean((0, 2))
    assert spikes.max() < 3 * np.median(spikes)


def test_a_pencil_style_has_no_tint(translator):
    picture = pixels(translator.translate(TEAPOT, class_name="teapot", style="pencil drawing", steps=2, size=64))
    assert np.ptp(picture, axis=2).max() == 0 < picture.std()


def test_a_variant_remade_alone_is_the_same_picture(zebra):
    variants = partial(Translator("cpu").variants, zebra, class_name="zebra", steps=4, size=96)
    (first, second), (alone,) = variants(2), variants(1, seed=1)
    assert second.image == alone.image != first.image


def test_seeds_give_other_coats_unless_the_class_names_a_colour(translator):
    def coats(name):
        return np.array([middle_colour(r) for r in translator.variants(TEAPOT, 4, class_name=name, steps=1, size=64)])

    assert np.ptp(coats("teapot"), axis=0).max() > 40
    assert (coats("a blue teapot") @ (-1, 0, 1)).min() > 40


@pytest.mark.slow
def test_a_large_picture_is_the_same_one_with_a_crisper_edge(translator):
    sketch = Image.new("RGB", (400, 200), "white")
    ImageDraw.Draw(sketch).ellipse((20, 20, 380, 180), outline="black", width=3)
    small, large = (translator.translate(sketch, class_name="lemon", steps=4, size=size).image for size in (256, 1100))
    assert large.size == (1100, 550)
    large, enlarged = np.asarray(large, float), np.asarray(small.resize(large.size), float)
    assert np.abs(large - enlarged).mean() < 12
    assert np.abs(np.diff(large, axis=0)).max() > 1.3 * np.abs(np.diff(enlarged, axis=0)).max()


@pytest.mark.parametrize(("steps", "style"), [(1, None), (5, None), (1, "a mosaic"), (3, "a mosaic")])
def test_each_step_is_reported_once(translator, zebra, steps, style):
    done = []
    translator.translate(zebra, class_name="zebra", steps=steps, style=style, size=64, on_step=done.append)
    assert [step.done for step in done if step.done] == list(range(1, steps + 1))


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
