"""Planted drawings, in which each name must land on its own shape."""

import re

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageChops, ImageDraw, ImageOps
from tiny import EXAMPLES

from sketch2photo.job import Job, NamedObject
from sketch2photo.methods.clip_layers.scene.reading import read_scene
from sketch2photo.methods.clip_layers.scene.shapes import MOST_THINGS

SIZE = (800, 500)
SKY, GRASS, RED = (130, 190, 245), (90, 170, 70), (190, 40, 40)


class Blind:
    """Stands in for CLIP where only geometry counts: every picture and every text is alike."""

    def embed_sketches(self, sketches):
        return torch.ones(len(sketches), 512)

    def embed_texts(self, *texts):
        return torch.ones(len(texts), 512)


def read(sketch, clip, text=None, objects=(), setting=None):
    named = tuple(NamedObject(name, tuple(place)) for name, *place in objects)
    with torch.no_grad():
        return read_scene(Job(sketch, text, 0, objects=named, setting=setting), clip)


def paper(colour="white"):
    sketch = Image.new("RGB", SIZE, colour)
    return sketch, ImageDraw.Draw(sketch)


def plant(sketch, example, box):
    """Draw an example in that box, in front of what is there."""
    drawing = Image.open(EXAMPLES / f"{example}.png").convert("RGB")
    drawing = drawing.crop(ImageOps.invert(drawing).getbbox()).resize((box[2] - box[0], box[3] - box[1]))
    sketch.paste(ImageChops.darker(sketch.crop(box), drawing), box)


def house(pen, fill="white", roof="white"):
    pen.rectangle((100, 230, 300, 400), fill, "black", 3)
    pen.polygon([(80, 230), (200, 130), (320, 230)], roof, "black", 3)
    pen.rectangle((180, 320, 220, 400), None, "black", 3)


def tree(pen, x=600):
    pen.rectangle((x - 15, 250, x + 15, 420), "white", "black", 3)
    pen.ellipse((x - 80, 110, x + 80, 270), "white", "black", 3)


def ink_box(image):
    return image.convert("L").point(lambda level: level < 128).getbbox()


def boxes(scene):
    return {thing.name: pytest.approx(ink_box(thing.sketch), abs=12) for thing in scene.things}


@pytest.mark.parametrize("text", ["zebra, teapot and mushroom", "mushroom beside a zebra, and a teapot"])
def test_each_name_lands_on_its_own_shape(embedder, text):
    planted = {"teapot": (20, 200, 260, 400), "zebra": (300, 150, 580, 400), "mushroom": (630, 230, 780, 400)}
    sketch, _ = paper()
    for name, box in planted.items():
        plant(sketch, name, box)
    scene = read(sketch, embedder, text)
    assert (boxes(scene), scene.ground) == (planted, None)
    (zebra,) = (named for named in scene.matched if named.name == "zebra")
    assert zebra.place == pytest.approx(np.divide(planted["zebra"], SIZE * 2), abs=0.02)


def test_shapes_without_names_are_guessed_one_by_one(embedder):
    sketch, pen = paper()
    house(pen), tree(pen)
    assert boxes(read(sketch, embedder)) == {"house": (80, 130, 320, 400), "tree": (520, 110, 680, 420)}


@pytest.mark.parametrize(("link", "red_is_left"), [("left of", True), ("to the right of", False)])
def test_a_relation_tells_like_shapes_apart(embedder, link, red_is_left):
    sketch, pen = paper()
    tree(pen, 200), tree(pen, 600)
    left = {t.name: ink_box(t.sketch)[0] for t in read(sketch, embedder, f"red tree {link} a blue tree").things}
    assert (left["red tree"] < left["blue tree"]) == red_is_left


