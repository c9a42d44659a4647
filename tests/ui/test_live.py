"""The picture follows the pen. The planted preview is 96 px wide, and a finished picture 512."""

from urllib.request import urlopen

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

pytestmark = pytest.mark.slow


@pytest.fixture
def user(visitor, address):
    return visitor.visit(address, live=True)


def test_a_stroke_or_a_word_brings_a_preview_and_then_the_full_picture(user, planted):
    for change in (user.draw, lambda: user.set(class_name="tent")):
        planted.holding = True
        change()
        user.sees_picture(96)
        planted.holding = False
        user.sees_picture(512)
    assert (planted.previewed[-1].class_name, planted.begun[-1].class_name) == ("tent", "tent")
    user.press("Clear")
    expect(user.page.get_by_alt_text("Result")).to_have_count(0)


def test_a_refinement_ends_as_the_pen_comes_down(user, planted):
    planted.holding = True
    user.draw()
    user.until(lambda: planted.begun)
    user.draw((0.1, 0.5), (0.9, 0.5), lift=False)
    user.until(lambda: planted.ended)
    planted.holding = False
    user.page.mouse.up()
    user.sees_picture(512)
    assert [np.asarray(job.sketch)[384, 120].max() < 99 for job in planted.begun] == [False, True]
    expect(user.error).to_be_hidden()


def test_a_preview_cuts_in_on_a_run_that_was_asked_for_and_does_not_lose_it(user, planted):
    user.draw()
    user.sees_picture(512)
    planted.holding = True
    user.press("Translate")
    user.sees_picture(48)
    user.draw((0.1, 0.5), (0.9, 0.5))
    user.sees_picture(96)
    planted.holding = False
    user.sees_picture(512)
    expect(user.thumbnails).to_have_class(["passing", ""])


def test_a_drawing_has_one_passing_picture_until_it_is_kept(user, planted):
    def add_stroke(y):
        planted.holding = True
        user.draw((0.1, y), (0.9, y))
        user.sees_picture(96)
        planted.holding = False
        expect(user.button("Keep")).to_be_enabled()

    add_stroke(0.2)
    user.press("Keep")
    add_stroke(0.4)
    add_stroke(0.6)
    expect(user.thumbnails).to_have_class(["passing", ""])


def test_live_can_be_turned_off_and_is_off_for_slow_methods(user, planted):
    live = user.page.get_by_label("Live")
    user.set(method="masksketch")
    expect(live).to_be_disabled()
    expect(live).not_to_be_checked()
    user.set(method="auto")
    live.uncheck()
    user.draw()
    user.translate()
    assert (len(planted.previewed), len(planted.begun)) == (0, 1)


def test_a_picture_that_a_reload_interrupted_is_finished(user, planted):
    planted.holding = True
    user.draw()
    user.until(lambda: planted.begun)
    user.reload()
    user.until(lambda: planted.ended)
    planted.holding = False
    user.sees_picture(512)


def test_the_preview_of_a_redrawn_part_leaves_the_rest_of_the_picture(user, planted, monkeypatch):
    user.draw()
    user.sees_picture(512)
    user.press("Change a part")
    expect(user.page.locator("#changing")).to_be_visible()
    planted.holding = True
    monkeypatch.setattr(planted, "negative", lambda job, side: Image.new("RGB", (96, 72), "white"))
    user.draw((0.7, 0.1), (0.9, 0.3))
    user.sees_picture(96)
    with urlopen(user.page.get_by_alt_text("Result").get_attribute("src")) as preview:
        lightness = np.asarray(Image.open(preview).convert("L"))
    assert (lightness[14, 77], lightness[14, 10]) == (255, 0)
