"""People: figures and faces are drawn from known points, which the reading and the guide must find again."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from sketch2photo.methods.clip_layers.people.appearance import HAIR, SKINS, choose_appearance, is_person
from sketch2photo.methods.clip_layers.people.find_head import find_head
from sketch2photo.methods.clip_layers.people.find_limbs import find_figure
from sketch2photo.methods.clip_layers.people.person import as_person
from sketch2photo.methods.clip_layers.scene.records import Part, Thing
from sketch2photo.methods.clip_layers.words import COLOURS

HEAD = (94, 16, 130, 52)
SPINE = [(112, 52), (112, 130)]
ARMS = [[(112, 72), (62, 110)], [(112, 72), (146, 78), (166, 42)]]
LEGS = [[(112, 130), (84, 206)], [(112, 130), (142, 206)]]
FIGURES = {
    "plain": (SPINE, ARMS, LEGS),
    "gaps": (
        [(112, 57), (112, 130)],
        [[(106, 75), (62, 110)], [(118, 72), (166, 60)]],
        [[(109, 136), (84, 206)], [(115, 136), (142, 206)]],
    ),
    "running": (SPINE, ARMS, [[(112, 130), (90, 168), (50, 176)], [(112, 130), (150, 158), (144, 206)]]),
    "arms up": (SPINE, [[(112, 78), (66, 30)], [(112, 78), (158, 30)]], LEGS),
    "dress": (
        [(112, 52), (80, 156), (144, 156), (112, 52)],
        [[(106, 72), (56, 96)], [(118, 72), (168, 96)]],
        [[(98, 156), (98, 206)], [(126, 156), (126, 206)]],
    ),
}


def figure(spine=SPINE, arms=ARMS, legs=LEGS, top="black", bottom="black"):
    image = Image.new("RGB", (224, 224), "white")
    pen = ImageDraw.Draw(image)
    pen.ellipse(HEAD, outline="black", width=2)
    for lines, colour in (([spine], top), (arms, "black"), (legs, bottom)):
        for line in lines:
            pen.line(line, colour, 2)
    return image


def face(mouth=(20, 160)):
    image = Image.new("RGB", (224, 224), "white")
    pen = ImageDraw.Draw(image)
    pen.ellipse((56, 24, 168, 184), outline="black", width=2)
    for x in (88, 136):
        pen.ellipse((x - 5, 99, x + 5, 109), "black")
        pen.line((x - 12, 90, x + 12, 90), "black", 2)
    pen.arc((88, 128, 136, 160), *mouth, "black", 2)
    return image


def lines_of(image):
    return np.asarray(image).min(2) < 128


def guide_of(name, image, seed=0, **fields):
    return np.asarray(as_person(Thing(name, image, **fields), seed).guide) / 255


@pytest.mark.parametrize("name", FIGURES)
def test_the_limbs_end_where_they_were_drawn(name):
    _, arms, legs = FIGURES[name]
    lines = lines_of(figure(*FIGURES[name]))
    found = find_figure(lines, find_head(lines))
    for limbs, drawn in ((found.arms, arms), (found.legs, legs)):
        tips = np.sort([limb[-1] for limb in limbs])
        assert abs(tips - [complex(*line[-1]) for line in drawn]).max() < 4
    assert found.dress == (name == "dress")


def test_hands_on_hips_are_arms_and_no_trunk():
    lines = lines_of(figure(arms=[[(112, 66), (112 + side * 32, 94), (112, 124)] for side in (-1, 1)]))
    found = find_figure(lines, find_head(lines))
    assert [abs(arm.real - 112).max() for arm in found.arms] == pytest.approx([32, 32], abs=4)


@pytest.mark.parametrize(("mouth", "smiling"), [((20, 160), True), ((200, 340), False)])
def test_eyes_are_told_from_brows_and_a_smile_from_a_frown(mouth, smiling):
    head = find_head(lines_of(face(mouth)))
    assert abs(head.eyes - [88 + 104j, 136 + 104j]).max() < 1.5
    assert head.smiling == smiling


def test_the_guides_eyes_are_on_the_drawn_ones():
    light = guide_of("pale woman's face", face())[..., :3].mean(2)
    for x in (88, 136):
        around = light[97:122, x - 12 : x + 13]
        row, column = np.unravel_index(around.argmin(), around.shape)
        assert abs(complex(column - 12, row - 7)) < 6


def test_a_stick_figure_gets_a_body_in_the_named_colours():
    guide = guide_of("man in a red shirt and green trousers", figure())
    chest, shin = guide[80, 104], guide[180, 93]
    assert chest[3] == shin[3] == 1
    assert (chest[:3].argmax(), shin[:3].argmax()) == (0, 1)
    assert guide[195, 113, 3] == guide[25, 60, 3] == 0


def test_drawn_colours_and_named_parts_dress_the_figure():
    drawn = guide_of("man", figure(top="green", bottom="red"))
    assert (drawn[80, 104, :3].argmax(), drawn[180, 93, :3].argmax()) == (1, 0)
    named = guide_of("man", figure(), parts=(Part("green jumper", np.ones((224, 224), bool)),))
    assert named[80, 104, :3].argmax() == 1


def test_the_face_is_kept_more_than_the_clothes_and_the_new_sketch_spans_the_guide():
    person = as_person(Thing("man", figure()), 0)
    assert person.keep.getpixel((112, 34)) > 2 * person.keep.getpixel((104, 80)) > 0
    inked, covered = (np.argwhere(mask) for mask in (lines_of(person.sketch), np.asarray(person.guide)[..., 3] > 127))
    assert np.ptp(inked, axis=0) == pytest.approx(np.ptp(covered, axis=0), abs=3)


def test_the_seed_settles_the_guide_and_reaches_every_skin():
    assert np.array_equal(guide_of("person", figure(), 3), guide_of("person", figure(), 3))
    looks = [choose_appearance("person", seed, long_hair=False, dress=False, smiling=True) for seed in range(60)]
    assert {look.skin for look in looks} == set(SKINS)
    assert {look.kind for look in looks} == {"man", "woman"}


def test_each_colour_goes_to_its_own_noun():
    text = "Girl with long red hair and a blue woollen dress"
    look = choose_appearance(text, 0, long_hair=False, dress=False, smiling=True)
    assert (look.kind, look.hair, look.top, look.dress) == ("child", HAIR["red"], COLOURS["blue"], True)


@pytest.mark.parametrize("name", ["man waving", "Woman's face", "face", "portrait of a girl", "boy in a red coat"])
def test_names_of_people(name):
    assert is_person(name)


@pytest.mark.parametrize(
    "name",
    ["snowman", "cat's face", "clock face", "man's shoe", "statue of a man", "face of a dog", "dog with a man", ""],
)
def test_other_names_leave_the_thing_as_it_is(name):
    thing = Thing(name, figure())
    assert as_person(thing, 0) is thing


@pytest.mark.parametrize(
    "image", [Image.new("RGB", (40, 30), "white"), Image.new("RGB", (9, 9)), figure(arms=[], legs=[]), figure(legs=[])]
)
def test_a_drawing_that_is_no_person_yet_is_left_as_it_is(image):
    thing = Thing("man", image)
    assert as_person(thing, 0) is thing


POINTS = st.tuples(st.integers(-20, 244), st.integers(-20, 244))


@settings(max_examples=30, deadline=None, derandomize=True)
@given(
    st.sampled_from([figure, face]),
    st.lists(st.lists(POINTS, min_size=2, max_size=4), max_size=3),
    st.integers(60, 224),
)
def test_stray_strokes_and_a_cut_page_give_a_whole_guide_or_none(base, strokes, height):
    image = base().crop((0, 0, 224, height))
    for stroke in strokes:
        ImageDraw.Draw(image).line(stroke, "black", 2)
    guide = as_person(Thing("woman", image), 0).guide
    assert guide is None or (guide.size == image.size and guide.getchannel("A").getextrema()[1] == 255)


@pytest.mark.slow
def test_the_finished_picture_keeps_the_guides_face(translator):
    sketch = face()
    picture = translator.translate(sketch, class_name="woman's face", method="clip-layers", size=224, steps=8, seed=0)
    difference = np.asarray(picture.image) / 255 - guide_of("woman's face", sketch)[..., :3]
    assert abs(difference[90:160, 84:140]).mean() < 0.03


def test_the_ground_is_no_leg():
    image = figure()
    ImageDraw.Draw(image).line((10, 207, 214, 205), "black", 2)
    found = find_figure(lines_of(image), find_head(lines_of(image)))
    assert sorted(leg[-1].real for leg in found.legs) == pytest.approx([84, 142], abs=6)


def test_a_second_figure_is_not_dropped():
    pair = Image.new("RGB", (448, 224), "white")
    pair.paste(figure())
    pair.paste(figure(*FIGURES["dress"]), (224, 0))
    thing = Thing("man", pair)
    assert as_person(thing, 0) is thing
