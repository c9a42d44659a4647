"""Finding the images in a folder."""

import os
from collections.abc import Callable, Collection, Iterator
from itertools import islice
from pathlib import Path

from sketch2photo.errors import SketchError
from sketch2photo.sketch.formats import DOCUMENT_SUFFIXES, SUFFIXES, UNREAD_SUFFIXES

MAX_FILES = 2_000_000

OnUnreadable = Callable[[str, str], None]  # gets a subfolder's relative path, and the message


def list_images(
    folder: Path,
    *,
    skip: Collection[Path] = (),
    on_note: Callable[[str], None] = lambda note: None,
    on_unreadable: OnUnreadable | None = None,
) -> list[str]:
    """Sorted relative paths, with forward slashes. Hidden files and the subfolders in `skip` are passed over.

    `on_note` hears of the drawing files that are passed over too. A subfolder that cannot be read is an error, unless
    `on_unreadable` takes it.
    """
    found = list(islice(_walk(folder, skip, on_unreadable), MAX_FILES + 1))
    if len(found) > MAX_FILES:
        raise SketchError(f"{folder} holds over {MAX_FILES:,} images; split it")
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


def _walk(root: Path, skip: Collection[Path], on_unreadable: OnUnreadable | None) -> Iterator[str]:
    """Links are followed, as data sets are often built of them, but never back into a folder above."""
    skipped = {Path(os.path.realpath(folder)) for folder in skip}
    waiting: list[tuple[Path, str, tuple[Path, ...]]] = [(root, "", ())]
    while waiting:
        folder, prefix, above = waiting.pop()
        try:
            with os.scandir(folder) as scan:
                entries = [entry for entry in scan if not entry.name.startswith(".")]
        except OSError as error:
            message = f"cannot read the folder {folder}: {error.strerror}"
            if not (prefix and on_unreadable):
                raise SketchError(message) from error
            on_unreadable(prefix, message)
            continue
        above = (*above, folder.resolve())
        for entry in entries:
            if _is_folder(entry):
                target = Path(entry).resolve()
                if target not in skipped and not any(place.is_relative_to(target) for place in above):
                    waiting.append((Path(entry), f"{prefix}{entry.name}/", above))
            elif (suffix := _suffix(entry.name)) in SUFFIXES or suffix in UNREAD_SUFFIXES:
                yield prefix + entry.name


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link that loops, or leads where we may not look
        return False


def _suffix(name: str) -> str:
    return name[name.rfind(".") :].lower()


def _some(names: set[str], shown: int = 5) -> str:
    return ", ".join(sorted(names)[:shown]) + (f" and {len(names) - shown} more" if len(names) > shown else "")
