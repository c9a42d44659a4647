"""The live delay in Chromium, from a change to its picture on screen: `python -m benchmarks.page [--real]`."""

import argparse
import multiprocessing
import shutil
import socket
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from playwright.sync_api import Page, sync_playwright

from benchmarks.stand_ins import random_translator
from sketch2photo import Translator
from sketch2photo.ui.server import serve
from sketch2photo.ui.worker import Worker

# Model-drawn strokes, as SVG paths on a sheet of 768 x 576.
TEAPOT = (
    "M298 184C244 212 212 266 212 328C212 400 252 456 310 483C356 498 430 498 474 483"
    "C532 456 570 398 570 328C570 266 538 212 486 184C440 208 344 208 298 184",
    "M298 184C310 150 340 128 380 121C356 96 368 70 392 70C416 70 428 96 404 121C444 128 474 150 486 184",
    "M214 302C170 290 196 190 124 170C108 166 86 172 72 182C150 220 90 400 246 428",
    "M526 218C640 110 770 270 596 390C576 402 556 412 538 426",
    "M548 252C630 130 740 290 558 390",
    "M308 482L300 500C330 522 452 522 484 500L476 482",
)
COLOURS = ("red", "green", "blue", "yellow", "purple")  # words that change the picture even on random weights
SHEET_WIDTH = 768
PEN_SPEED, PEN_RATE = 900, 60  # the sheet's pixels a second, and events a second
PATIENCE = 120_000  # ms

_POINTS = """([outline, step]) => {
    const path = document.createElementNS("http://www.w3.org/2000/svg", "path");
    path.setAttribute("d", outline);
    const length = path.getTotalLength(), count = Math.ceil(length / step);
    const points = Array.from({ length: count + 1 }, (_, n) => path.getPointAtLength((n * length) / count));
    return points.map(({ x, y }) => [x, y]);
}"""
# The clock stops in the first frame that has the new picture, decoded.
_STOPWATCH = """(change) => {
    const once = { capture: true, once: true };
    window.delay = null;
    addEventListener(change, ({ timeStamp }) => {
        const stop = () => (window.delay = performance.now() - timeStamp);
        const loaded = ({ target }) => target.decode().then(() => requestAnimationFrame(stop));
        document.querySelector("#pictures").addEventListener("load", loaded, once);
    }, once);
}"""


def _serve(make_translator: Callable[[], Translator], listener: socket.socket) -> None:
    worker = Worker(make_translator())
    worker.warm_up()
    serve(worker, listener)


@contextmanager
def opened_page(make_translator: Callable[[], Translator], width: int = 1366, height: int = 768) -> Iterator[Page]:
    """The page, served by another process as `sketch2photo ui` serves it."""
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not chromium:
        sys.exit("The page's benchmark needs Chromium on the PATH.")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = multiprocessing.get_context("spawn").Process(target=_serve, args=(make_translator, listener))
        server.start()
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
    try:
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=chromium)
            page = browser.new_page(viewport={"width": width, "height": height})
            page.set_default_timeout(PATIENCE)
            page.goto(address)
            page.locator("main:not([inert])").wait_for()
            yield page
    finally:
        server.terminate()
        server.join()


def draw(page: Page, outline: str) -> None:
    """One stroke, at the speed of a hand."""
    box = page.locator("#pad").bounding_box()
    scale, points = box["width"] / SHEET_WIDTH, page.evaluate(_POINTS, [outline, PEN_SPEED / PEN_RATE])
    started = time.monotonic()
    for number, (x, y) in enumerate(points):
        page.mouse.move(box["x"] + scale * x, box["y"] + scale * y)
        if not number:
            page.mouse.down()
        time.sleep(max(0, started + number / PEN_RATE - time.monotonic()))
    page.mouse.up()


def delay(page: Page, event: str, change: Callable[[], None], *, refining: bool) -> float:
    if refining:
        page.locator("#progress:not([value='0'])").wait_for()
    page.evaluate(_STOPWATCH, event)
    change()
    return page.wait_for_function("() => window.delay", polling=50).json_value() / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--real", action="store_true", help="use the published weights, not random ones")
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    with opened_page(partial(Translator if arguments.real else random_translator, arguments.device)) as page:
        subject = page.get_by_label("Subject", exact=True)
        changes = {
            "a stroke": ("pointerup", [partial(draw, page, outline) for outline in TEAPOT[1:]]),
            "new words": ("input", [partial(subject.fill, f"{colour} teapot") for colour in COLOURS]),
        }
        print("| The picture follows | Median | Slowest |\n|---|---|---|")
        for refining in (False, True):
            subject.fill("teapot")
            delay(page, "pointerup", partial(draw, page, TEAPOT[0]), refining=False)
            for name, (event, steps) in changes.items():
                seconds = [delay(page, event, step, refining=refining) for step in steps]
                case = f"{name}, during a refinement" if refining else name
                print(f"| {case} | {statistics.median(seconds):.2f} s | {max(seconds):.2f} s |", flush=True)
            page.get_by_role("button", name="Clear", exact=True).click()


if __name__ == "__main__":
    main()