def test_the_example_scene(embedder):
    sketch = Image.open(EXAMPLES.parent / "docs" / "drawings" / "cottage.png").convert("RGB")
    scene = read(
        sketch, embedder, "white cottage with a red roof, two pine trees, a path and mountains", setting="dusk"
    )
    assert [(thing.name, thing.kind) for thing in scene.things] == [
        *[("sun", "sun"), ("mountains", "terrain"), ("path", "terrain")],
        *[("pine tree", "object"), ("white cottage", "object"), ("pine tree", "object")],
    ]
    sun, mountains, path, _, cottage, _ = scene.things
    assert [sun.region[78, 860], sun.region[78, 910]] == [True, False]  # its disc, and its rays
    assert [mountains.region[y, 290] for y in (60, 130, 330, 370)] == [False, True, True, False]
    assert [path.region[570, x] for x in (200, 320, 420)] == [False, True, False]
    assert [cottage.parts[0].region[y, 330] for y in (330, 450)] == [True, False]
    assert scene.setting == "dusk"
    assert ink_box(scene.rest)[1] > 440  # only the tufts of grass


@pytest.mark.parametrize("width", [1, 3, 9])
@pytest.mark.parametrize("ends", [(330, 330), (290, 380)])
def test_a_horizon_is_taken_out_from_behind_the_things(width, ends):
    sketch, pen = paper()
    pen.line((0, ends[0], SIZE[0], ends[1]), "black", width)
    house(pen), tree(pen)
    scene = read(sketch, Blind(), objects=[("house", 0.2, 0.6), ("tree", 0.75, 0.4), ("grass", 0.5, 0.9)])
    assert boxes(scene) == {"house": (80, 130, 320, 400), "tree": (520, 110, 680, 420)}
    assert scene.ground.argmax(0)[[10, 200, 790]] == pytest.approx(np.interp([10, 200, 790], (0, 800), ends), abs=6)
    assert (scene.below, scene.matched, ink_box(scene.rest)) == ("grass", (), None)


def test_things_keep_their_fills_and_the_backdrop_goes_on_behind_them():
    sketch, pen = paper(SKY)
    pen.rectangle((0, 330, *SIZE), GRASS)
    house(pen, "wheat", RED), tree(pen)
    scene = read(sketch, Blind(), objects=[("house", 0.2, 0.6), ("tree", 0.75, 0.4)])
    assert [scene.rest.getpixel((200, y)) for y in (190, 380)] == [SKY, GRASS]
    assert [scene.things[0].sketch.getpixel(at) for at in ((200, 190), (90, 150))] == [RED, (255, 255, 255)]


@pytest.mark.parametrize("place", [(0.45, 0.35), (0.36, 0.2, 0.58, 0.86)])
def test_places_cut_things_that_touch(place):
    sketch, pen = paper()
    house(pen), tree(pen, 370)
    scene = read(sketch, Blind(), objects=[("house", 0.18, 0.6), ("tree", *place)])
    assert boxes(scene) == {"house": (80, 130, 305, 400), "tree": (290, 110, 450, 420)}


def test_names_cut_things_that_touch_but_only_if_both_are_there(embedder):
    sketch, _ = paper()
    plant(sketch, "zebra", (100, 120, 450, 420))
    assert [thing.name for thing in read(sketch, embedder, "zebra and a teapot").things] == ["zebra and a teapot"]
    plant(sketch, "teapot", (430, 200, 700, 420))
    lefts = {thing.name: ink_box(thing.sketch)[0] for thing in read(sketch, embedder, "teapot and a zebra").things}
    assert lefts == pytest.approx({"zebra": 100, "teapot": 430}, abs=40)


@pytest.mark.parametrize(
    ("text", "objects"),
    [
        ("house with a red roof", ()),
        ("house", [("red roof",)]),
        ("house", [("red roof", 0.25, 0.4)]),
        ("house", [("red roof", 0.12, 0.3, 0.38, 0.5)]),
    ],
)
def test_a_part_is_snapped_to_its_strokes(text, objects):
    sketch, pen = paper()
    house(pen)
    (thing,) = read(sketch, None, text, objects).things
    (part,) = thing.parts
    assert (thing.name, part.name) == ("house", "red roof")
    assert Image.fromarray(part.region).getbbox() == pytest.approx((80, 130, 320, 230), abs=15)


