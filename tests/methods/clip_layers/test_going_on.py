"""Enlarging a picture, and painting one part of it again."""

import numpy as np
import pytest
import tiny
import torch
from PIL import Image, ImageDraw
from scipy import ndimage

from sketch2photo.methods.clip_layers import enlarging
from sketch2photo.methods.clip_layers.redoing import backdrop_to_keep, redone
from sketch2photo.weights.enlarger import load_enlarger

at_size = enlarging.Enlarging(load_enlarger(), torch.device("cpu")).at_size


def levels(image):
    return np.asarray(image, float)


def fine_detail(image):
    grey = levels(image.convert("L"))
    return (grey - ndimage.gaussian_filter(grey, 1)).std()


def furry(size, colour=(120, 110, 90), seed=0):
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(0, 40, size[::-1]), 1)
    return Image.fromarray(np.uint8((noise[..., None] + colour).clip(0, 255)))


def disc(size, box):
    mask = Image.new("L", size)
    ImageDraw.Draw(mask).ellipse(box, 255)
    return mask


def test_an_enlargement_shrinks_back_to_its_source_and_has_detail_that_resampling_lacks():
    source = Image.open(tiny.EXAMPLES / "results" / "zebra.jpg").crop((120, 100, 280, 220))
    large = at_size(source, (640, 480), 0)
    error = levels(large.resize(source.size, Image.Resampling.LANCZOS)) - levels(source)
    assert np.abs(error).mean() < np.abs(np.diff(levels(source), axis=1)).mean() / 2  # less than half a pixel's shift
    assert np.abs(ndimage.gaussian_filter(error, (2, 2, 0))).mean() < 2
    assert fine_detail(large) > 2 * fine_detail(source.resize(large.size, Image.Resampling.LANCZOS))
    assert large == at_size(source, large.size, 0) != at_size(source, large.size, 1)


def test_tiles_leave_no_trace(monkeypatch):
    monkeypatch.setattr("sketch2photo.methods.clip_layers.grain.STRENGTH", 0)
    source = Image.composite(furry((100, 70)), Image.new("RGB", (100, 70), "tan"), disc((100, 70), (10, 5, 90, 60)))
    whole = at_size(source, (200, 140), 0)
    monkeypatch.setattr(enlarging, "TILE", 33)
    assert np.abs(levels(at_size(source, whole.size, 0)) - levels(whole)).max() <= 1


def test_a_plain_background_stays_exactly_plain():
    source = Image.composite(furry((80, 80)), Image.new("RGB", (80, 80), "#f0e6d2"), disc((80, 80), (25, 25, 55, 55)))
    assert at_size(source, (320, 320), 0).crop((0, 0, 320, 80)).getcolors() == [(320 * 80, (0xF0, 0xE6, 0xD2))]


def test_a_cutout_keeps_its_outline_and_gets_no_halo():
    mask = disc((80, 80), (15, 15, 65, 65))
    source = Image.composite(Image.new("RGBA", mask.size, "red"), Image.new("RGBA", mask.size, (0, 255, 0, 0)), mask)
    large = levels(at_size(source, (320, 320), 0))
    assert large[..., 3].mean() == pytest.approx(levels(mask).mean(), rel=0.02)
    assert (large[0, 0, 3], large[160, 160, 3]) == (0, 255)
    assert np.abs(large[large[..., 3] > 0, :3] - (255, 0, 0)).max() < 8


@pytest.mark.parametrize("size", [(64, 2), (2, 64), (257, 9)])
def test_any_shape_can_be_enlarged_and_redone(size):
    assert at_size(furry(size), (3 * size[0], 3 * size[1]), 0).size == (3 * size[0], 3 * size[1])
    region = Image.new("L", size)
    region.putpixel((1, 1), 255)
    changed = levels(redone(furry(size), Image.new("RGB", size), region)) != levels(furry(size))
    assert not changed[levels(region) == 0].any()


@pytest.mark.parametrize("side", [160, 700])
@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
def test_a_new_thing_arrives_in_the_old_light_and_no_other_pixel_changes(side, mode):
    size = (side, side)
    earlier, fresh = furry(size).convert(mode), furry(size, (150, 110, 60), seed=1).convert(mode)
    fresh.paste("blue", mask=disc(size, np.multiply(side, (0.4, 0.4, 0.6, 0.6)).tolist()))
    if mode == "RGBA":
        earlier.paste((9, 8, 7, 3), (0, 0, side, 10))  # premultiplying would lose this colour
    region = disc(size, np.multiply(side, (0.2, 0.2, 0.8, 0.8)).tolist())
    result, inside = levels(redone(earlier, fresh, region)), levels(region) > 0
    assert np.array_equal(result[~inside], levels(earlier)[~inside])
    assert result[side // 2, side // 2, 2] > 240
    assert result[inside & (levels(fresh)[..., 2] < 200), :3].mean(0) == pytest.approx((120, 110, 90), abs=3)


def test_a_soft_backdrop_is_continued_if_the_fresh_painting_has_another():
    size = (120, 120)
    earlier, region = Image.new("RGB", size, (90, 140, 220)), disc(size, (30, 30, 90, 90))
    earlier.paste("black", mask=disc(size, (45, 45, 75, 75)))
    assert np.abs(levels(backdrop_to_keep(earlier, furry(size), region)) - (90, 140, 220)).max() <= 1
    assert backdrop_to_keep(earlier, earlier, region) is None
    assert backdrop_to_keep(furry(size), earlier, region) is None


def test_a_part_can_be_taken_off_a_cutout():
    earlier, region = Image.new("RGBA", (90, 90), "red"), Image.new("L", (90, 90))
    region.paste(255, (0, 0, 90, 45))
    result = levels(redone(earlier, Image.new("RGBA", (90, 90), (0, 255, 0, 0)), region))
    assert not result[:35, :, 3].any()
    assert not result[result[..., 3] > 0, 1].any()


@pytest.mark.slow
def test_going_on_from_a_result(translator):
    sketch = Image.new("RGB", (400, 200), "white")
    ImageDraw.Draw(sketch).ellipse((20, 40, 170, 170), "yellow", "black", 3)
    first = translator.translate(sketch, class_name="lemon", steps=2, size=128)
    assert translator.translate(sketch, start_from=first).image == first.image
    assert translator.translate(sketch, start_from=first, size=64).image.size == (64, 32)
    large = translator.translate(sketch, start_from=first, size=300)
    assert np.abs(levels(large.image.resize((128, 64))) - levels(first.image)).mean() < 5

    ImageDraw.Draw(sketch).ellipse((240, 50, 360, 170), "red", "black", 3)
    edited = levels(translator.translate(sketch, start_from=large, redo=(0.5, 0, 1, 1), class_name="fruit").image)
    assert np.array_equal(edited[:, :150], levels(large.image)[:, :150])
    assert edited[70:95, 210:240].mean((0, 1)) @ (1, -1, 0) > 60
