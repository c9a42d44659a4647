"""Each control reaches the library, and the command that the page shows asks for the same."""

import shlex

import pytest
import tiny
from PIL import Image
from playwright.sync_api import expect

from sketch2photo.job import NamedObject
from sketch2photo.output.result import read_record

pytestmark = pytest.mark.slow


@pytest.fixture
def repeats(user, cli, painted, monkeypatch):
    """Checks that the command stores the settings of the picture on screen."""

    def check():
        monkeypatch.chdir(user.folder)
        for link in user.page.locator("#inputs a").all_inner_texts():
            user.download(link)
        outcome = cli(*shlex.split(user.command.inner_text())[1:], "-o", "again.png", "--overwrite", "--device", "cpu")
        assert outcome.status == 0, outcome.err
        assert read_record(user.folder / "again.png") == read_record(user.download())

    return check


def test_names_are_pinned_on_points_and_boxes(user, planted, repeats):
    user.draw()
    user.take("Name")
    for name, places in (("cat", [(0.5, 0.5)]), ("", [(0.1, 0.1)]), ("<b>it's</b> @sea", [(0.6, 0.6), (0.9, 0.9)])):
        user.draw(*places)
        user.page.keyboard.type(f"{name}\n")
    user.page.get_by_label("Name of this thing").first.fill("dog")
    user.translate()
    assert planted.begun[0].objects == (
        NamedObject("dog", pytest.approx((0.5, 0.5), abs=0.01)),
        NamedObject("<b>it's</b> at sea", pytest.approx((0.6, 0.6, 0.9, 0.9), abs=0.01)),
    )
    repeats()
    for button, count in (("Remove dog", 1), ("Undo", 2), ("Clear", 0)):
        user.press(button)
        expect(user.page.get_by_label("Name of this thing")).to_have_count(count)


def test_a_setting_a_reference_and_each_background(user, planted, repeats, tmp_path):
    Image.new("RGB", (40, 30), "blue").save(tmp_path / "wall.png")
    user.draw()
    user.set(setting="a beach", background="transparent")
    user.page.get_by_label("Reference photo").set_input_files(tiny.EXAMPLES / "results/zebra.jpg")
    user.translate()
    assert Image.open(user.download()).mode == "RGBA"
    user.press("Remove the reference")
    user.set(setting="", background="colour", colour="#ff0000")
    user.translate()
    repeats()
    user.set(background="photo")
    user.page.get_by_label("Photo behind the subject", exact=True).set_input_files(tmp_path / "wall.png")
    user.translate()
    repeats()

    clear, red, blue = planted.begun
    assert (clear.setting, clear.reference is not None, red.setting, red.reference) == ("a beach", True, None, None)
    assert [job.background.getpixel((0, 0)) for job in (red, blue)] == [(255, 0, 0), (0, 0, 255)]


def test_any_variant_is_shown_large_and_enlarged(user, planted, repeats):
    user.draw()
    user.set(class_name="tent", variants=3, seed=5)
    user.translate()
    user.page.get_by_alt_text("Result").last.click()
    assert user.page.get_by_alt_text("The picture, large").bounding_box()["height"] > 700
    user.page.keyboard.press("ArrowLeft")
    chosen = user.download()
    assert (chosen.name, read_record(chosen)["seed"]) == ("tent-1.photo.v2.png", 6)
    user.press("Close")

    user.translate("Enlarge")
    user.sees_picture(1024)
    assert (planted.begun[-1].start_from.size, planted.begun[-1].seed) == ((512, 384), 6)
    repeats()


def test_redrawing_a_part_asks_for_only_that_part(user, planted, repeats):
    user.draw()
    user.set(class_name="tent", setting="a beach")
    user.translate()
    user.press("Change a part")
    expect(user.page.locator("#changing")).to_be_visible()
    user.press("Translate")
    expect(user.error).to_contain_text("Redraw the part")
    user.draw((0.7, 0.1), (0.9, 0.3))
    user.set(setting="")
    user.translate()
    assert planted.begun[-1].redo.getbbox() == pytest.approx((340, 20, 479, 133), abs=3)
    repeats()
    user.press("Change all of it")
    user.translate()
    assert planted.begun[-1].start_from is None


def test_a_bad_setting_in_the_closed_panel_is_explained_until_it_is_mended(user):
    user.press("Translate")
    expect(user.error).to_contain_text("The canvas is empty")
    user.draw()
    for name, value, message in (("variants", 40, "Variants must be"), ("size", 5, "Size must be")):
        expect(user.error).to_be_hidden()
        user.set(**{name: value})
        user.page.get_by_text("More settings").click()
        user.press("Translate")
        expect(user.error).to_contain_text(message)
        expect(user.page.locator(f"[name={name}]")).to_be_visible()
        user.set(**{name: ""})
    expect(user.error).to_be_hidden()


def test_a_method_offers_its_own_presets_and_says_what_it_lacks(user):
    presets = user.page.locator("[name=preset]")
    user.set(method="clip-vqgan", preset="paper")
    expect(user.page.locator("#advice")).to_contain_text("sketch2photo weights download vqgan")
    for method in ("clip-layers", "auto"):
        user.set(method=method)
        expect(presets).to_have_value("standard")
        expect(presets.locator("option:enabled")).to_have_text(["draft", "standard"])


@pytest.mark.parametrize("width", [360, 390])
def test_on_a_phone_all_fits_errors_are_seen_and_swatches_suit_a_finger(user, width):
    user.page.set_viewport_size({"width": width, "height": 640})
    user.draw()
    user.set(class_name="x" * 90, background="photo")
    user.translate()
    user.set(size=5)
    user.press("Translate")
    expect(user.error).to_be_in_viewport(ratio=1)
    assert user.page.evaluate("document.documentElement.scrollWidth") == width
    swatches = [swatch.bounding_box() for swatch in user.page.locator("#inks input").all()]
    assert min(min(box["width"], box["height"]) for box in swatches) >= 44
