"""The canvas and its tools, and the files that are opened on it."""

import numpy as np
import pytest
import tiny
from PIL import Image
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

BLACK, RED, WHITE = (0x11,) * 3, (0xD6, 0x2F, 0x26), (255,) * 3


def test_colours_eraser_clear_undo_and_redo(user):
    user.page.get_by_label("red", exact=True).check()
    user.draw((0.2, 0.5), (0.8, 0.5))
    user.take("Eraser")
    user.draw((0.5, 0.2), (0.5, 0.8))
    user.sees(RED, 0.3, 0.5)
    user.sees(WHITE, 0.5, 0.5)
    for button, colour in (("Undo", RED), ("Clear", WHITE), ("Undo", RED), ("Redo", WHITE)):
        user.press(button)
        user.sees(colour, 0.5, 0.5)
    for keys, colour in (("Control+z", RED), ("Control+Shift+z", WHITE)):
        user.page.keyboard.press(keys)
        user.sees(colour, 0.5, 0.5)


def test_a_fill_stays_inside_an_outline_with_a_small_gap(user):
    user.draw((0.506, 0.2), (0.8, 0.2), (0.8, 0.8), (0.2, 0.8), (0.2, 0.2), (0.495, 0.2))
    assert (user.sketch()[:200, 512] == 255).all()
    user.take("Fill")
    user.page.get_by_label("red", exact=True).check()
    user.draw((0.5, 0.5))
    pixels = user.sketch()
    assert (pixels[160:608, 211:813] == RED).all()
    assert (pixels[:140] == 255).all()
    assert pixels[400, 204:230, 1].max() == RED[1]  # no pale seam along the line


def test_a_stroke_that_is_undone_leaves_the_same_sketch(user, planted):
    user.draw((0.21, 0.8), (0.5, 0.23), (0.52, 0.27), (0.8, 0.77))
    user.translate()
    user.draw((0.1, 0.1), (0.9, 0.9))
    user.press("Undo")
    user.translate()
    user.reload()
    user.translate()
    assert len({job.sha256 for job in planted.begun}) == 1


def test_a_pen_draws_while_a_palm_rests(user):
    devices = user.page.context.new_cdp_session(user.page)

    def touch(kind, *places):
        points = [dict(zip("xy", user.on_pad(*place), strict=True)) for place in places]
        devices.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    def pen(kind, *place):
        event = {"type": kind, "pointerType": "pen", "button": "left", "buttons": int(kind != "mouseReleased")}
        devices.send("Input.dispatchMouseEvent", event | dict(zip("xy", user.on_pad(*place), strict=True)))

    touch("touchStart", (0.8, 0.8))
    user.sees(BLACK, 0.8, 0.8)  # so far, it may be a finger
    for kind, x in (("mousePressed", 0.2), ("mouseMoved", 0.6), ("mouseReleased", 0.6)):
        pen(kind, x, 0.3)
    touch("touchEnd")
    pixels = user.sketch()
    assert tuple(pixels[230, 400]) == BLACK
    assert (pixels[300:] == 255).all()


def test_a_file_may_change_once_it_is_open(user, planted, zebra):
    user.open(zebra)
    zebra.write_bytes(b"saved over")
    zebra.rename(zebra.with_name("renamed.png"))
    user.page.get_by_text("More settings").click()
    with user.page.expect_response("**/api/prepare") as reading:
        user.page.get_by_label("Take the input as it is").click()
    user.translate()
    assert reading.value.ok
    assert np.array_equal(planted.begun[0].sketch, user.sketch())
    assert user.download().name.startswith("zebra-")


def test_translate_waits_for_the_file_that_is_being_read(user, planted):
    held = []
    user.draw()
    user.page.route("**/api/prepare", lambda route: held.append(route))
    user.page.locator("#file").set_input_files(tiny.EXAMPLES / "mushroom.png")
    user.press("Translate")
    user.until(lambda: held)
    held[0].continue_()
    expect(user.thumbnails).to_have_count(1)
    assert [job.sketch.size for job in planted.begun] == [(768, 1024)]


def test_undo_unticks_as_it_is(user, planted, zebra):
    Image.open(zebra).convert("RGB").point(lambda level: level * 0.8).save(zebra)
    user.open(zebra)
    user.page.get_by_text("More settings").click()
    tick = user.page.get_by_label("Take the input as it is")
    tick.click()
    user.sees((204,) * 3, 0.01, 0.01)
    user.translate()
    user.press("Undo")
    expect(tick).not_to_be_checked()
    user.translate()
    assert [job.sketch.getpixel((5, 5)) for job in planted.begun] == [(204,) * 3, WHITE]


def test_a_small_drawing_is_offered_crop_and_its_pin_follows(user, planted, tmp_path):
    export = Image.new("RGB", (2000, 1000), "white")
    export.paste(Image.open(tiny.EXAMPLES / "zebra.png").resize((200, 200)), (100, 100))
    export.save(tmp_path / "small.png")
    user.open(tmp_path / "small.png")
    expect(user.page.locator("#note")).to_contain_text("small.png has a small drawing in a large picture; Crop frames")
    user.take("Name")
    user.draw((0.1, 0.2))
    user.page.keyboard.type("zebra\n")
    user.press("Crop")
    user.translate()
    (job,) = planted.begun
    assert job.sketch.width < 1.5 * job.sketch.height
    assert job.objects[0].place == pytest.approx((0.5, 0.5), abs=0.1)


def test_an_examples_subject_comes_and_goes_with_it(user, zebra):
    subject = user.page.get_by_label("Subject", exact=True)
    for button, words in (("zebra", "zebra"), ("Clear", ""), ("Undo", "zebra")):
        user.press(button)
        expect(subject).to_have_value(words)
    user.open(tiny.EXAMPLES / "teapot.png")
    expect(subject).to_have_value("")
    subject.fill("my teapot")
    user.press("Clear")
    expect(subject).to_have_value("my teapot")


@pytest.mark.parametrize("event", ["drop", "paste"])
def test_a_bad_file_gets_a_plain_message(user, event):
    user.page.evaluate(
        """(kind) => {
            const data = new DataTransfer(), Event = kind === "drop" ? DragEvent : ClipboardEvent;
            data.items.add(new File(["words"], "<i>notes.png"));
            document.dispatchEvent(new Event(kind, { dataTransfer: data, clipboardData: data }));
        }""",
        event,
    )
    expect(user.error).to_contain_text("<i>notes.png is not an image")
