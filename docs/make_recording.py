"""Record the page for the README, at its real speed, and take its picture: `python -m docs.make_recording`."""

import base64
import io
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any

from PIL import Image
from playwright.sync_api import Page

from benchmarks.page import TEAPOT, draw, opened_page
from sketch2photo import Translator

IMAGES = Path(__file__).parent / "images"
WINDOW = (1240, 690)
FILMED = (0, 0, 1240, 628)  # down to the form
FRAME_RATE = 12
BETWEEN_STROKES, LAST_FRAME = 450, 3000  # ms
INSIDE_THE_BODY = "M390 340h1"


@contextmanager
def recording(page: Page, path: Path) -> Iterator[None]:
    """An animated WebP, in which each frame lasts as long as it did on screen."""
    frames: dict[int, str] = {}  # the last in each tick
    browser = page.context.new_cdp_session(page)

    def keep(frame: dict[str, Any]) -> None:
        frames[round(frame["metadata"]["timestamp"] * FRAME_RATE)] = frame["data"]
        browser.send("Page.screencastFrameAck", {"sessionId": frame["sessionId"]})

    browser.on("Page.screencastFrame", keep)
    browser.send("Page.startScreencast", {"format": "jpeg", "quality": 95})
    yield
    browser.send("Page.stopScreencast")
    ticks = sorted(frames)
    first, *others = (Image.open(io.BytesIO(base64.b64decode(frames[tick]))).crop(FILMED) for tick in ticks)
    durations = [*(round(1000 * (end - start) / FRAME_RATE) for start, end in pairwise(ticks)), LAST_FRAME]
    first.save(path, save_all=True, append_images=others, duration=durations, loop=0, quality=92, kmin=0, kmax=0)


def wait_until_refined(page: Page) -> None:
    page.locator("#keep:enabled").wait_for()
    page.wait_for_timeout(BETWEEN_STROKES)


def main() -> None:
    with opened_page(Translator, *WINDOW) as page:
        page.get_by_label("Subject", exact=True).fill("teapot")
        with recording(page, IMAGES / "live.webp"):
            for outline in TEAPOT:
                draw(page, outline)
                page.wait_for_timeout(BETWEEN_STROKES)
            page.get_by_text("Fill", exact=True).click()
            page.get_by_label("blue", exact=True).click()
            draw(page, INSIDE_THE_BODY)
            page.wait_for_timeout(BETWEEN_STROKES)
            wait_until_refined(page)

        page.set_viewport_size({"width": 1366, "height": 768})
        page.get_by_text("Pen", exact=True).click()
        for example in ("mushroom", "castle"):
            page.get_by_role("banner").get_by_role("button", name=example).click()
            page.locator("#thumbnails").get_by_alt_text(example).wait_for()
        wait_until_refined(page)
        page.screenshot(path=IMAGES / "page.png", full_page=True)


if __name__ == "__main__":
    main()
