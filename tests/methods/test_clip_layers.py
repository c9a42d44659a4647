"""`clip-layers`, on its real weights."""

from functools import partial

import numpy as np
import pytest
import tiny
import torch
from PIL import Image, ImageDraw

from sketch2photo import Options, Translator
from sketch2photo.clip.space import space
from sketch2photo.clip.styles import Styles
from sketch2photo.methods.clip_layers.targets import Targets
from sketch2photo.sketch.jobs import read_job


@pytest.fixture
def targets(embedder):
    return Targets(embedder, Styles(space().sketch_style, None, None), Options())


def test_a_subject_that_imagenet_lacks_borrows_no_lookalike(targets, zebra):
    wanted = {
        name: read_job(zebra, Options(class_name=name)) for name in ("zebra", "an old castle", "giraffe", "mouse")
    }
    found = {name: targets.for_job(job) for name, job in wanted.items()}
    assert (found["zebra"].class_index, found["zebra"].class_weight) == (340, 1)
    assert found["an old castle"].class_index == 483
    assert found["giraffe"].class_weight == found["mouse"].class_weight == 0 < found["an old castle"].class_weight


@pytest.mark.parametrize(("name", "indices"), [("A white cat", range(281, 286)), ("red fox", [277])])
def test_a_colour_does_not_change_the_species(targets, zebra, name, indices):
    assert targets.for_job(read_job(zebra, Options(class_name=name))).class_index in indices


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
