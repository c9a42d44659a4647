"""Finding the images in a folder."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from sketch2photo.errors import SketchError
from sketch2photo.runtime.files import file_sha256
from sketch2photo.sketch import SUFFIXES

MAX_FILES = 2_000_000


def list_images(folder: Path, *, skip: Path | None = None) -> list[str]:
    """Sorted relative paths, with forward slashes. Hidden files and the subfolder `skip` are passed over."""
    found: list[str] = []
    try:
        for name in _walk(folder, "", {skip.resolve()} if skip else set()):
            found.append(name)
            if len(found) > MAX_FILES:
                raise SketchError(f"{folder} holds over {MAX_FILES:,} images; split it")
    except OSError as error:
        raise SketchError(f"cannot read the folder {error.filename}: {error.strerror}") from error
    if not found:
        raise SketchError(f"{folder} holds no images")
    return sorted(found)


def folder_sha256(folder: Path) -> str:
    """A hash of the folder's images that ignores their names and order."""
    return hashlib.sha256(
        "".join(sorted(file_sha256(folder / name) for name in list_images(folder))).encode()
    ).hexdigest()


def _walk(folder: Path, prefix: str, closed: set[Path]) -> Iterator[str]:
    """Links are followed, as data sets are often built of them, but never back into a folder above."""
    closed = closed | {folder.resolve()}
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith("."):
                continue
            if entry.is_dir():
                if Path(entry).resolve() not in closed:
                    yield from _walk(Path(entry), f"{prefix}{entry.name}/", closed)
            elif entry.name[entry.name.rfind(".") :].lower() in SUFFIXES:
                yield prefix + entry.name
