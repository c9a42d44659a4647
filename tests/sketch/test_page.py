import numpy as np
import pytest
from drawings import (
    SIZE,
    checked_cloth,
    cluttered_desk,
    colour_in,
    dirt,
    filled,
    house,
    in_crayon,
    laid_on,
    landscape,
    likeness,
    photographed,
    ruled,
    wood,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageOps

from sketch2photo.sketch import prepare, read

pytestmark = pytest.mark.filterwarnings("error")

WHITE = Image.new("RGB", SIZE, "white")
DESKS = {
    "dark, with a pen": cluttered_desk,
    "pale wood": lambda: wood("#b4a084", "#ecd2ad"),
    "dark wood": lambda: wood("#402810", "#805030"),
    "checked cloth": checked_cloth,
    "blue": lambda: Image.new("RGB", SIZE, "#4080c0"),
    "light grey": lambda: Image.new("RGB", SIZE, "#ddd"),
    "clipboard": lambda: filled(cluttered_desk(), "#a07848", 0.05, 0.08, 0.92, 0.93),
}
# Where the page's corners lie when part of it is out of the picture.
OUT_OF_VIEW = {
    "one corner": ((0.1, 0.1), (0.85, -0.05), (0.95, 0.85), (0.15, 0.95)),
    "one side": ((0.1, 0.1), (1.05, 0.1), (1.05, 0.9), (0.1, 0.92)),
    "two sides": ((0.12, 0.14), (1.05, 0.08), (1.05, 1.05), (0.08, 1.05)),
    "bars above and below": ((-0.02, 0.06), (1.02, 0.1), (1.02, 0.95), (-0.02, 0.9)),
}


def assert_is_alone(result, expected):
    assert likeness(result, expected) > 0.93
    assert dirt(result, expected) < 0.003


@pytest.mark.parametrize("desk", DESKS)
def test_the_desk_goes(desk):
    assert_is_alone(prepare(photographed(laid_on(DESKS[desk](), house("#555")))), laid_on(WHITE, house()))


@pytest.mark.parametrize("desk", ["dark, with a pen", "pale wood", "checked cloth"])
@pytest.mark.parametrize("view", OUT_OF_VIEW)
def test_the_desk_goes_beside_part_of_a_page(desk, view):
    photo = photographed(laid_on(DESKS[desk](), house("#555"), OUT_OF_VIEW[view]))
    assert_is_alone(prepare(photo), laid_on(WHITE, house(), OUT_OF_VIEW[view]))


PAGES = {
    "black paper": lambda: photographed(laid_on(DESKS["pale wood"](), house("#eee", "#222"))),
    "kraft on white": lambda: photographed(laid_on(WHITE, house("#333", "#c0a070"))),
    "in a shadow": lambda: photographed(laid_on(DESKS["dark wood"](), house("#555")), shadow=0.55),
    "ruled": lambda: photographed(laid_on(cluttered_desk(), ruled(house("#555")))),
}


@pytest.mark.parametrize("name", PAGES)
def test_polarity_light_and_ruling_are_decided_on_the_page(name):
    assert_is_alone(prepare(PAGES[name]()), laid_on(WHITE, house()))


def test_a_photo_in_a_white_margin_is_cleaned():
    photo = ImageOps.expand(photographed(house("#555"), light=0.7), 90, "white")
    assert_is_alone(prepare(photo), ImageOps.expand(house(), 90, "white"))


def test_a_sky_that_reaches_the_sheets_edges_is_no_desk():
    result = prepare(photographed(laid_on(DESKS["dark wood"](), in_crayon(landscape()))))
    red, _, blue = colour_in(result, 0.55, 0.2, 0.62, 0.3)
    assert blue - red > 50
    assert colour_in(result, 0, 0, 0.1, 1).min() == 255


@pytest.mark.parametrize("width", [4, 16])
def test_a_drawn_box_is_no_page(width):
    page = house()
    ImageDraw.Draw(page).rectangle((100, 60, 420, 400), outline="black", width=width)
    assert likeness(prepare(photographed(page, shadow=0.7)), page) > 0.98


@settings(max_examples=6, deadline=None, derandomize=True, database=None)
@given(st.lists(st.floats(-0.05, 0.05), min_size=8, max_size=8), st.sampled_from(sorted(DESKS)[:5]))
def test_crop_straightens_the_page(offsets, desk):
    corners = np.array([(0.15, 0.15), (0.85, 0.15), (0.85, 0.85), (0.15, 0.85)]) + np.reshape(offsets, (4, 2))
    result = prepare(photographed(laid_on(DESKS[desk](), house("#555"), corners)), crop=True)
    assert result.width / result.height == pytest.approx(4 / 3, rel=0.2)
    assert likeness(result.resize((320, 240)), house(size=(320, 240), width=2)) > 0.95


def test_crop_with_raw_keeps_the_paper():
    result = prepare(photographed(laid_on(cluttered_desk(), house("#555", "#f8e880"))), raw=True, crop=True)
    red, _, blue = colour_in(result, 0.02, 0.02, 0.15, 0.3)
    assert red > 180 > blue


def small_on_a4():
    export = Image.new("RGB", (2480, 3508), "white")
    export.paste(house(), (300, 500))
    ImageDraw.Draw(export).circle((2300, 3300), 3, "black")  # a stray tap of the pen
    return export


def test_crop_frames_a_small_drawing_at_its_own_resolution():
    result = prepare(small_on_a4(), crop=True)
    left, top, right, bottom = ImageOps.invert(result).getbbox()
    drawn = house().crop(ImageOps.invert(house()).getbbox())
    assert result.crop((left, top, right, bottom)) == drawn
    assert drawn.width > 0.85 * result.width


def test_crop_is_suggested_only_for_a_small_drawing():
    assert read(small_on_a4()).notes == ("the image has a small drawing in a large picture; --crop frames it",)
    assert read(small_on_a4(), crop=True).notes == read(house()).notes == read(landscape()).notes == ()


def test_crop_leaves_a_painting_whole():
    assert prepare(landscape(), crop=True) == landscape()
