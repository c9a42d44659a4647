"""The page in headless Chromium. Most tests serve it from this process, with a planted translator."""

import socket
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps
from playwright.sync_api import Page, expect

from sketch2photo import Translator
from sketch2photo.images.sizes import fit
from sketch2photo.job import Picture, Step
from sketch2photo.output.result import Result
from sketch2photo.ui.server import serve
from sketch2photo.ui.worker import Worker

PATIENCE = 120  # seconds; nothing waits for this long unless it fails
expect.set_options(timeout=1000 * PATIENCE)


class Planted(Translator):
    """Its picture is the sketch's negative. While `holding`, a run takes step after step and never finishes."""

    def __init__(self):
        super().__init__("cpu")
        self.previewed, self.begun, self.ended, self.holding = [], [], [], False

    def run_preview(self, request, job):
        self.previewed.append(job)
        return Result(self.negative(job, 96), job.sketch, {})

    def _generate(self, request, jobs, on_step):
        self.begun.append(jobs[0])
        step = Step(1, 2, lambda: [self.negative(job, 48) for job in jobs])
        try:
            on_step(step)
            while self.holding:
                time.sleep(0.02)
                on_step(step)
        finally:
            self.ended.append(jobs[0])
        return [Picture(self.negative(job, request.options.size)) for job in jobs]

    @staticmethod
    def negative(job, side):
        image = ImageOps.invert(job.sketch).resize(fit(job.sketch.size, side))
        if job.transparent:
            image.putalpha(image.convert("L"))
        return image


@dataclass
class User:
    page: Page
    folder: Path
    faults: list = field(default_factory=list)

    def visit(self, address, *, live=False):
        """The page may ask nothing of another host, and its script may not fail."""
        self.page.on(
            "request", lambda sent: sent.url.startswith((address, "data:", "blob:")) or self.faults.append(sent)
        )
        self.page.on("pageerror", self.faults.append)
        self.page.on("dialog", lambda dialog: dialog.accept())
        self.page.set_default_timeout(1000 * PATIENCE)
        self.page.goto(address)
        self.page.locator("main:not([inert])").wait_for()
        self.page.get_by_label("Live").set_checked(live)
        return self

    def reload(self):
        self.page.reload()
        self.page.locator("main:not([inert])").wait_for()

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def press(self, *names):
        for name in names:
            self.button(name).click()

    def take(self, tool):
        self.page.locator("#tools").get_by_text(tool, exact=True).click()

    def set(self, **fields):
        self.page.locator("details").evaluate("panel => panel.open = true")
        for name, value in fields.items():
            control = self.page.locator(f"#settings [name={name}]")
            (control.select_option if name in ("method", "preset", "background") else control.fill)(str(value))

    def on_pad(self, x, y):
        self.page.locator("#pad").scroll_into_view_if_needed()
        box = self.page.locator("#pad").bounding_box()
        return box["x"] + x * box["width"], box["y"] + y * box["height"]

    def draw(self, *points, lift=True):
        first, *others = (self.on_pad(*point) for point in points or [(0.2, 0.8), (0.5, 0.2), (0.8, 0.8)])
        self.page.mouse.move(*first)
        self.page.mouse.down()
        for place in others:
            self.page.mouse.move(*place, steps=2)
        if lift:
            self.page.mouse.up()

    def open(self, path):
        with self.page.expect_response("**/api/prepare"):
            self.page.locator("#file").set_input_files(path)
        expect(self.status).not_to_contain_text("Reading")

    def translate(self, button="Translate"):
        """Waits for the picture."""
        newest = self.page.evaluate("document.querySelector('#thumbnails button')?.value")
        self.press(button)
        self.until(lambda: self.page.evaluate("document.querySelector('#thumbnails button')?.value") != newest)
        expect(self.button("Stop")).to_be_disabled()

    def download(self, name="Download"):
        with self.page.expect_download() as started:
            self.button(name).or_(self.page.get_by_role("link", name=name, exact=True)).last.click()
        started.value.save_as(path := self.folder / started.value.suggested_filename)
        return path

    def sketch(self):
        """The canvas's pixels, [H, W, 3]."""
        return np.asarray(Image.open(self.download("Save")).convert("RGB"))

    def sees(self, colour, x, y):
        script = "(c, [x, y]) => [...c.getContext('2d').getImageData(x * c.width, y * c.height, 1, 1).data]"
        self.until(lambda: tuple(self.page.locator("#pad").evaluate(script, [x, y])[:3]) == colour)

    def sees_picture(self, width):
        expect(self.page.get_by_alt_text("Result").first).to_have_js_property("naturalWidth", width)

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, (self.error.all_text_contents(), self.faults)
            self.page.wait_for_timeout(20)

    @property
    def status(self):
        return self.page.get_by_role("status")

    @property
    def error(self):
        return self.page.get_by_role("alert")

    @property
    def thumbnails(self):
        return self.page.locator("#thumbnails button")

    @property
    def command(self):
        return self.page.locator("#command")


@pytest.fixture
def planted():
    return Planted()


@pytest.fixture
def serving():
    """Serves the page with a translator, and gives its address."""
    running = []

    def start(translator):
        worker, listener = Worker(translator), socket.create_server(("127.0.0.1", 0))
        running.append((worker, thread := threading.Thread(target=serve, args=(worker, listener), daemon=True)))
        thread.start()
        return f"http://127.0.0.1:{listener.getsockname()[1]}"

    yield start
    for worker, thread in running:
        worker.close()
        thread.join()


@pytest.fixture
def address(serving, planted):
    return serving(planted)


@pytest.fixture
def visitor(page, tmp_path):
    """A user who has not opened the page yet."""
    yield (user := User(page, tmp_path))
    assert not user.faults


@pytest.fixture
def user(visitor, address):
    return visitor.visit(address)
