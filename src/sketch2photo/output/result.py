"""A finished picture, and the record of its settings that travels inside the file."""

import io
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, overload

from PIL import ExifTags, Image, PngImagePlugin

from sketch2photo._version import __version__
from sketch2photo.errors import UsageError
from sketch2photo.job import Attachment
from sketch2photo.method_specs import FOLDER_OPTIONS, METHODS, PICTURE_OPTIONS, SCENE_OPTIONS
from sketch2photo.options import Options
from sketch2photo.runtime.files import open_regular, write_file, write_stream

Record = dict[str, Any]

FORMAT = 2
KEY = "sketch2photo"
NOTES = (KEY, "format", "chosen_class", "matched", "folder_run")  # what a record holds that does not decide its picture
# The keys that stand for files which a picture was painted from, with their options.
FILE_HASHES = {name: name for name in FOLDER_OPTIONS} | {f"{name}_sha256": name for name in ("background", "reference")}
_FORMAT_2_KEYS = {*SCENE_OPTIONS, *(f"{name}_sha256" for name in PICTURE_OPTIONS)}
IMAGE_FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".webp": "WEBP"}


@dataclass(frozen=True)
class Result:
    image: Image.Image
    sketch: Image.Image  # as the models saw it
    settings: Record  # what `save` stores in the file
    sketch_path: Path | None = None
    photo_paths: tuple[Path, ...] = ()  # of the background, the reference and the mask

    @overload
    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> Path: ...
    @overload
    def save(self, path: IO[bytes], *, format: str | None = None) -> None: ...

    def save(self, path: Any, *, overwrite: bool = False, format: str | None = None) -> Path | None:
        """Write a PNG, JPEG or WebP file, whole or not at all. The sketch and the user's photos are never replaced.

        A file object gets `format`, or else the format that its name ends in, or else PNG.
        """
        if not isinstance(path, str | os.PathLike):
            write_stream(path, encode_image(self.image, _stream_format(path, format), self.settings))
            return None
        if format:
            raise UsageError(f"`format` is for file objects; the name {path} decides its own")
        protect = [*filter(None, [self.sketch_path]), *self.photo_paths]
        return save_image(self.image, Path(path), self.settings, overwrite=overwrite, protect=protect)

    def _repr_png_(self) -> bytes:
        """How a notebook shows it."""
        return encode_image(self.image, "PNG", self.settings)


def describe(options: Options) -> Record:
    """The options that are set, as JSON holds them. Paths stay out, so that sharing a picture reveals none."""
    fields = {name: value for name, value in vars(options).items() if name not in FOLDER_OPTIONS}
    for name in PICTURE_OPTIONS:
        if isinstance(fields[name], Attachment):
            fields[f"{name}_sha256"] = fields.pop(name).sha256
    if options.start_from and not options.redo:  # an enlargement needs none of these files, but stems from them
        fields = {key: value for key, value in options.start_from.record.items() if key in FILE_HASHES} | fields
    fields["objects"] = options.objects and [*map(str, options.objects)]
    fields["crop"] = options.crop or None  # left out when off, so that results from 0.1.0 have the same settings
    if options.method != "auto" and options.spec.recipe > 1:
        fields["recipe"] = options.spec.recipe
    return json.loads(json.dumps({name: value for name, value in fields.items() if value is not None}))


def is_result_of(record: Record | None, settings: Record) -> bool:
    """Whether a stored record was made with these settings, by whichever version."""
    if record is None:
        return False
    stored, wanted = settings_of(record), settings_of(settings)
    if isinstance(stored.get("sheet_of"), dict) and "sheet_of" in wanted:
        return is_result_of(stored["sheet_of"], wanted["sheet_of"])
    # An earlier recipe's steps may have been its preset's, or the same number given with --steps.
    return wanted in (stored, today := upgraded(stored), today | {"steps": stored.get("steps")})


