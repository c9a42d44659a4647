import colorsys

import numpy as np
import pytest
from drawings import (
    DOOR,
    GRASS,
    SIZE,
    SKY,
    box,
    colour_in,
    dirt,
    filled,
    house,
    in_crayon,
    landscape,
    likeness,
    photographed,
    ruled,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageChops, ImageDraw, ImageOps
from tiny import EXAMPLES

from sketch2photo.errors import SketchError
from sketch2photo.sketch import prepare

pytestmark = pytest.mark.filterwarnings("error")

CLEAR = (0, 0, 0, 0)
BLANK = Image.new("RGB", SIZE, "white")
RAMP = Image.linear_gradient("L").resize(SIZE)
WINDOW = (0.42, 0.5, 0.55, 0.63)
INSIDE_WINDOW = (0.44, 0.52, 0.53, 0.61)


def on_desk(page, colour, *, all_round=False):
    page = page.copy()
    draw = ImageDraw.Draw(page)
    draw.polygon([(0, 480), (640, 480), (640, 420), (0, 455)], colour)
    if all_round:
        draw.rectangle((0, 0, 639, 479), outline=colour, width=10)
    return page


def barred(colour, top, bottom, spacing=24):
    image = house()
    for y in range(top, bottom, spacing):
        ImageDraw.Draw(image).line([(0, y), (640, y)], colour, 2)
    return image


def hatched_in_white():
    hatching = Image.new("RGBA", SIZE, CLEAR)
    for x in range(132, 380, 4):
        ImageDraw.Draw(hatching).line([(x, 205), (x, 380)], "white", 2)
    return Image.alpha_composite(hatching, house("black", CLEAR, mode="RGBA"))


FAULTS = {
    "black on transparent": lambda: house("black", CLEAR, mode="RGBA"),
    "white on transparent": lambda: house("white", (255, 255, 255, 0), mode="RGBA"),
    "yellow on transparent": lambda: house("yellow", CLEAR, mode="RGBA"),
    "translucent": lambda: house((0, 0, 0, 40), CLEAR, mode="RGBA"),
    "white fill on transparent": lambda: filled(house("black", CLEAR, mode="RGBA"), "white", *WINDOW),
    "white hatching on transparent": hatched_in_white,
    "white on black": lambda: house("white", "black"),
    "thick white on black": lambda: house("white", "black", width=6),
    "blueprint": lambda: house("white", "#143c8c"),
    "white on kraft": lambda: house("white", "#c0a070"),
    "black on dark grey": lambda: house("black", "#505050"),
    "chalkboard": lambda: photographed(house("#eee", "#2a4a3a")),
    "faint pencil": lambda: house("#d8d8d8", "#f4f1e8"),
    "faint pencil in a hard shadow": lambda: photographed(house("#bbb"), shadow=0.6),
    "hard shadow": lambda: photographed(house("#444"), shadow=0.45),
    "dim room": lambda: photographed(house("#444"), light=0.35),
    "noise": lambda: photographed(house("#444"), noise=10),
    "yellow paper": lambda: photographed(house("#333", "#f8e880")),
    "wooden desk": lambda: photographed(on_desk(house("#555"), "#6b4423")),
    "black desk": lambda: photographed(on_desk(house("#999"), "#222", all_round=True), shadow=0.6),
    "pale desk": lambda: photographed(on_desk(house("#555"), "#aaa")),
    "ruled": lambda: ruled(house()),
    "squared in grey": lambda: ruled(house(), squared=True, colour="#bbb"),
    "ruled, tilted, in a shadow": lambda: photographed(ruled(house("#666"), tilt=3), shadow=0.6),
    "squared, tilted, in pencil": lambda: photographed(ruled(house("#888"), squared=True, spacing=16, tilt=-2)),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_drawing_comes_back_dark_on_white(fault):
    result = prepare(FAULTS[fault]())
    assert likeness(result) > 0.95
    assert dirt(result) < 0.003


UNTOUCHED = {
    "lines": house,
    "blue pen": lambda: house("#2040c0"),
    "pale wash": lambda: filled(house(), "#e0e0e0", 0.1, 0.3, 0.7, 0.9),
    "mostly black": lambda: filled(house(), "black", 0.05, 0.05, 0.95, 0.8),
    "sea to the edges": lambda: filled(house(), "#3060c0", 0, 0.6, 1, 1),
    "sky and grass": landscape,
    "lines on a sky": lambda: house("black", SKY),
    "graded sky": lambda: ImageChops.multiply(house(), ImageOps.colorize(RAMP, "#3070d0", "#c0e0f8")),
    "sunset": lambda: ImageChops.multiply(house(), ImageOps.colorize(RAMP, "#f8c060", "#e05060")),
    "night": lambda: filled(house("white", "#101840"), "#184820", 0, 0.7, 1, 1),
    "snow under a grey sky": lambda: filled(house("black", "#ccc"), "white", 0, 0.8, 1, 1),
    "colours on sand": lambda: filled(house("black", "#e8d090"), DOOR, *WINDOW),
    "pastels without black": lambda: filled(house("#f0b0c0"), "#b0e0c0", *WINDOW),
    "green pen": lambda: house(GRASS),
    "pale hatching beside black": lambda: ImageChops.darker(house(), barred("#e4e4e4", 200, 380, 4)),
    "black frame": lambda: ImageOps.expand(house(), 40, "black"),
    "black bars": lambda: barred("black", 10, 480),
    "pale waves": lambda: barred("#a9c4e4", 300, 480),
}


@pytest.mark.parametrize("name", UNTOUCHED)
def test_a_clean_drawing_is_untouched(name):
    assert prepare(UNTOUCHED[name]()) == UNTOUCHED[name]()


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.png")), ids=lambda path: path.stem)
def test_the_examples_are_untouched(path):
    assert np.abs(np.asarray(prepare(path), dtype=int) - np.asarray(prepare(path, raw=True))).max() <= 6


def test_an_off_white_canvas_is_whitened_and_no_colour_on_it_changes():
    assert prepare(filled(house(DOOR, "#f6f4ee"), GRASS, *WINDOW)) == filled(house(DOOR), GRASS, *WINDOW)


@pytest.mark.parametrize("medium", [in_crayon, Image.Image.copy], ids=["crayon", "paint"])
@pytest.mark.parametrize("place", [(0.5, 0.02, 0.7, 0.12), (0.65, 0.85, 0.95, 0.98), (0.28, 0.6, 0.33, 0.75)])
def test_a_photo_keeps_sky_grass_and_door(medium, place):
    page = medium(landscape())
    assert colour_in(prepare(photographed(page)), *place) == pytest.approx(colour_in(page, *place), abs=30)


def test_pencil_takes_no_hue_from_the_light():
    result = np.asarray(prepare(photographed(house("#b8c0ba", "#e8f0ea"))), dtype=int)
    assert np.quantile(np.ptp(result, axis=2)[result.min(axis=2) < 150], 0.9) < 6


@pytest.mark.parametrize("colour", [(20, 20, 20), (150, 150, 150), (210, 210, 210), (224, 80, 64)])
def test_a_large_fill_in_a_photo_keeps_its_colour(colour):
    result = prepare(photographed(filled(house(), colour, 0.25, 0.25, 0.8, 0.85)))
    assert colour_in(result, 0.45, 0.45, 0.6, 0.65) == pytest.approx(colour, abs=16)


def test_a_fill_that_a_shadow_crosses_is_not_hollowed():
    result = prepare(photographed(filled(house(), "#999", 0.3, 0.3, 0.8, 0.8), shadow=0.55))
    assert colour_in(result, 0.33, 0.35, 0.42, 0.5).max() < 190
    assert colour_in(result, 0.68, 0.6, 0.77, 0.75).max() < 190


def test_a_dark_fill_that_runs_off_the_page_is_not_a_desk():
    assert colour_in(prepare(photographed(filled(house(), "#111", 0.3, 0.6, 0.7, 1))), 0.4, 0.8, 0.6, 1).max() < 40


def test_soft_shading_in_a_photo_keeps_its_order():
    page = house()
    left, top, right, bottom = map(int, box(page, 0.3, 0.3, 0.7, 0.8))
    page.paste(
        Image.radial_gradient("L").point(lambda v: min(255, 110 + v)).resize((right - left, bottom - top)), (left, top)
    )
    result = prepare(photographed(page))
    tones = [colour_in(result, x - 0.01, 0.54, x + 0.01, 0.56).mean() for x in (0.5, 0.56, 0.62, 0.75)]
    assert tones == pytest.approx([120, 165, 218, 255], abs=20)


@pytest.mark.parametrize("ground", ["black", CLEAR])
@pytest.mark.parametrize("colour", ["#ff6060", "#70e070", "#80b0ff"])
def test_colours_beside_white_strokes_keep_their_hue(ground, colour):
    image = filled(house("white", ground, mode="RGBA"), colour, *WINDOW)
    before, after = (colorsys.rgb_to_hsv(*colour_in(one, *INSIDE_WINDOW)[:3]) for one in (image, prepare(image)))
    assert after[0] == pytest.approx(before[0], abs=0.02)
    assert after[1] > 0.3


def test_a_page_with_transparent_margins_is_not_inverted():
    page = ImageOps.expand(house().convert("RGBA"), 30, CLEAR)
    assert prepare(page) == ImageOps.expand(house(), 30, "white")


@pytest.mark.parametrize("beside_thick", [False, True])
def test_hairlines_in_a_large_export_survive_at_model_size(beside_thick):
    image = house(size=(6000, 4500), width=1, mode="L")
    if beside_thick:
        ImageDraw.Draw(image).ellipse(box(image, 0.65, 0.35, 0.95, 0.6), outline=0, width=30)
    small = prepare(image).reduce(4)
    assert likeness(filled(small, "white", 0.63, 0.33, 0.97, 0.62), house(size=small.size, width=1)) > 0.9


def test_pale_hatching_in_a_large_export_is_not_widened():
    image = house(size=(2048, 1536), width=8)
    for x in range(420, 1100, 12):
        ImageDraw.Draw(image).line([(x, 1200), (x + 100, 680)], "#ccc", 2)
    place = (0.4, 0.5, 0.5, 0.7)
    assert colour_in(prepare(image), *place) == pytest.approx(colour_in(image, *place), abs=2)


BLANKS = {
    "white": lambda: BLANK,
    "black": lambda: Image.new("L", SIZE),
    "transparent": lambda: house((9, 9, 9, 0), CLEAR, mode="RGBA"),
    "one pixel": lambda: Image.new("L", (1, 1), 128),
    "photographed": lambda: photographed(BLANK, shadow=0.5, noise=6),
    "on a desk": lambda: photographed(on_desk(BLANK, "#6b4423")),
    "ruled": lambda: photographed(ruled(BLANK, tilt=2)),
}


@pytest.mark.parametrize("name", BLANKS)
def test_a_blank_is_refused(name):
    with pytest.raises(SketchError, match=r"the image is blank.*raw=True"):
        prepare(BLANKS[name]())


@settings(max_examples=6, deadline=None, derandomize=True, database=None)
@given(ink=st.integers(0, 160), shadow=st.floats(0.5, 1), light=st.floats(0.6, 1), noise=st.floats(1, 4))
def test_any_reasonable_photo_is_recovered(ink, shadow, light, noise):
    result = prepare(photographed(house((ink,) * 3), shadow=shadow, light=light, noise=noise))
    assert likeness(result) > 0.95
    assert dirt(result) < 0.003


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(width=st.integers(3, 90), height=st.integers(3, 90), bands=st.integers(2, 4), levels=st.integers(1, 255))
def test_any_pixels_give_a_picture_of_their_size_or_are_blank(width, height, bands, levels):
    pixels = np.random.default_rng(levels).integers(0, levels + 1, (height, width, bands)) * (255 // levels)
    try:
        outcome = prepare(Image.fromarray(pixels.astype(np.uint8))).size
    except SketchError as error:
        outcome = "blank" in str(error)
    assert outcome in ((width, height), True)
