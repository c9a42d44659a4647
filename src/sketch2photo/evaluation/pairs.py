"""Matching sketches with the photos that were made from them, by us or by anything else."""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

from sketch2photo.errors import SketchError
from sketch2photo.folder.survey import survey
from sketch2photo.output.result import Record, is_ours, read_record
from sketch2photo.sketch.listing import list_images


@dataclass(frozen=True, slots=True)
class Pair:
    sketch: Path
    photos: tuple[Path, ...]  # its variants
    class_name: str | None
    raw: bool
    crop: bool


def find_pairs(
    sketches: Path, photos: Path, labels: Path | None = None, class_from_folder: bool = False
) -> tuple[list[Pair], int]:
    """The sketches that have a photo, and how many have none. Without labels, a result's own record gives its class."""
    entries = survey(sketches, photos, None, labels, class_from_folder).entries
    stems = {entry.result.removesuffix(".png") for entry in entries}
    found: dict[str, list[Path]] = defaultdict(list)
    beside = sketches.resolve() == photos.resolve()
    for name in list_images(photos, skip=sketches, on_unreadable=lambda name, cause: None):
        stem = name.rpartition(".")[0]
        if not beside or is_ours(photos / name):
            found[stem if stem in stems else re.sub(r"(\.photo(-\d+)?)?(\.v\d+)?$", "", stem)].append(photos / name)
    pairs = []
    for entry in entries:
        if variants := found.get(entry.result.removesuffix(".png")):
            record, *others = (read_record(path) or {} for path in variants)
            # A variant that outlived its result shows another class, or another drawing.
            variants[1:] = compress(variants[1:], (_subject(other) == _subject(record) for other in others))
            class_name = entry.class_name or record.get("class_name")
            raw, crop = bool(record.get("raw")), bool(record.get("crop"))
            pairs.append(Pair(sketches / entry.name, tuple(variants), class_name, raw, crop))
    if not pairs:
        raise SketchError(f"no image in {photos} is named after a sketch in {sketches}")
    return pairs, len(entries) - len(pairs)


def _subject(record: Record) -> tuple[str | None, str | None]:
    return record.get("class_name"), record.get("sketch_sha256")
