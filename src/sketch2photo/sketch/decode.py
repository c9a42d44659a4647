"""From a file to upright 8-bit sRGB pixels. Messages continue a sentence that starts with the file's name."""

import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps

from sketch2photo.errors import SketchError
from sketch2photo.images.sizes import fit
from sketch2photo.sketch.formats import open_image
from sketch2photo.sketch.limits import LONGEST, MAX_PIXELS, check_size
from sketch2photo.sketch.sources import Contents, Plain

_VECTOR_SIDE = 2 * LONGEST  # drawn larger and shrunk, its hairlines are treated like those of any large export
_OBLONG_PIXELS = (1.02, 4.5)  # a ratio below is rounding, and one above is a damaged header

# Warning filters belong to the whole process, so threads take turns to change them.
_decoding = threading.Lock()


@dataclass(frozen=True)
class Decoded:
    image: Image.Image  # RGB or RGBA
    reduction: float  # how many times smaller it is than the source
    notes: tuple[str, ...] = ()  # what it leaves out

    def shrunk(self, longest: int) -> "Decoded":
        image = _resized(self.image, _within(self.image.size, longest))
        return Decoded(image, self.reduction * max(self.image.size) / max(image.size), self.notes)


def decode(source: Plain, longest: int = LONGEST) -> Decoded:
    """A new image of `source`, at most `longest` px long."""
    with _decoding, warnings.catch_warnings(action="ignore"), _explained():
        if isinstance(source, Image.Image):
            check_size(*source.size)
            return Decoded(_normalise(source, longest), max(1, max(source.size) / longest))
        with _open_file(source) as file:
            image, notes = open_image(file, max(longest, _VECTOR_SIDE))
            check_size(*image.size)
            reduction = max(1, max(image.size) / longest)
            image.draft(None, _within(image.size, longest))  # JPEG decodes straight to a half, a quarter or an eighth
            return Decoded(_normalise(image, longest), reduction, tuple(notes))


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


def _open_file(source: Path | Contents) -> BinaryIO:
    if isinstance(source, Contents):
        return io.BytesIO(source.data)
    if source.exists() and not source.is_file():
        raise SketchError("is a folder, not an image" if source.is_dir() else "is a pipe or a device, not a file")
    return source.open("rb")


def _within(size: tuple[int, int], longest: int) -> tuple[int, int]:
    return fit(size, min(max(size), longest))


def _resized(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    return image.resize(size, Image.Resampling.HAMMING, reducing_gap=3)


def _normalise(source: Image.Image, longest: int) -> Image.Image:
    """Shrink first, so that colour and orientation cost little. `source` is only read."""
    stretch = _pixel_aspect(source)
    source.load()  # turns a TIFF upright and drops its orientation tag
    size = round(source.width * max(1, stretch)), round(source.height / min(1, stretch))
    image = _resized(_eight_bit(source), _within(size, longest))
    image = _srgb(image, source.info.get("icc_profile"))
    image.info = {}
    with suppress(SyntaxError, ValueError, OSError):  # damaged metadata is no reason to refuse good pixels
        image.getexif()[ExifTags.Base.Orientation] = source.getexif().get(ExifTags.Base.Orientation, 1)
    return ImageOps.exif_transpose(image)


def _pixel_aspect(image: Image.Image) -> float:
    """A pixel's width over its height, once loaded. Faxes and some scanners sample the two directions differently."""
    stated = (image.info[key] for key in ("dpi", "aspect", "resolution", "jfif_density") if key in image.info)
    across, down = map(float, next(stated, (1, 1)))
    if image.format == "TIFF" and image.getexif().get(ExifTags.Base.Orientation, 1) > 4:  # stored on its side
        across, down = down, across
    least, most = _OBLONG_PIXELS
    return down / across if least * min(across, down) < max(across, down) < most * min(across, down) else 1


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
