"""The pictures that options name: a background, a reference, an earlier result and a mask. Each is read once."""

import os
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from PIL import Image, ImageColor

from sketch2photo.errors import SketchError, UsageError
from sketch2photo.job import Attachment
from sketch2photo.method_specs import MAX_SIZE, PICTURE_OPTIONS
from sketch2photo.options import TRANSPARENT, Options
from sketch2photo.sketch.clean import flatten
from sketch2photo.sketch.decode import decode
from sketch2photo.sketch.limits import LONGEST
from sketch2photo.sketch.sources import Source, identity, name_of, plain

_PANORAMA = 4  # a background that is this many times as long as it is wide still covers a square result


def with_attachments(options: Options) -> Options:
    """These options with their pictures read. What is already read stays as it is."""
    read: dict[str, Any] = {}
    if options.background is not None:
        read["background"] = _background(options.background, options.size or LONGEST)
    if options.reference is not None:
        read["reference"] = _photo(options.reference, "reference", LONGEST)
    if options.start_from is not None:
        read["start_from"] = attach(options.start_from, "start_from", MAX_SIZE)
    if options.redo is not None and not isinstance(options.redo, tuple):
        read["redo"] = _mask(options.redo)
    return replace(options, **read) if read else options


def attach(source: "Source | Attachment", option: str, longest: int) -> Attachment:
    """RGB or RGBA, upright, at most `longest` px long."""
    if isinstance(source, Attachment):
        return source
    name = PICTURE_OPTIONS[option]
    try:
        source = plain(source)
    except SketchError as error:
        raise SketchError(f"{name}: {error}") from error
    try:
        image = decode(source, longest).image
    except SketchError as error:
        raise SketchError(f"{name}: {name_of(source)} {error}") from error
    if image.mode == "RGBA" and image.getchannel("A").getextrema() == (255, 255):  # as a canvas or an editor saves it
        image = image.convert("RGB")
    return Attachment(image, name_of(source), *identity(source, image))


def _photo(source: "Source | Attachment", option: str, longest: int) -> Attachment:
    photo = attach(source, option, longest)
    return photo if photo.image.mode == "RGB" else replace(photo, image=flatten(photo.image, "white"))


def _background(given: Any, size: int) -> str | Attachment:
    """`transparent`, a colour as #rrggbb, or a photo."""
    if isinstance(given, str):
        if colour := _colour(given):
            return colour
        if not os.path.lexists(given) and not re.search(r"[/\\]|\.[a-zA-Z]+$", given):
            raise UsageError(
                f"--background takes {TRANSPARENT}, a colour such as white or '#f0e6d2', or a photo, not {given!r}; "
                "to have surroundings painted, use --setting"
            )
    return _photo(given, "background", min(_PANORAMA * size, 2 * MAX_SIZE))


def _colour(text: str) -> str | None:
    text = "".join(text.lower().split())
    if text == TRANSPARENT:
        return text
    with suppress(ValueError):
        # A shell takes # for the start of a comment, so people leave it out.
        red, green, blue, *alpha = ImageColor.getrgb(f"#{text}" if re.fullmatch("[0-9a-f]{6}", text) else text)
        if max(red, green, blue) <= 255 and alpha in ([], [255]):
            return f"#{red:02x}{green:02x}{blue:02x}"
    return None


def _mask(source: "Source | Attachment") -> Attachment:
    """Mode L: 255 on what is white or, if part of the picture is transparent, on what is not."""
    mask = attach(source, "redo", MAX_SIZE)
    if (image := mask.image).mode == "L":
        return mask
    see_through = image.mode == "RGBA"
    marks = image.getchannel("A") if see_through else image.convert("L")
    least = 16 if see_through else 128  # a brush on a layer of its own is often translucent
    marks = marks.point(lambda level: 255 * (level >= least))
    if not marks.getbbox():
        raise SketchError(f"--redo: {mask.name} marks nothing; paint the part to redo white, on black")
    return replace(mask, image=marks)


def background_image(background: str | Attachment | None) -> Image.Image | None:
    """RGB; a colour is one pixel."""
    if isinstance(background, Attachment):
        return background.image
    return None if background in (None, TRANSPARENT) else Image.new("RGB", (1, 1), background)
