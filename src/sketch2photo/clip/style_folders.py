"""The images that define a style. Imports no torch."""

import hashlib
import os
from pathlib import Path

from sketch2photo.output.result import is_ours
from sketch2photo.runtime.files import file_sha256
from sketch2photo.sketch.listing import list_images


def style_images(folder: Path) -> list[Path]:
    """One picture, or a folder's.

    There our own results count only if there is nothing else: they land beside sketches, and would change the next run.
    """
    if os.path.isfile(folder):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        return [folder]
    paths = [folder / name for name in list_images(folder)]
    return [path for path in paths if not is_ours(path)] or paths


def style_sha256(folder: Path) -> str:
    """A hash of the folder's style images that ignores their names and order."""
    return hashlib.sha256("".join(sorted(map(file_sha256, style_images(folder)))).encode()).hexdigest()