def upgraded(record: Record) -> Record:
    """What the command that made this record stores today. It differs only if the method's recipe has changed."""
    spec, recipe, steps = METHODS.get(str(record.get("method"))), record.get("recipe", 1), record.get("steps")
    if spec is None or recipe not in range(1, spec.recipe):
        return record
    for preset, count in spec.earlier_steps[int(recipe) - 1].items():
        if (preset, count) == (record.get("preset"), record.get("steps")):
            steps = spec.steps[preset]
    return record | {"recipe": spec.recipe, "steps": steps}


def settings_of(record: Record) -> Record:
    if isinstance(first := record.get("sheet_of"), dict):
        return {"sheet_of": settings_of(first)}
    return {name: value for name, value in record.items() if name not in NOTES}


def image_format(path: Path) -> str:
    if path.suffix.lower() not in IMAGE_FORMATS:
        raise UsageError(f"cannot write {path}: the name must end in {', '.join(IMAGE_FORMATS)}")
    return IMAGE_FORMATS[path.suffix.lower()]


def check_transparency(kind: str, transparent: bool) -> None:
    if transparent and kind == "JPEG":
        raise UsageError("a JPEG cannot hold a transparent background; save a .png or a .webp")


def _stream_format(file: object, format: str | None) -> str:
    if format is None:
        return IMAGE_FORMATS.get(Path(str(getattr(file, "name", ""))).suffix.lower(), "PNG")
    if (suffix := f".{format}".lower()) not in IMAGE_FORMATS:
        raise UsageError(f"`format` must be png, jpeg or webp, not {format!r}")
    return IMAGE_FORMATS[suffix]


def save_image(
    image: Image.Image, path: Path, record: Record | None, *, overwrite: bool, protect: Sequence[Path] = ()
) -> Path:
    write_file(path, encode_image(image, image_format(path), record), overwrite=overwrite, protect=protect)
    return path


def encode_image(image: Image.Image, kind: str, record: Record | None = None) -> bytes:
    check_transparency(kind, image.mode == "RGBA")
    arguments: dict[str, Any] = {"compress_level": 3} if kind == "PNG" else {"quality": 95, "subsampling": 0}
    if record is not None:
        text = stamped(record)
        if kind == "PNG":
            arguments["pnginfo"] = PngImagePlugin.PngInfo()
            arguments["pnginfo"].add_text(KEY, text)
        else:
            arguments["exif"] = Image.Exif()
            arguments["exif"][ExifTags.Base.ImageDescription] = text
    return encoded(image, kind, **arguments)


def encoded(image: Image.Image, kind: str, **arguments: Any) -> bytes:
    """Pillow is never given a file: on a full disk it would take a short write for a whole one."""
    image.save(buffer := io.BytesIO(), kind, **arguments)
    return buffer.getvalue()


def stamped(record: Record) -> str:
    """In the lowest format that holds it: an earlier release then reads all that it can, and refuses the rest."""
    return json.dumps({KEY: __version__, "format": 2 if record.keys() & _FORMAT_2_KEYS else 1, **record})


def is_ours(path: Path) -> bool:
    """Whether we wrote this image. Most files are cleared by their first bytes; only WebP keeps its record last."""
    try:
        with open_regular(path) as file:
            hinted = KEY.encode() in file.read(1024) or path.suffix.lower() == ".webp"
    except OSError:
        return False
    return hinted and read_record(path) is not None


def read_record(source: Path | IO[bytes]) -> Record | None:
    """The record inside a file that we wrote; None for any other file. No pixels are decoded."""
    try:
        opened = open_regular(source) if isinstance(source, Path) else source
        with opened as file, Image.open(file, formats=("PNG", "JPEG", "WEBP", "GIF")) as image:
            field = {"PNG": KEY, "GIF": "comment"}.get(image.format or "")
            text = image.info[field] if field else image.getexif()[ExifTags.Base.ImageDescription]
        record = json.loads(text)
        return record if record[KEY] and isinstance(record["format"], int) else None
    except (OSError, KeyError, TypeError, ValueError, RecursionError, Image.DecompressionBombError):
        return None
