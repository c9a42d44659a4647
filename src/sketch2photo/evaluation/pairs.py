"""Matching sketches with the photos that were made from them, by us or by anything else. No model is needed."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path

from sketch2photo import imagenet
from sketch2photo.errors import SketchError, UsageError
from sketch2photo.folder.survey import Entry, survey
from sketch2photo.options import tidy
from sketch2photo.output.result import Record, is_ours, read_record
from sketch2photo.sketch.listing import list_images


@dataclass(frozen=True, slots=True)
class Subject:
    """A sketch, and what a picture of it should show."""

    name: str  # its path inside the folder
    path: Path
    class_name: str | None
    accepted: tuple[int, ...]  # the ImageNet classes that count as right
    truth: Path | None  # the photo that it was drawn from


@dataclass(frozen=True, slots=True)
class Pair:
    subject: Subject
    photos: tuple[Path, ...]  # its variants
    raw: bool = False
    crop: bool = False


@dataclass(frozen=True)
class PairedFolder:
    name: str
    folder: Path
    pairs: list[Pair]


@dataclass(frozen=True)
class Comparison:
    """Each folder has a pair for each of the same sketches, in the same order."""

    runs: list[PairedFolder]
    baseline: PairedFolder  # each sketch as its own photo
    without_photo: int  # the sketches that are left out, as some run lacks them

    @property
    def subjects(self) -> list[Subject]:
        return [pair.subject for pair in self.baseline.pairs]


def compare(
    sketches: Path,
    folders: Sequence[Path],
    labels: Path | None = None,
    class_from_folder: bool = False,
    truth: Path | None = None,
) -> Comparison:
    """Without labels, a sketch's class is the one stored in its first result that has any."""
    if not folders:
        raise UsageError("name at least one folder of photos")
    entries = survey(sketches, [*folders, *filter(None, [truth])], None, labels, class_from_folder).entries
    found = [_photos(sketches, entries, folder) for folder in folders]
    truths = _photos(sketches, entries, truth) if truth else {}
    shared = [entry for entry in entries if all(entry.name in photos for photos in found)]
    if not shared:
        raise SketchError(f"no sketch in {sketches} has a photo in every one of the folders")

    runs = [PairedFolder(name, folder, []) for name, folder in zip(_names(folders), folders, strict=True)]
    baseline = PairedFolder("sketches", sketches, [])
    for entry in shared:
        results = [_variants(photos[entry.name]) for photos in found]
        stored = (tidy(record["class_name"]) for _, record in results if record.get("class_name"))
        class_name = entry.class_name or next(stored, None)
        true_photo = truths[entry.name][0] if entry.name in truths else None
        subject = Subject(entry.name, sketches / entry.name, class_name, _accepted(entry, class_name), true_photo)
        for run, (variants, record) in zip(runs, results, strict=True):
            run.pairs.append(Pair(subject, variants, bool(record.get("raw")), bool(record.get("crop"))))
        baseline.pairs.append(replace(runs[0].pairs[-1], photos=(subject.path,), crop=False))
    return Comparison(runs, baseline, len(entries) - len(shared))


def _photos(sketches: Path, entries: Sequence[Entry], folder: Path) -> dict[str, list[Path]]:
    """By the name of their sketch."""
    owners = {entry.result.removesuffix(".png"): entry.name for entry in entries}
    found: dict[str, list[Path]] = defaultdict(list)
    beside = os.path.realpath(sketches) == os.path.realpath(folder)
    for name in list_images(folder, skip=[sketches], on_unreadable=lambda name, cause: None):
        stem = name.rpartition(".")[0]
        owner = owners.get(stem) or owners.get(re.sub(r"(\.photo(-\d+)?)?(\.v\d+)?$", "", stem))
        if owner and (not beside or is_ours(folder / name)):
            found[owner].append(folder / name)
    if not found:
        raise SketchError(f"no image in {folder} is named after a sketch in {sketches}")
    return found


def _variants(paths: Sequence[Path]) -> tuple[tuple[Path, ...], Record]:
    """With the first one's record. A variant that outlived its result shows another class, or another drawing."""
    records = [read_record(path) or {} for path in paths]
    shown = [(record.get("class_name"), record.get("sketch_sha256")) for record in records]
    return tuple(compress(paths, (each == shown[0] for each in shown))), records[0]


def _accepted(entry: Entry, class_name: str | None) -> tuple[int, ...]:
    if not (words := (entry.imagenet_indices or "").split()):
        return tuple(c.index for c in imagenet.usual_meaning(class_name)) if class_name else ()
    if not all(re.fullmatch("[0-9]{1,3}", word) for word in words):
        cause = f"imagenet_indices takes numbers from 0 to 999 with spaces between, not {entry.imagenet_indices!r}"
        raise SketchError(entry.fault(cause))
    return tuple(sorted(set(map(int, words))))


def _names(folders: Sequence[Path]) -> list[str]:
    """The folders' own names, unless those do not tell them apart."""
    names = [Path(os.path.abspath(folder)).name for folder in folders]  # noqa: PTH100 (`resolve` would follow a link)
    return names if len(set(names)) == len(names) else list(map(str, folders))
