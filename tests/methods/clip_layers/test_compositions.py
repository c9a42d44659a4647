"""Pictures of several layers, on the real weights: objects, settings, backgrounds and references."""

from functools import partial

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import ndimage

from sketch2photo import Translator, UsageError

SIZE = (400, 240)
LEFT, RIGHT, MIDDLE = (30, 90, 150, 210), (250, 90, 370, 210), (120, 40, 280, 200)


def discs(*boxes, fill=None, paper="white", outline="black"):
    image = Image.new("RGB", SIZE, paper)
    for box in boxes:
        ImageDraw.Draw(image).ellipse(box, fill, outline, 3)
    return image


def inside(box, margin=0):
    disc = np.asarray(discs(box, fill="black"))[..., 0] < 128
    return (
        ndimage.distance_transform_edt(disc) > margin
        if margin >= 0
        else ndimage.distance_transform_edt(~disc) < -margin
    )


def hue(colours):
    """The channel that leads by a clear margin, if any."""
    levels = colours.mean(0)[:3]
    first, second = np.sort(levels)[:0:-1]
    return ("red", "green", "blue")[levels.argmax()] if first > 1.3 * second else None


@pytest.fixture
def paint(translator):
    def paint(sketch, **options):
        return np.asarray(translator.translate(sketch, **{"steps": 4, "size": max(SIZE), **options}).image, float)

    return paint


@pytest.mark.parametrize(
    "words",
    [
        {"objects": ["blue ball@0.78,0.6", "red ball@0.22,0.6"]},
        {"objects": ["red ball@0.05,0.3,0.4,0.95", "blue ball"]},
        {"class_name": "a blue ball to the right of a red ball"},
    ],
)
def test_each_name_lands_on_its_own_shape(paint, words):
    picture = paint(discs(LEFT, RIGHT), **words)
    assert [hue(picture[inside(box, 8)]) for box in (LEFT, RIGHT)] == ["red", "blue"]


def test_a_part_takes_its_own_colour(paint):
    sketch = discs(MIDDLE, part := (170, 90, 230, 150))
    picture = paint(sketch, class_name="red ball", objects=["green patch@0.42,0.37,0.58,0.63"])
    assert hue(picture[inside(part, 6)]) == "green"
    assert hue(picture[inside(MIDDLE, 6) & ~inside(part, -6)]) == "red"


def test_a_horizon_parts_sky_from_ground(paint):
    sketch = discs()
    ImageDraw.Draw(sketch).line((0, 150, 400, 150), "black", 3)
    ImageDraw.Draw(sketch).ellipse(LEFT, "white", "black", 3)
    picture = paint(sketch, class_name="red ball", setting="a meadow under a clear sky")
    sky, ground = picture[:100, 200:].mean((0, 1)), picture[160:, 200:].mean((0, 1))
    assert (sky.argmax(), ground.argmax()) == (2, 1)


def test_a_cut_out_has_the_drawn_edge_and_no_halo(paint):
    picture = paint(discs(MIDDLE), class_name="red ball", background="transparent")
    alpha = picture[..., 3]
    assert alpha[inside(MIDDLE, 4)].min() == 255
    assert alpha[~inside(MIDDLE, -4)].max() == 0
    edge = picture[(alpha > 20) & (alpha < 235)]
    assert 100 < len(edge) < 1200  # smooth, and about a pixel wide
    assert hue(edge) == "red"
    assert edge[:, 1].mean() < picture[inside(MIDDLE, 4)][:, 1].mean() + 20


def test_a_cut_out_of_a_landscape_is_not_empty(paint):
    sketch = discs()
    ImageDraw.Draw(sketch).line((0, 170, 90, 40, 170, 130, 280, 30, 400, 170, 0, 170), "black", 3)
    assert paint(sketch, objects=["mountains@0.7,0.5"], background="transparent", steps=1)[120, 280, 3] == 255


def test_a_users_photo_is_changed_only_by_the_subject_and_its_shadow(paint):
    photo = np.random.default_rng(0).integers(120, 220, (*SIZE[::-1], 3), np.uint8)
    picture = paint(discs(MIDDLE), class_name="red ball", background=Image.fromarray(photo))
    assert np.array_equal(picture[:30], photo[:30])
    assert np.abs(picture - photo)[:, :50].max() <= 1
    assert picture[202:208, 180:220].mean() < 0.8 * photo[202:208, 180:220].mean()
    assert hue(picture[inside(MIDDLE, 4)]) == "red"


