"""Reading a sketch, however it was saved, as the models should see it."""

import os

from PIL import Image

from sketch2photo.errors import SketchError
from sketch2photo.sketch.clean import clean, flatten
from sketch2photo.sketch.decode import Source, decode
from sketch2photo.sketch.formats import SUFFIXES
from sketch2photo.sketch.limits import MAX_PIXELS

__all__ = ["MAX_PIXELS", "SUFFIXES", "Source", "prepare"]


def prepare(source: Source, *, raw: bool = False) -> Image.Image:
    """A new RGB image of `source`: upright, uncropped, at most 1024 px long, dark strokes on pure white.

    Shading, filled areas and colour are kept. `raw` skips the cleaning and only decodes, as a photo needs.
    Raises `SketchError`, with one line that names the file and the cause.
    """
    try:
        decoded = decode(source)
        return flatten(decoded.image, "white") if raw else clean(decoded.image, decoded.reduction)
    except SketchError as error:
        raise SketchError(f"{_name(source)} {error}") from error


def _name(source: Source) -> str:
    if isinstance(source, Image.Image):
        source = getattr(source, "filename", "") or "the image"
    name = os.fsdecode(source)
    return name if name and name.isprintable() else repr(name)
