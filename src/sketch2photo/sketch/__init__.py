"""Reading a sketch, however it was saved, as the models should see it."""

import os
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from sketch2photo.errors import SketchError
from sketch2photo.sketch.clean import clean, flatten
from sketch2photo.sketch.crop import cut, drawing_frame, is_small, straightened
from sketch2photo.sketch.decode import Decoded, Source, decode
from sketch2photo.sketch.formats import SUFFIXES
from sketch2photo.sketch.limits import LONGEST, MAX_PIXELS
from sketch2photo.sketch.morphology import dilated

__all__ = ["MAX_PIXELS", "SUFFIXES", "Reading", "Source", "prepare", "read"]

_DETAILED = 4 * LONGEST  # px, of the picture that a crop is cut from


@dataclass(frozen=True)
class Reading:
    image: Image.Image
    notes: tuple[str, ...]  # what the user should know, each one line that names the file


def prepare(source: Source, *, raw: bool = False, crop: bool = False) -> Image.Image:
    """A new RGB image of `source`: upright, at most 1024 px long, the drawing alone on pure white.

    Shading, colour and a painted background are kept. `raw` skips the cleaning and only decodes, as a photo needs.
    `crop` frames the page, straightened, or else the drawing.
    Raises `SketchError`, with one line that names the file and the cause.
    """
    return read(source, raw=raw, crop=crop).image


def read(source: Source, *, raw: bool = False, crop: bool = False) -> Reading:
    """What `prepare` returns, with notes on what was left out or could be better."""
    try:
        decoded = decode(source, _DETAILED if crop else LONGEST)
    except SketchError as error:
        raise SketchError(f"{_name(source)} {error}") from error
    image = _cropped(decoded, raw=raw) if crop else _whole(decoded, raw=raw)
    notes = decoded.notes
    if image is None:
        causes = [f"it {note}" for note in notes] or ["if it is a photo or a painting, use --raw"]
        raise SketchError("; ".join([f"{_name(source)} is blank: no strokes stand out from the background", *causes]))
    if not (raw or crop) and is_small(image):
        notes += ("has a small drawing in a large picture; --crop frames it",)
    return Reading(image, tuple(f"{_name(source)} {note}" for note in notes))


def _whole(decoded: Decoded, *, raw: bool) -> Image.Image | None:
    return flatten(decoded.image, "white") if raw else clean(decoded.image, decoded.reduction).image


def _cropped(detailed: Decoded, *, raw: bool) -> Image.Image | None:
    """The frame is found in the whole picture, then cut from a larger copy and cleaned again, to keep its detail."""
    overview = detailed.shrunk(LONGEST)
    found = clean(overview.image, overview.reduction)
    if found.image is None and not raw:
        return None
    sketch = found.image or flatten(overview.image, "white")
    if found.corners is not None:
        sketch, part = (straightened(image, found.corners) for image in (sketch, detailed.image))
    else:
        frame = drawing_frame(sketch)
        sketch, part = (cut(image, frame) for image in (sketch, detailed.image))
    closer = _whole(replace(detailed, image=part).shrunk(LONGEST), raw=raw)
    if raw or closer is None:
        return closer or sketch
    # Only the whole picture shows what is desk or ruling, so nothing may come back that went from it.
    drawn = dilated(np.asarray(sketch).min(axis=2) < 255, 1)
    return Image.composite(closer, Image.new("RGB", closer.size, "white"), Image.fromarray(drawn).resize(closer.size))


def _name(source: Source) -> str:
    if isinstance(source, Image.Image):
        source = getattr(source, "filename", "") or "the image"
    name = os.fsdecode(source)
    return name if name and name.isprintable() else repr(name)
