"""Several pictures in one file: a contact sheet, or an animation of a picture forming."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from sketch2photo.images.sizes import fit
from sketch2photo.job import Step
from sketch2photo.output.result import encoded, stamped
from sketch2photo.runtime.files import write_file

CELL = 512  # the longest side of a picture on a sheet or in an animation
GAP, CAPTION = 8, 24
FRAMES = 30
CHECKER, CHECKER_GREYS = 8, (255, 221)  # px, and levels


def contact_sheet(images: Sequence[Image.Image], captions: Sequence[str] = ()) -> Image.Image:
    """A grid of images that share one aspect ratio, at the size of the last."""
    width, height = size = _cell_size(images[-1])
    columns = len(images) if len(images) <= 5 else math.ceil(math.sqrt(len(images)))
    across, down = width + GAP, height + GAP + (CAPTION if captions else 0)
    sheet = Image.new("RGB", (GAP + columns * across, GAP + math.ceil(len(images) / columns) * down), "white")
    for index, image in enumerate(images):
        left, top = GAP + index % columns * across, GAP + index // columns * down
        sheet.paste(_opaque(image.resize(size, Image.Resampling.LANCZOS)), (left, top))
        if captions:
            ImageDraw.Draw(sheet).text((left, top + height + 4), captions[index], "black", ImageFont.load_default(16))
    return sheet


class Recorder:
    """A step callback that keeps evenly spaced frames of the first picture."""

    def __init__(self) -> None:
        self._frames: list[Image.Image] = []

    def __call__(self, step: Step) -> None:
        if step.done * FRAMES > len(self._frames) * step.total:
            self._frames.append(step.preview()[0])

    def save(self, path: Path, sketch: Image.Image, final: Image.Image, *, overwrite: bool) -> None:
        """A looping GIF that opens on the sketch and rests on the result."""
        first, *rest = (_opaque(image.resize(_cell_size(final))) for image in (sketch, *self._frames, final))
        durations = [700, *[100] * len(self._frames), 2000]
        gif = encoded(first, "GIF", save_all=True, append_images=rest, duration=durations, loop=0, comment=stamped({}))
        write_file(path, gif, overwrite=overwrite)


def _opaque(image: Image.Image) -> Image.Image:
    """What is transparent shows a checkerboard, as in an editor."""
    if image.mode != "RGBA":
        return image
    squares = (np.indices((image.height, image.width)) // CHECKER).sum(0) % 2
    board = Image.fromarray(np.array(CHECKER_GREYS, np.uint8)[squares]).convert("RGBA")
    return Image.alpha_composite(board, image).convert("RGB")


def _cell_size(image: Image.Image) -> tuple[int, int]:
    return fit(image.size, min(CELL, max(image.size)))
