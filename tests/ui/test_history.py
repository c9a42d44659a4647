"""No work is lost."""

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

BLACK = (0x11,) * 3


@pytest.mark.parametrize("leaving", ["reload", "close"])
def test_the_drawing_the_words_and_the_pictures_come_back(user, address, zebra, leaving):
    user.open(zebra)
    user.set(class_name="okapi", setting="a forest")
    user.page.get_by_label("Reference photo").set_input_files(zebra)
    user.translate()
    picture, before = user.download().read_bytes(), user.sketch()
    user.draw((0.1, 0.05), (0.9, 0.05))
    drawn = user.sketch()
    if leaving == "close":
        user.page.close()
        user.page = user.page.context.new_page()
        user.visit(address)
    user.reload()

    expect(user.page.get_by_label("Subject", exact=True)).to_have_value("okapi")
    expect(user.button("Remove the reference")).to_be_visible()
    assert user.download().read_bytes() == picture
    assert np.array_equal(user.sketch(), drawn)
    user.press("Undo")
    assert np.array_equal(user.sketch(), before)


def test_two_tabs_show_one_drawing(user, address):
    first, user.page = user.page, user.page.context.new_page()
    user.visit(address).draw((0.1, 0.5), (0.9, 0.5))
    user.page = first
    user.sees(BLACK, 0.3, 0.5)
    user.draw((0.5, 0.1), (0.5, 0.9))
    user.reload()
    user.sees(BLACK, 0.3, 0.5)
    user.sees(BLACK, 0.5, 0.2)


def test_earlier_pictures_stay_with_their_sketch_and_command(user):
    user.draw((0.1, 0.5), (0.9, 0.5))
    user.set(class_name="rod")
    user.translate()
    first, sketch = user.download(), user.sketch()
    user.press("Clear")
    user.draw()
    user.set(class_name="tent")
    user.translate()
    assert user.download().name not in (first.name, "sketch.photo.png")

    user.thumbnails.last.click()
    saved = user.download("this sketch")
    assert np.array_equal(Image.open(saved).convert("RGB"), sketch)
    expect(user.command).to_have_text(f"sketch2photo translate {saved.name} --class rod --method clip-layers")
    user.press("Go back to this sketch")
    expect(user.page.get_by_label("Subject", exact=True)).to_have_value("rod")
    assert np.array_equal(user.sketch(), sketch)


def test_stopping_brings_the_finished_picture_back_and_queued_runs_all_arrive(user, planted):
    user.draw()
    user.translate()
    planted.holding = True
    user.press("Translate")
    user.sees_picture(48)
    user.press("Stop")
    expect(user.status).to_have_text("Stopped.")
    user.sees_picture(512)
    user.until(lambda: len(planted.ended) == 2)

    user.press("Translate")
    user.sees_picture(48)
    user.press("Translate")
    expect(user.status).to_contain_text("Queued")
    planted.holding = False
    expect(user.thumbnails).to_have_count(3)


def test_the_history_is_bounded_and_live_pictures_push_no_kept_one_out(user):
    held = user.page.evaluate(
        """async () => {
            const { withPicture } = await import("./history.js"), store = await import("./state.js");
            const add = (title, passing, size = 1) => store.update({ pictures: withPicture({
                passing, variants: [{ thumbnail: "data:,", file: { size } }], files: {},
                origin: { title, drawing: title, signature: title },
            }) });
            const titles = () => store.state.pictures.map(({ origin }) => origin.title);
            for (let n = 0; n < 60; n++) add(n, false);
            for (let n = 100; n < 160; n++) add(n, true);
            const counted = titles();
            for (const n of [200, 201, 202]) add(n, false, 200e6);
            return [counted, titles()];
        }"""
    )
    assert held == [[*range(10, 60), *range(154, 160)], [*range(154, 160), 201, 202]]


def test_clearing_the_history_leaves_only_the_drawing_on_the_canvas(user):
    user.draw()
    user.translate()
    user.press("Clear")
    user.draw((0.1, 0.5), (0.9, 0.5))
    user.press("Clear history")
    user.reload()
    user.sees(BLACK, 0.2, 0.5)
    expect(user.thumbnails).to_have_count(0)
    user.press("Undo", "Undo")
    expect(user.button("Undo")).to_be_disabled()
    assert user.button("Save").is_disabled()


def test_a_browser_that_stores_nothing_says_so_and_still_works(visitor, address):
    visitor.page.add_init_script("indexedDB.open = () => { throw new DOMException('', 'SecurityError'); }")
    visitor.page.goto(address)
    expect(visitor.error).to_contain_text("cannot store your work")
    visitor.visit(address).draw()
    visitor.translate()
