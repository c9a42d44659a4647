"""What a setting's words ask for, and the texture that a swatch gives."""

from dataclasses import replace

import pytest
import torch
from PIL import Image

from sketch2photo.methods.clip_layers.scene.records import Scene
from sketch2photo.methods.clip_layers.surroundings.setting import plain_colour, read_light, read_setting, with_place
from sketch2photo.methods.clip_layers.surroundings.swatches import SIDE, Swatch
from sketch2photo.methods.clip_layers.surroundings.vocabulary import DAYLIGHT, DISTANCES, GROUNDS
from sketch2photo.methods.clip_layers.words import COLOURS
from weights.training.measure_swatches import SURFACES, _palettes, _spectra

EMPTY = Scene((), Image.new("RGB", (8, 8), "white"))


@pytest.mark.parametrize(
    ("words", "ground", "distance"),
    [
        ("a Snowy forest at night", "snow", "snowy trees"),
        ("a sandy beach", "sand", "sea waves"),
        ("the open sea", "sea waves", None),
        ("a lake", "calm lake water", "green tree foliage"),
        ("a lake in the mountains", "calm lake water", "rocky mountain slope"),
        ("living room", "wooden table top", "plain painted wall"),
        ("among mushrooms", "among mushrooms", "among mushrooms"),
        ("against a brick wall", "stone pavement", "brick wall"),
        ("high in the sky", None, None),
    ],
)
def test_a_place_has_a_ground_and_a_distance(words, ground, distance):
    setting = read_setting(words, EMPTY)
    assert [surface and surface.swatch for surface in (setting.ground, setting.distance)] == [ground, distance]


def test_a_colour_goes_to_the_surface_that_it_stands_before():
    setting = read_setting("a blue wall and a red carpet", EMPTY)
    assert (setting.distance.colour, setting.ground.colour) == (COLOURS["blue"], COLOURS["red"])
    assert read_setting("orange fish underwater", EMPTY).ground.colour != COLOURS["orange"]


def test_only_a_plain_background_is_plain():
    assert plain_colour("a plain black background") == COLOURS["black"]
    assert min(plain_colour("studio")) > 0.95
    assert [plain_colour(words) for words in ("a grassy plain", "a white room", "night")] == [None] * 3


@pytest.mark.parametrize(
    ("words", "placed"),
    [("a fine summer day", True), ("at night, in fog", True), ("", True), ("a shop at night", False), ("sea", False)],
)
def test_weather_alone_gets_a_place(words, placed):
    assert with_place(replace(EMPTY, setting=words), [], None) == (f"meadow {words}".strip() if placed else words)


def test_only_words_for_light_change_it():
    assert max(read_light("at Night").gain) < 0.6
    assert all(read_light(words) is DAYLIGHT for words in ("a nightclub", "a dark green wall", "under a rainbow"))


def test_each_surface_of_the_vocabulary_was_measured_and_leads_to_another():
    measured = {name.strip() for name in SURFACES.split(",")}
    assert {surface.swatch for surface in (*GROUNDS, *DISTANCES)} <= measured
    assert all(read_setting(surface.beside, EMPTY).ground.words for surface in (*GROUNDS, *DISTANCES) if surface.beside)


def test_new_texture_has_a_measured_patchs_colours_and_direction():
    generator = torch.Generator().manual_seed(0)
    streaks = torch.rand(SIDE, generator=generator).expand(SIDE, SIDE)
    patch = (streaks * torch.tensor([0.8, 0.4, 0.1])[:, None, None])[None]
    swatch = Swatch(torch.zeros(1), _palettes(patch)[0], _spectra(patch)[0])
    texture = swatch.coloured(swatch.grain(torch.randn(96, 160, generator=generator), 1, 1))
    assert texture.mean((0, 2, 3)) == pytest.approx(patch.mean((0, 2, 3)), abs=0.03)
    assert texture.diff(dim=3).abs().mean() > 4 * texture.diff(dim=2).abs().mean()