def test_a_part_that_is_not_found_stays_in_the_name():
    sketch, pen = paper()
    house(pen)
    (thing,) = read(sketch, None, "house with gold wheels and a red roof").things
    assert (thing.name, [part.name for part in thing.parts]) == ("house with gold wheels", ["red roof"])


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.png")), ids=lambda path: path.stem)
@pytest.mark.parametrize("named", [True, False])
def test_a_single_subject_is_untouched_and_needs_no_clip(path, named):
    sketch = Image.open(path).convert("RGB")
    scene = read(sketch, None, path.stem if named else None)
    (thing,) = scene.things
    assert thing.sketch is sketch
    assert (thing.name, thing.kind, scene.ground) == (path.stem if named else None, "object", None)


def test_a_terrain_that_is_named_but_not_drawn_is_the_setting(embedder):
    sketch = Image.open(EXAMPLES / "songbird.png").convert("RGB")
    scene = read(sketch, embedder, "songbird on a hill")
    assert ([thing.sketch for thing in scene.things], scene.setting) == ([sketch], "a hill")


def test_the_number_of_things_is_limited():
    sketch, pen = paper()
    for x, y in np.ndindex(10, 6):
        pen.ellipse((80 * x + 15, 80 * y + 15, 80 * x + 60, 80 * y + 60), None, "black", 3)
    scene = read(sketch, Blind(), "balls")
    assert len(scene.things) == MOST_THINGS
    assert ink_box(scene.rest)


FRACTION = st.floats(0, 1)
NAMES = st.sampled_from(re.split(", ", "dog, two cats, sun, trees, mountains, path, lake, sky, roof, hair, door, ?, 3"))
TEXTS = st.lists(NAMES | st.sampled_from(["and", "with", "on", "in a", ",", "left of", "red"]), max_size=7)
PLACES = st.just(()) | st.tuples(FRACTION, FRACTION) | st.tuples(*[st.floats(0, 0.49)] * 2, *[st.floats(0.5, 1)] * 2)


def scribble(seed):
    rng = np.random.default_rng(seed)
    size = [(400, 300), (200, 420), (700, 9), (5, 600), (12, 12)][rng.choice(5, p=[0.5, 0.35, 0.05, 0.05, 0.05])]
    sketch = Image.new("RGB", size, SKY if rng.random() < 0.2 else "white")
    pen = ImageDraw.Draw(sketch)
    for _ in range(rng.integers(3)):
        pen.line([(x * size[0] / 3, y * size[1]) for x, y in enumerate(rng.normal(rng.random(), 0.05, 4))], "black", 2)
    for _ in range(rng.integers(8)):
        points = [tuple(point) for point in rng.normal(rng.random(2), rng.random() / 5, (5, 2)) * size]
        pen.polygon(points, RED if rng.random() < 0.3 else None, "black") if rng.random() < 0.6 else pen.line(
            points, 0, 3
        )
    return sketch


@settings(max_examples=80, deadline=None, derandomize=True, database=None)
@given(st.integers(0, 10**6), TEXTS, st.lists(st.tuples(NAMES, PLACES), max_size=3))
def test_any_scribble_and_any_words_make_a_whole_scene(seed, words, objects):
    sketch = scribble(seed)
    scene = read(sketch, Blind(), " ".join(words) or None, [(name, *place) for name, place in objects])
    assert 1 <= len(scene.things) <= MOST_THINGS + len(objects)
    for thing in scene.things:
        assert thing.sketch.size == scene.rest.size == sketch.size
        assert (thing.region is None) == (thing.kind == "object")
        assert thing.name or (thing.name is None and thing.sketch is sketch)
        assert all(part.region.shape == sketch.size[::-1] and part.region.any() for part in thing.parts)
    assert all(
        0 <= left <= right <= 1 and 0 <= top <= bottom <= 1
        for left, top, right, bottom in (named.place for named in scene.matched)
    )
