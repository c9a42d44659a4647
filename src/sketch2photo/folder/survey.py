"""What a folder holds, and which of its results are already made. No model is needed."""

import hashlib
import os
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from sketch2photo.errors import OutputError, SketchError, UsageError
from sketch2photo.folder.labels import assign_classes
from sketch2photo.output.naming import result_stems, sheet_path, variant_paths
from sketch2photo.output.result import is_ours, is_result_of, read_record
from sketch2photo.sketch.listing import list_images

if TYPE_CHECKING:
    from sketch2photo.methods.request import Request

_PNG_END = b"IEND\xaeB`\x82"


@dataclass(frozen=True, slots=True)
class Entry:
    name: str  # the sketch's path inside the folder, with forward slashes
    result: str  # likewise, of its first result inside the output folder
    class_name: str | None

    def seed(self, base: int) -> int:
        """From `--seed` and the path alone, in 48 bits, which every JSON reader keeps exact."""
        text = f"{base}:{unicodedata.normalize('NFC', self.name)}"
        return int.from_bytes(hashlib.sha256(text.encode(errors="surrogateescape")).digest()[:6])


def survey(
    folder: Path,
    out: Path,
    class_name: str | None = None,
    labels: Path | None = None,
    class_from_folder: bool = False,
    on_note: Callable[[str], None] = lambda note: None,
) -> list[Entry]:
    """Every sketch under `folder`, in order, with its class and the name of its result."""
    names = [name for name in list_images(folder, skip=out, on_note=on_note) if not is_ours(folder / name)]
    if not names:
        raise SketchError(f"{folder} holds only earlier results")
    classes, stems = assign_classes(folder, names, class_name, labels, class_from_folder), result_stems(names)
    return [Entry(name, f"{stems[name]}.png", classes[name]) for name in names]


def check_apart(folder: Path, out: Path) -> None:
    if folder.resolve().is_relative_to(out.resolve()):
        raise UsageError(f"results in {out} could land on the sketches in {folder}; choose another output folder")


def missing_results(
    entry: Entry, sha256: str, out: Path, request: "Request", variants: int, overwrite: bool
) -> tuple[list[Path], str | None]:
    """The files still to write, and the class chosen earlier. Raises `OutputError` if other work is in the way."""
    seed = entry.seed(request.options.seed)
    wanted = {
        path: request.settings(sha256, entry.class_name, seed + offset)
        for offset, path in enumerate(variant_paths(out / entry.result, variants))
    }
    sheet = sheet_path(out / entry.result)
    if variants > 1:
        wanted[sheet] = {"sheet_of": wanted[out / entry.result]}
    missing: list[Path] = []
    records = {path: read_record(path) for path in wanted}
    for path, settings in wanted.items():
        same = is_result_of(records[path], settings)
        if not same and not overwrite and os.path.lexists(path):
            raise OutputError(f"{path} was made from another sketch or with other settings; --overwrite replaces it")
        if not (same and _whole(path)) or (path == sheet and missing):
            missing.append(path)
    return missing, (records[out / entry.result] or {}).get("chosen_class")


def _whole(png: Path) -> bool:
    """Whether the file has its end. We write atomically, but a copy from another machine may be truncated."""
    with png.open("rb") as file:
        file.seek(-len(_PNG_END), os.SEEK_END)
        return file.read() == _PNG_END
