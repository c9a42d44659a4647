"""Which of a sketch's results are already made, and which files may be replaced."""

import os
from collections.abc import Sequence
from pathlib import Path

from PIL import Image

from sketch2photo.errors import ConflictError
from sketch2photo.output.naming import sheet_path, variant_paths
from sketch2photo.output.result import Record, Result, is_result_of, read_record, save_image, settings_of
from sketch2photo.output.sheets import contact_sheet
from sketch2photo.output.variants import stale_variants, variant_records
from sketch2photo.runtime.files import remove_files

_PNG_END = b"IEND\xaeB`\x82"


def missing_results(
    first: Path, settings: Record, variants: int, *, overwrite: bool
) -> tuple[dict[Path, bool], str | None]:
    """The files still to write, each with whether it replaces one; and the class chosen earlier.

    Raises `ConflictError` if other work is in the way. Even `overwrite` replaces only our own results, as any other
    file may be a drawing.
    """
    wanted = variant_records(first, settings, variants)
    records = {path: read_record(path) for path in wanted if os.path.lexists(path)}
    missing = {path: False for path in wanted if path not in records}
    for path, record in records.items():
        if record is None:
            raise ConflictError(f"{path} is not one of our results, so it is never replaced; move it away")
        same = is_result_of(record, wanted[path])
        if not (same or overwrite):
            raise ConflictError(f"{path} was made from another sketch or with other settings; --overwrite replaces it")
        if not (same and _whole(path)) or (missing and path == sheet_path(first)):
            missing[path] = True
    return missing, (records.get(first) or {}).get("chosen_class")


def save_missing(first: Path, results: Sequence[Result], *, overwrite: bool) -> None:
    """Save a sketch's variants and their sheet. It looks again at what is there, as hours may have passed."""
    settings, paths, sheet = results[0].settings, variant_paths(first, len(results)), sheet_path(first)
    missing, _ = missing_results(first, settings, len(results), overwrite=overwrite)
    stale = stale_variants(first, settings, keep=missing) if overwrite else []
    for path, result in zip(paths, results, strict=True):
        if path in missing:
            result.save(path, overwrite=missing[path])
    if sheet in missing:
        image = contact_sheet([results[0].sketch, *map(Image.open, paths)])
        save_image(image, sheet, {"sheet_of": settings_of(settings)}, overwrite=missing[sheet])
    remove_files(stale)


def _whole(png: Path) -> bool:
    """Whether the file has its end. We write atomically, but a copy from another machine may be truncated."""
    with png.open("rb") as file:
        file.seek(-len(_PNG_END), os.SEEK_END)
        return file.read() == _PNG_END
