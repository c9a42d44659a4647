"""From a sketch to the job of translating it."""

import math
from dataclasses import replace

from PIL import Image

from sketch2photo.errors import SketchError
from sketch2photo.images.sizes import fit
from sketch2photo.job import Attachment, Job
from sketch2photo.options import Options
from sketch2photo.places import Place
from sketch2photo.sketch import read
from sketch2photo.sketch.attachments import background_image, with_attachments
from sketch2photo.sketch.frame import into_frame
from sketch2photo.sketch.sources import Source, identity, name_of, plain

_SHAPE_SLACK = 0.005  # of the longer side, beyond a pixel of rounding


def read_job(source: Source, options: Options) -> Job:
    """The job that `options` make of a sketch. Raises `SketchError` if it cannot be read."""
    source, options = plain(source), with_attachments(options)
    reading = read(source, raw=options.raw, crop=options.crop)
    if start := options.start_from:
        _check_shape("--from", start, reading.image, "the sketch")

    def placed(place: Place, what: str) -> Place:
        if (inside := into_frame(place, reading.frame)) is None:
            raise SketchError(f"{what} lies outside the part of {name_of(source)} that --crop keeps")
        return inside

    objects = (replace(named, place=placed(named.place, f"--object {str(named)!r}")) for named in options.objects or ())
    redo = placed(options.redo, "--redo") if isinstance(options.redo, tuple) else options.redo
    return Job(
        reading.image,
        options.class_name,
        options.seed,
        *identity(source, reading.image),
        reading.notes,
        reading.frame,
        objects=tuple(objects),
        setting=options.setting,
        transparent=options.transparent,
        background=background_image(options.background),
        reference=options.reference and options.reference.image,
        start_from=start and start.image,
        redo=_region(redo, start.image) if redo else None,
    )


def _region(redo: Place | Attachment, picture: Image.Image) -> Image.Image:
    """A mask of the picture's size. A box takes only the pixels that lie wholly inside it."""
    if isinstance(redo, Attachment):
        _check_shape("--redo", redo, picture, "the result")
        region = redo.image.resize(picture.size, Image.Resampling.NEAREST)
    else:
        left, top, right, bottom = (round(share * side, 6) for share, side in zip(redo, 2 * picture.size, strict=True))
        region = Image.new("L", picture.size)
        region.paste(255, (math.ceil(left), math.ceil(top), math.floor(right), math.floor(bottom)))
    if not region.getbbox():
        raise SketchError("--redo covers no whole pixel of the result; give a larger part")
    return region


def _check_shape(flag: str, given: Attachment, model: Image.Image, model_name: str) -> None:
    longer = min(max(given.image.size), max(model.size))
    sides = zip(fit(given.image.size, longer), fit(model.size, longer), strict=True)
    if any(abs(one - other) > 1 + _SHAPE_SLACK * longer for one, other in sides):
        width, height = fit(model.size, max(given.image.size))
        raise SketchError(
            f"{flag}: {given.name} is {given.image.width} x {given.image.height} px, "
            f"but {model_name} has another shape, {width} x {height}"
        )
