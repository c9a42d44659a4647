"""The page, in headless Chromium, against a real `sketch2photo ui` on real CLIP."""

import json
import os
import shlex
import signal
import socket
import subprocess
import sys

import numpy as np
import pytest
import requests
import tiny
from PIL import Image
from playwright.sync_api import expect

from sketch2photo.output.result import read_record

pytestmark = pytest.mark.slow
expect.set_options(timeout=60_000)

ZEBRA = (tiny.EXAMPLES / "zebra.png").read_bytes()


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    environment = os.environ | {"SKETCH2PHOTO_WEIGHTS": str(tmp_path_factory.mktemp("none"))}
    command = [sys.executable, "-m", "sketch2photo", "ui", "--port", "0", "--device", "cpu"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
        yield server.stdout.readline().strip()
        server.send_signal(signal.SIGINT)


@pytest.fixture
def opened(page, address):
    """The open page. It may ask nothing of another host, and its script may not fail."""
    faults = []
    page.on("request", lambda request: request.url.startswith((address, "data:", "blob:")) or faults.append(request))
    page.on("pageerror", lambda error: faults.append(error))
    page.goto(address)
    page.get_by_text("More settings").click()
    page.get_by_label("Steps").fill("3")
    page.get_by_label("Size").fill("128")
    yield page
    assert not faults


def draw(page, *points):
    box = page.locator("#pad").bounding_box()
    places = [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in points]
    page.mouse.move(*places[0])
    page.mouse.down()
    for place in places[1:]:
        page.mouse.move(*place, steps=3)
    page.mouse.up()


def colour_at(page, x, y):
    script = "(c, [x, y]) => [...c.getContext('2d').getImageData(x * c.width, y * c.height, 1, 1).data].slice(0, 3)"
    return page.locator("#pad").evaluate(script, [x, y])


def download(page, link, folder):
    with page.expect_download() as started:
        link.click()
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def translate(address, body=ZEBRA, name="zebra.png", **settings):
    query = {"name": name, "settings": json.dumps(settings)}
    return requests.put(f"{address}/api/translate", body, params=query, stream=True, timeout=120)


def test_draw_translate_download_and_repeat_with_the_command(opened, cli, tmp_path, monkeypatch):
    subject = "<b>it's</b> a $(tent)"
    draw(opened, (0.2, 0.8), (0.5, 0.2), (0.8, 0.8), (0.2, 0.8))
    opened.get_by_label("Subject").fill(subject)
    opened.get_by_label("Variants").fill("2")
    opened.get_by_role("button", name="Translate").click()
    expect(opened.get_by_role("link", name="Download")).to_have_count(2)

    result = download(opened, opened.get_by_role("link", name="Download").last, tmp_path)
    assert (result.name, read_record(result)["class_name"]) == ("sketch.photo.v2.png", subject)
    download(opened, opened.get_by_role("link", name="this sketch"), tmp_path)
    monkeypatch.chdir(tmp_path)
    assert cli(*shlex.split(opened.locator("#command").inner_text())[1:], "-o", "again.png", "--device", "cpu").out
    assert np.array_equal(Image.open("again.v2.png"), Image.open(result))
    assert read_record(tmp_path / "again.v2.png") == read_record(result)


def test_colours_eraser_undo_and_clear(opened):
    red, white = [0xD6, 0x2F, 0x26], [255] * 3
    opened.get_by_label("red", exact=True).check()
    draw(opened, (0.2, 0.5), (0.8, 0.5))
    opened.get_by_text("Eraser", exact=True).click()
    draw(opened, (0.5, 0.2), (0.5, 0.8))
    assert (colour_at(opened, 0.3, 0.5), colour_at(opened, 0.5, 0.5)) == (red, white)
    for button, colour in (("Undo", red), ("Clear", white), ("Undo", red)):
        opened.get_by_role("button", name=button).click()
        assert colour_at(opened, 0.5, 0.5) == colour


def test_previews_appear_and_stop_frees_the_models(opened):
    opened.get_by_role("button", name="teapot").click()
    opened.wait_for_function("() => document.querySelector('#pad').toDataURL().length > 40000")
    opened.get_by_label("Steps").fill("10000")
    opened.get_by_role("button", name="Translate").click()
    expect(opened.get_by_alt_text("Result")).to_be_visible()
    opened.get_by_role("button", name="Translate").click()
    expect(opened.get_by_role("status")).to_contain_text("Queued")
    opened.get_by_role("button", name="Stop").click()
    expect(opened.get_by_role("status")).to_have_text("Stopped.")

    opened.get_by_label("Steps").fill("1")
    opened.get_by_role("button", name="Translate").click()
    expect(opened.get_by_role("link", name="Download")).to_have_attribute("download", "teapot.photo.png")


@pytest.mark.parametrize("event", ["drop", "paste"])
def test_a_bad_file_gets_a_plain_message(opened, event):
    opened.evaluate(
        """(kind) => {
            const data = new DataTransfer(), Event = kind === "drop" ? DragEvent : ClipboardEvent;
            data.items.add(new File(["words"], "<i>notes.png"));
            document.dispatchEvent(new Event(kind, { dataTransfer: data, clipboardData: data }));
        }""",
        event,
    )
    expect(opened.get_by_role("status")).to_contain_text("<i>notes.png is not an image")


def test_a_small_drawing_is_offered_crop(opened, tmp_path):
    export = Image.new("RGB", (2000, 1000), "white")
    export.paste(Image.open(tiny.EXAMPLES / "zebra.png").resize((200, 200)), (100, 100))
    export.save(tmp_path / "small.png")
    opened.locator("#file").set_input_files(tmp_path / "small.png")
    expect(opened.get_by_role("status")).to_contain_text("small.png has a small drawing")
    uncropped = opened.locator("#pad").get_attribute("height")
    opened.get_by_label("Crop to the page").dispatch_event("click")
    expect(opened.locator("#pad")).not_to_have_attribute("height", uncropped)


def test_an_empty_canvas_and_missing_weights_are_explained(opened):
    opened.get_by_role("button", name="Translate").click()
    expect(opened.get_by_role("status")).to_contain_text("The canvas is empty")
    opened.get_by_label("Method").select_option("clip-vqgan")
    expect(opened.locator("#advice")).to_contain_text("sketch2photo weights download vqgan")


def test_the_machines_files_are_out_of_reach(address):
    assert "no setting 'style_from'" in translate(address, style_from=str(tiny.EXAMPLES)).json()["error"]
    assert requests.get(f"{address}/%2e%2e/server.py", timeout=10).status_code == 404
    assert requests.get(address, headers={"Host": "example.test"}, timeout=10).status_code == 400
    assert requests.post(f"{address}/api/translate", ZEBRA, timeout=10).status_code == 405


def test_a_taken_port_and_a_missing_extra_are_explained(cli, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "choose another with --port" in cli("ui", "--port", taken.getsockname()[1]).err
    monkeypatch.setattr("sketch2photo.cli.ui.find_spec", lambda name: None)
    assert "pip install '.[ui]'" in cli("ui").err
