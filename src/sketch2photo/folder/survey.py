"""What a folder holds: each sketch with its class, its seed and the name of its result. No model is needed."""

import hashlib
import os
import unicodedata
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sketch2photo.errors import SketchError, UsageError
from sketch2photo.folder.labels import assign_classes
from sketch2photo.methods.request import check_classes
from sketch2photo.options import MAX_TEXT, Options
from sketch2photo.output.naming import result_stems
from sketch2photo.output.result import is_ours
from sketch2photo.sketch.listing import list_images


@dataclass(frozen=True, slots=True)
class Entry:
    name: str  # the sketch's path inside the folder, with forward slashes
    result: str  # likewise, of its first result inside the output folder
    class_name: str | None
    line: int | None  # of the table that gave the class
    imagenet_indices: str | None = None  # likewise from the table, unchecked; only `evaluate` reads them
    setting: str | None = None
    objects: tuple[str, ...] = ()  # unchecked
    own_seed: int | None = None  # of the result that it goes on from

    @property
    def own_options(self) -> dict[str, Any]:
        """What its row of the table sets, beyond the class."""
        return {name: value for name, value in (("setting", self.setting), ("objects", self.objects)) if value}

    def seed(self, base: int) -> int:
        """From `--seed` and the path alone, in 48 bits, which every JSON reader keeps exact."""
        if self.own_seed is not None:
            return self.own_seed
        text = f"{base}:{unicodedata.normalize('NFC', self.name)}"
        return int.from_bytes(hashlib.sha256(text.encode(errors="surrogateescape")).digest()[:6])

    def fault(self, cause: object) -> str:
        """A message about this sketch's labels, which says where to mend them."""
        return f"{self.name}{f' (line {self.line} of the labels)' if self.line else ''}: {cause}"


@dataclass(frozen=True)
class Survey:
    folder: Path
    entries: list[Entry]  # in order
    faults: dict[str, str]  # by relative path, the sketches and subfolders that cannot be used, and why
    classes_from: str | None  # the flag that gave each sketch its own class

    @property
    def class_names(self) -> set[str | None]:
        return {entry.class_name for entry in self.entries}

    def check_classes(self, options: Options) -> None:
        for name in dict.fromkeys(entry.class_name for entry in self.entries):
            try:
                check_classes(options, [name])
            except UsageError as error:
                raise self.located(name, error) from None

    def located(self, class_name: str | None, error: UsageError) -> UsageError:
        """An error about a class, with the first place that gave that class."""
        entry = next(entry for entry in self.entries if entry.class_name == class_name)
        return UsageError(entry.fault(error)) if self.classes_from else error


def survey(
    folder: Path,
    skip: Collection[Path],
    class_name: str | None = None,
    labels: Path | None = None,
    class_from_folder: bool = False,
    on_note: Callable[[str], None] = lambda note: None,
) -> Survey:
    """`skip` names the folders of results, which may lie inside `folder`."""
    faults: dict[str, str] = {}
    found = list_images(folder, skip=skip, on_note=on_note, on_unreadable=faults.__setitem__)
    names = [name for name in found if not is_ours(folder / name)]
    if not names:
        raise SketchError(f"{folder} holds only earlier results")
    odd = (name for name in names if not os.path.isfile(folder / name))  # noqa: PTH113 (Path.is_file may raise)
    faults |= {name: f"{folder / name} is a pipe, a device or a broken link" for name in odd}
    files = [name for name in names if name not in faults]
    classes, stems = assign_classes(folder, files, class_name, labels, class_from_folder), result_stems(names)
    entries = []
    for name in files:
        entry = Entry(name, f"{stems[name]}.png", *classes[name])
        if len(entry.class_name or "") > MAX_TEXT:
            faults[name] = entry.fault(f"the class is over {MAX_TEXT} characters long")
        else:
            entries.append(entry)
    classes_from = "--labels" if labels else "--class-from-folder" if class_from_folder else None
    return Survey(folder, entries, faults, classes_from)


def check_apart(folder: Path, out: Path) -> None:
    if Path(os.path.realpath(folder)).is_relative_to(os.path.realpath(out)):  # `resolve` raises on a looping link
        raise UsageError(f"results in {out} could land on the sketches in {folder}; choose another output folder")