def test_a_setting_does_not_take_the_subjects_colour(paint):
    picture = paint(discs(MIDDLE), class_name="red ball on a plain white background")
    assert hue(picture[inside(MIDDLE, 4)]) == "red"
    assert picture[:30].min() > 240


def test_night_falls_on_the_subject_too(paint):
    day, night = (paint(discs(MIDDLE), class_name=f"red ball in a meadow{when}") for when in ("", " at night"))
    assert night[:30].mean() < 0.3 * day[:30].mean()
    assert night[inside(MIDDLE, 4)].mean() < 0.75 * day[inside(MIDDLE, 4)].mean()
    assert hue(night[inside(MIDDLE, 4)]) == "red"


def test_a_reference_lends_its_subjects_colours_in_their_places_and_not_its_backdrops(paint):
    photo = discs(box := (130, 50, 270, 190), fill="#2040c0", paper="#30a030", outline=None)
    ImageDraw.Draw(photo).pieslice(box, 0, 180, "#c02020")
    picture, rows = paint(discs(MIDDLE), class_name="ball", reference=photo), np.arange(SIZE[1])[:, None]
    assert [hue(picture[inside(MIDDLE, 8) & half]) for half in (rows < 95, rows > 145)] == ["blue", "red"]
    assert hue(picture[:30].reshape(-1, 3)) not in ("blue", "red")


def test_a_black_subject_has_no_tint(paint):
    colours = paint(discs(MIDDLE), class_name="black leather handbag", steps=8)[inside(MIDDLE, 8)]
    assert np.ptp(colours, axis=1).mean() < 8


def test_a_pencil_style_reaches_the_sky(paint):
    assert np.ptp(paint(discs(LEFT, RIGHT), class_name="two balls", style="pencil", steps=2), axis=2).max() <= 1


def test_a_scene_reports_each_step_once_and_ends_on_its_picture(translator):
    steps, run = [], partial(translator.translate, discs(LEFT, RIGHT), class_name="ball and apple", steps=3, size=200)
    result = run(on_step=lambda step: steps.append((step.done, step.total, step.preview()[0])))
    assert [step[:2] for step in steps] == [(1, 3), (2, 3), (3, 3)]
    assert steps[-1][2] == result.image == run().image


def test_a_preview_does_not_depend_on_the_ones_before_it(translator):
    sketch, words = discs(LEFT, RIGHT), {"objects": ["red ball@0.22,0.6", "apple@0.78,0.6"]}
    alone = Translator("cpu").preview(sketch, **words).image
    for earlier in (
        partial(translator.preview, sketch, seed=1, **words),
        partial(translator.preview, sketch, objects=["blue ball@0.22,0.6", "apple@0.78,0.6"]),
        partial(translator.preview, discs(LEFT, (250, 110, 370, 210)), **words),
    ):
        assert earlier().image != alone == translator.preview(sketch, **words).image


@pytest.mark.parametrize("words", [{"setting": "very " * 80 + "old forest"}, {"objects": ["very " * 80 + "old dog"]}])
def test_words_that_clip_would_cut_short_are_refused_before_any_work(translator, words):
    with pytest.raises(UsageError, match="77 tokens"):
        translator.translate(discs(MIDDLE), on_step=pytest.fail, **words)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(8))
def test_any_scribble_in_any_surroundings_makes_a_picture(translator, seed):
    rng = np.random.default_rng(seed)
    size = [(300, 300), (960, 30), (24, 400), (16, 16)][seed % 4]
    sketch = Image.new("RGB", size, "white")
    for _ in range(rng.integers(1, 6)):
        points = (rng.uniform(0, 1, 2) + rng.uniform(-0.3, 0.3, (4, 2))).clip(0, 1) * size
        ImageDraw.Draw(sketch).line(points.flatten().tolist(), "black", 2)
    options = [
        {"setting": "a lake at sunset"},
        {"setting": "in the sky"},
        {"background": "transparent"},
        {"background": "teal", "reference": sketch},
        {"setting": "a sweet shop", "objects": ["sun@0.1,0.1", "mountains@0.5,0.5"]},
    ][seed % 5]
    image = translator.translate(sketch, class_name="bicycle and chair", steps=1, size=64, **options).image
    assert max(image.size) == 64
    assert np.asarray(image).std() > 0
