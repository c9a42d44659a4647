"""Finding the images in a folder."""

import hashlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from sketch2photo.errors import SketchError
from sketch2photo.runtime.files import file_sha256
from sketch2photo.sketch.formats import DOCUMENT_SUFFIXES, SUFFIXES, UNREAD_SUFFIXES

MAX_FILES = 2_000_000


def list_images(
    folder: Path, *, skip: Path | None = None, on_note: Callable[[str], None] = lambda note: None
) -> list[str]:
    """Sorted relative paths, with forward slashes. Hidden files and the subfolder `skip` are passed over.

    `on_note` hears of the drawing files that are passed over too.
    """
    found: list[str] = []
    try:
        for name in _walk(folder, "", {skip.resolve()} if skip else set()):
            found.append(name)
            if len(found) > MAX_FILES:
                raise SketchError(f"{folder} holds over {MAX_FILES:,} images; split it")
    except OSError as error:
        raise SketchError(f"cannot read the folder {error.filename}: {error.strerror}") from error
    unread = {name for name in found if _suffix(name) in UNREAD_SUFFIXES}
    documents = {name for name in found if _suffix(name) in DOCUMENT_SUFFIXES}
    stems = {name.rpartition(".")[0] for name in found if name not in unread and name not in documents}
    exported = {name for name in documents if name.rpartition(".")[0] in stems}
    if unread:
        on_note(f"Passed over, in a format that cannot be read: {_some(unread)}. Export as PNG.")
    if exported:
        on_note(f"Passed over for a picture of the same name: {_some(exported)}.")
    if not (images := sorted(set(found) - unread - exported)):
        raise SketchError(f"{folder} holds no images" + (f"; export {_some(unread)} as PNG" if unread else ""))
    return images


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
            elif (suffix := _suffix(entry.name)) in SUFFIXES or suffix in UNREAD_SUFFIXES:
                yield prefix + entry.name


def _suffix(name: str) -> str:
    return name[name.rfind(".") :].lower()


def _some(names: set[str], shown: int = 5) -> str:
    return ", ".join(sorted(names)[:shown]) + (f" and {len(names) - shown} more" if len(names) > shown else "")
