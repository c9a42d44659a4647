"""Reading a sketch, however it was saved, as the models should see it."""

from dataclasses import dataclass

from PIL import Image

from sketch2photo.errors import SketchError
from sketch2photo.job import Frame
from sketch2photo.sketch.clean import clean, flatten
from sketch2photo.sketch.crop import DETAILED, cropped, is_small
from sketch2photo.sketch.decode import decode
from sketch2photo.sketch.formats import SUFFIXES
from sketch2photo.sketch.limits import LONGEST, MAX_PIXELS
from sketch2photo.sketch.sources import Source, name_of, plain

__all__ = ["MAX_PIXELS", "SUFFIXES", "Reading", "Source", "prepare", "read"]


@dataclass(frozen=True)
class Reading:
    image: Image.Image
    notes: tuple[str, ...]  # what the user should know, each one line that names the file
    frame: Frame | None = None  # what `crop` kept


def prepare(source: Source, *, raw: bool = False, crop: bool = False) -> Image.Image:
    """A new RGB image of `source`: upright, at most 1024 px long, the drawing alone on pure white.

    Shading, colour and a painted background are kept. `raw` skips the cleaning and only decodes, as a photo needs.
    `crop` frames the page, straightened, or else the drawing.
    Raises `SketchError`, with one line that names the file and the cause.
    """
    return read(source, raw=raw, crop=crop).image


def read(source: Source, *, raw: bool = False, crop: bool = False) -> Reading:
    """What `prepare` returns, with notes on what was left out or could be better."""
    source = plain(source)
    name = name_of(source)
    try:
        decoded = decode(source, DETAILED if crop else LONGEST)
    except SketchError as error:
        raise SketchError(f"{name} {error}") from error
    if crop:
        image, frame = cropped(decoded, raw=raw)
    else:
        frame = None
        image = flatten(decoded.image, "white") if raw else clean(decoded.image, decoded.reduction).image
    notes = decoded.notes
    if image is None:
        causes = [f"it {note}" for note in notes] or ["if it is a photo or a painting, use --raw"]
        raise SketchError("; ".join([f"{name} is blank: no strokes stand out from the background", *causes]))
    if not (raw or crop) and is_small(image):
        notes += ("has a small drawing in a large picture; --crop frames it",)
    return Reading(image, tuple(f"{name} {note}" for note in notes), frame)
