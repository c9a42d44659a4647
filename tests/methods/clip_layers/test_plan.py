"""The plan of a drawing, on the shipped weights."""

import numpy as np
import pytest
import tiny
import torch
from PIL import Image, ImageDraw

from sketch2photo import Options
from sketch2photo.methods.clip_layers import method
from sketch2photo.methods.clip_layers.matte import snapped
from sketch2photo.sketch.jobs import read_job
from sketch2photo.weights.trained import PATH


@pytest.fixture
def matte_at(translator):
    """Plans a sketch, and returns a function from fractions of its width and height to the matte there."""

    @torch.no_grad()
    def plan(sketch, name):
        request = translator.resolve(Options(class_name=name))
        models = method.load(translator.model_cache, request, [name])
        matte = method._planned(models, read_job(sketch, request.options), request.options, 512)[0].layout.matte[0, 0]
        return lambda x, y: float(matte[int(y * matte.shape[0]), int(x * matte.shape[1])])

    return plan


def drawing():
    image = Image.new("RGB", (512, 512), "white")
    return image, ImageDraw.Draw(image)


def test_a_handle_stays_open_and_spots_are_not_holes(matte_at):
    mug, pen = drawing()
    pen.ellipse((270, 160, 470, 360), outline="black", width=4)
    pen.ellipse((300, 190, 440, 330), outline="black", width=4)
    pen.rounded_rectangle((60, 90, 340, 430), 30, "white", "black", 4)
    pen.ellipse((150, 220, 200, 270), outline="black", width=4)
    matte = matte_at(mug, "mug")
    assert matte(390 / 512, 0.5) < 0.1
    assert min(matte(455 / 512, 0.5), matte(175 / 512, 245 / 512), matte(0.5, 0.7)) > 0.9


def test_the_space_between_legs_stays_open(matte_at):
    matte = matte_at(tiny.EXAMPLES / "zebra.png", "zebra")
    assert matte(0.55, 0.5) > 0.9
    assert matte(0.55, 0.8) < 0.1


def test_a_closed_outline_trims_a_halo_and_an_open_one_keeps_its_body():
    closed, pen = drawing()
    pen.ellipse((100, 100, 400, 400), outline="black", width=4)
    opened = closed.copy()
    ImageDraw.Draw(opened).rectangle((0, 330, 512, 512), "white")
    soft = np.float32(np.hypot(*(np.indices((512, 512)) - 250)) < 150) * 0.8
    soft[240:260, 400:430] = 0.8
    trimmed, kept = (snapped(soft, np.asarray(image).transpose(2, 0, 1) / 255) for image in (closed, opened))
    assert (trimmed[250, 250], trimmed[250, 420]) == pytest.approx((1, 0))
    assert kept[250, 250] == pytest.approx(0.8)


def test_the_weights_are_small_enough_to_ship():
    assert PATH.stat().st_size <= 30e6


def test_one_sees_between_a_chairs_posts_and_through_a_bicycles_wheels(matte_at):
    chair, pen = drawing()
    for box in ((150, 40, 360, 130), (155, 130, 175, 480), (335, 130, 355, 480), (140, 280, 370, 330)):
        pen.rectangle(box, "white", "black", 3)
    matte = matte_at(chair, "oak chair")
    assert max(matte(0.5, 0.4), matte(0.5, 0.8)) < 0.1
    assert min(matte(0.5, 0.16), matte(165 / 512, 0.4), matte(0.5, 0.6)) > 0.9

    bicycle, pen = drawing()
    pen.line([(120, 340), (220, 200), (350, 200), (390, 340)], "black", 4)
    for left in (30, 300):
        pen.ellipse((left, 250, left + 180, 430), outline="black", width=4)
    matte = matte_at(bicycle, "bicycle")
    assert matte(80 / 512, 360 / 512) < 0.1 < 0.9 < matte(32 / 512, 340 / 512)
