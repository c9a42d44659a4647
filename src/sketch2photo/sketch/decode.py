"""From a file to upright 8-bit sRGB pixels. Messages continue a sentence that starts with the file's name."""

import io
import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from sketch2photo.errors import SketchError
from sketch2photo.images.sizes import fit
from sketch2photo.sketch import svg

Source = str | os.PathLike[str] | Image.Image

MAX_PIXELS = 250_000_000
MAX_ASPECT = 32
LONGEST = 1024

# The only Pillow decoders that a file can reach. Some others, such as EPS, would run a program on it.
_PILLOW_FORMATS = {
    "PNG": ".png .apng",
    "JPEG": ".jpg .jpeg .jpe .jfif",
    "GIF": ".gif",
    "BMP": ".bmp",
    "PPM": ".pbm .pgm .ppm .pnm",
    "WEBP": ".webp",
    "TIFF": ".tif .tiff",
    "AVIF": ".avif",
}
SUFFIXES = frozenset(" ".join([*_PILLOW_FORMATS.values(), ".heic .heif .hif .svg .svgz"]).split())

_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
_DAMAGED_STARTS = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"II*\0", b"MM\0*")
_DOCUMENTS = {b"%PDF": "a PDF", b"%!PS": "PostScript", b"8BPS": "a Photoshop document"}

# Warning filters belong to the whole process, so threads take turns to change them.
_decoding = threading.Lock()


def decode(source: Source) -> tuple[Image.Image, float]:
    """A new RGB or RGBA image, at most `LONGEST` px long, and how many times smaller it is than the source."""
    with _decoding, warnings.catch_warnings(action="ignore"), _explained():
        if isinstance(source, Image.Image):
            _check_size(*source.size)
            return _normalise(source), max(1, max(source.size) / LONGEST)
        with _open_file(Path(source)) as file, _open_image(file) as image:
            _check_size(*image.size)
            longest = max(image.size)
            size = fit(image.size, min(longest, LONGEST))
            image.draft(None, size)  # JPEG decodes straight to a half, a quarter or an eighth
            return _normalise(image), longest / max(size)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except SketchError:
        raise
    except Image.DecompressionBombError as error:
        raise SketchError(
            "is larger than Pillow allows; set PIL.Image.MAX_IMAGE_PIXELS = None "
            f"to read up to {MAX_PIXELS // 10**6} megapixels"
        ) from error
    except FileNotFoundError as error:
        raise SketchError("does not exist") from error
    except MemoryError as error:
        raise SketchError("does not fit in memory; save a smaller copy") from error
    except Exception as error:  # decoders report bad data with a dozen unrelated types
        if isinstance(error, OSError) and error.strerror:
            raise SketchError(f"cannot be read: {error.strerror}") from error
        raise SketchError(f"is truncated or damaged: {' '.join(str(error).split())}") from error


def _open_file(path: Path) -> BinaryIO:
    if path.exists() and not path.is_file():
        raise SketchError("is a folder, not an image" if path.is_dir() else "is a pipe or a device, not a file")
    return path.open("rb")


def _open_image(file: BinaryIO) -> Image.Image:
    """Pick the decoder by content. A raster's pixels are not read yet."""
    head = file.read(1024)
    file.seek(0)
    if not head:
        raise SketchError("is empty")
    if svg.may_start_with(head):
        # Twice the size, so that its hairlines are treated like those of any large export.
        return svg.render(file, 2 * LONGEST)
    if head[4:8] == b"ftyp" and head[8:12] in _HEIF_BRANDS and b"avif" not in head[:32]:
        from pillow_heif import HeifImageFile  # used directly: registering it would change the caller's Pillow

        return HeifImageFile(file)
    try:
        return Image.open(file, formats=list(_PILLOW_FORMATS))
    except UnidentifiedImageError as error:
        if head.startswith(_DAMAGED_STARTS) or head[8:12] in (b"WEBP", b"avif"):
            raise SketchError("is truncated or damaged: its header cannot be read") from error
        if document := _DOCUMENTS.get(head[:4]):
            raise SketchError(f"is {document}, not an image; export it as PNG") from error
        raise SketchError(f"is not an image in a known format ({', '.join(_PILLOW_FORMATS)}, HEIC, SVG)") from error


def _check_size(width: int, height: int) -> None:
    if not width or not height:
        raise SketchError("is empty")
    if width * height > MAX_PIXELS:
        raise SketchError(f"is {width} x {height} px, over {MAX_PIXELS // 10**6} megapixels; save a smaller copy")
    if max(width, height) > MAX_ASPECT * min(width, height):
        raise SketchError(f"is {width} x {height} px, over {MAX_ASPECT} times as long as it is wide; crop it")


def _normalise(source: Image.Image) -> Image.Image:
    """Shrink first, so that colour and orientation cost little. `source` is only read."""
    source.load()  # turns a TIFF upright and drops its orientation tag
    image = _eight_bit(source)
    image = image.resize(fit(image.size, min(max(image.size), LONGEST)), Image.Resampling.HAMMING, reducing_gap=3)
    image = _srgb(image, source.info.get("icc_profile"))
    image.info = {}
    with suppress(SyntaxError, ValueError, OSError):  # damaged metadata is no reason to refuse good pixels
        image.getexif()[ExifTags.Base.Orientation] = source.getexif().get(ExifTags.Base.Orientation, 1)
    return ImageOps.exif_transpose(image)


def _eight_bit(image: Image.Image) -> Image.Image:
    """`image` in a mode that can be resampled, with any transparency as an alpha band."""
    if image.mode.startswith(("I", "F")):
        return _from_deep_grey(image)
    if image.mode in ("L", "RGB", "CMYK", "LAB") and not image.has_transparency_data:
        return image
    grey = image.mode in ("1", "L", "LA", "La")
    mode = ("L" if grey else "RGB") + ("A" if image.has_transparency_data else "")
    return image if image.mode == mode else image.convert(mode)


def _from_deep_grey(image: Image.Image) -> Image.Image:
    """Pillow would clip these values at 255. Files seldom say what white is, so take the first usual one that fits."""
    values = np.array(image, dtype=np.float32)
    opaque = np.isfinite(values) & (values != image.info.get("transparency", np.nan))
    low, high = values.min(initial=0, where=opaque), values.max(initial=0, where=opaque)
    # The slack lets a resampled float image overshoot its white.
    white = next((usual for usual in (1, 255, 4095, 65535) if high <= 1.25 * usual), high)
    values -= low
    values *= 255 / (white - low)
    values[~opaque] = 0
    grey = Image.fromarray(values.round(out=values).clip(0, 255, out=values).astype(np.uint8))
    if not opaque.all():
        grey.putalpha(Image.fromarray(opaque))
    return grey


def _srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    colours = image.convert(image.mode[:-1]) if image.has_transparency_data else image
    if profile:
        with suppress(ImageCms.PyCMSError):  # viewers, too, ignore a damaged or mismatched profile
            colours = (
                ImageCms.profileToProfile(
                    colours, io.BytesIO(profile), ImageCms.createProfile("sRGB"), outputMode="RGB"
                )
                or colours
            )
    colours = colours.convert("RGB")
    if image.has_transparency_data:
        colours.putalpha(image.getchannel("A"))
    return colours
