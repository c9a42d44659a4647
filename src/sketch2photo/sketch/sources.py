"""The forms in which a caller may hold a sketch, brought down to three: a path, a file's contents, or an image."""

from __future__ import annotations

import hashlib
import io
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Protocol, TypeAlias, runtime_checkable

import numpy as np
from PIL import Image

from sketch2photo.errors import SketchError, first_line
from sketch2photo.runtime.files import file_sha256
from sketch2photo.sketch.limits import MAX_DOCUMENT_BYTES, check_size

if TYPE_CHECKING:
    from torch import Tensor

_CHANNELS = (1, 3, 4)
_OVERSHOOT = 0.25  # resampling leaves floats a little outside their range


@dataclass(frozen=True)
class Contents:
    """All of a file object, as a pipe can be read only once."""

    name: str
    data: bytes = field(repr=False)


@runtime_checkable
class HasImage(Protocol):
    """Such as a `Result`."""

    @property
    def image(self) -> Image.Image: ...


Plain: TypeAlias = Path | Contents | Image.Image
Source: TypeAlias = "str | os.PathLike[str] | IO[bytes] | bytes | np.ndarray | Tensor | HasImage | Plain"


def plain(source: Source) -> Plain:
    if isinstance(source, Contents | Image.Image):
        return source
    if isinstance(source, HasImage):
        return source.image
    if isinstance(source, str | os.PathLike):
        return Path(source)
    if isinstance(source, bytes | bytearray | memoryview):
        return _contents(io.BytesIO(source))
    if hasattr(source, "read"):
        return _contents(source)
    if hasattr(source, "__array__"):
        try:
            return _image(source)
        except SketchError as error:
            raise SketchError(f"the array {error}") from None
    kind = type(source).__name__
    raise SketchError(f"a picture is a path, a binary file, a Pillow image, an array or a tensor, not {kind}")


def name_of(source: Plain) -> str:
    """For messages."""
    if isinstance(source, Image.Image):
        name = os.fsdecode(getattr(source, "filename", "")) or "the image"
    else:
        name = source.name if isinstance(source, Contents) else str(source)
    return name if name.isprintable() else repr(name)


def identity(source: Plain, image: Image.Image) -> tuple[str, Path | None]:
    """The hash of the file or, if there is none, of the image read from it; and a path that no result may replace."""
    if isinstance(source, Path):
        return file_sha256(source), source.absolute()
    if isinstance(source, Contents):  # an open file's name is its path
        return hashlib.sha256(source.data).hexdigest(), Path(source.name).absolute()
    return hashlib.sha256(image.tobytes()).hexdigest(), None


def _contents(file: Any) -> Contents:
    name = file.name if isinstance(getattr(file, "name", None), str) else "the file"
    if isinstance(file, io.TextIOBase):
        raise SketchError(f"{name} is open as text; open it with 'rb'")
    copy = io.BytesIO()
    try:
        if isinstance(file, io.IOBase) and file.seekable():
            file.seek(0)  # as Pillow does, so that a buffer can be passed straight after it was filled
        while chunk := file.read(2**20):
            if copy.write(chunk) and copy.tell() > MAX_DOCUMENT_BYTES:
                raise SketchError(f"{name} is over {MAX_DOCUMENT_BYTES // 10**6} MB; save it to a file and name that")
    except (OSError, ValueError) as error:  # a closed file raises the second
        raise SketchError(f"{name} cannot be read: {first_line(error)}") from error
    return Contents(name, copy.getvalue())


def _image(array: Any) -> Image.Image:
    """Grey, RGB or RGBA, with the channels first or last, alone or as a batch of one."""
    if hasattr(array, "detach"):  # a tensor, which NumPy takes only from the CPU, and not in bfloat16
        array = (array.float() if array.is_floating_point() else array).detach().cpu()
    values = np.asarray(array)
    shape = values.shape
    if values.ndim == 4 and len(values) == 1:
        values = values[0]
    if values.ndim == 2:
        values = values[..., None]
    if values.ndim == 3 and values.shape[2] not in _CHANNELS:
        values = values.transpose(1, 2, 0)
    if values.ndim != 3 or values.shape[2] not in _CHANNELS:
        raise SketchError(f"has the shape {shape}; give one picture as [H, W], [H, W, C] or [C, H, W]")
    height, width, channels = values.shape
    check_size(width, height)
    return Image.fromarray(_eight_bit(values[..., 0] if channels == 1 else values))


def _eight_bit(values: np.ndarray) -> np.ndarray:
    if values.dtype == np.uint8:
        return values
    white = 65535 if values.dtype == np.uint16 else {"b": 1, "f": 1, "i": 255, "u": 255}.get(values.dtype.kind)
    if white is None:
        raise SketchError(f"holds {values.dtype} values; give integers or floats")
    low, high = float(values.min()), float(values.max())
    if not -_OVERSHOOT <= low <= high <= white + _OVERSHOOT:
        raise SketchError(f"has {values.dtype} values from {low:g} to {high:g}; scale them to run from 0 to {white}")
    return (values * np.float32(255 / white)).round().clip(0, 255).astype(np.uint8)
