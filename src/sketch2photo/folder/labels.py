"""The class of each sketch in a folder and, from a table, its setting and objects."""

import csv
import io
import os
import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sketch2photo.errors import SketchError, UsageError
from sketch2photo.options import tidy

MAX_BYTES = 512 * 2**20
HEADER_WITHIN = 20  # lines; a title or Excel's "sep=" may stand above the header
# Each column's headers, best first, without case, spaces or underscores.
_COLUMNS = {
    "file": ("file",),
    "class": ("classname", "class"),
    "indices": ("imagenetindices",),
    "setting": ("setting",),
    "objects": ("objects", "object"),
}


class Label(NamedTuple):
    class_name: str | None
    line: int | None = None  # of the table
    imagenet_indices: str | None = None
    setting: str | None = None
    objects: tuple[str, ...] = ()  # unchecked


class _Header(NamedTuple):
    line: int
    delimiter: str
    width: int
    columns: dict[str, int]  # those of `_COLUMNS` that the table has


def assign_classes(
    folder: Path, sketches: Sequence[str], class_name: str | None, labels: Path | None, from_folder: bool
) -> dict[str, Label]:
    if sum(map(bool, (class_name, labels, from_folder))) > 1:
        raise UsageError("give only one of --class, --labels and --class-from-folder")
    if labels:
        return _from_table(folder, sketches, labels)
    if not from_folder:
        return dict.fromkeys(sketches, Label(class_name))
    if loose := next((sketch for sketch in sketches if "/" not in sketch), None):
        raise SketchError(f"--class-from-folder needs every sketch in a subfolder, and {folder / loose} is in none")
    return {sketch: Label(tidy(sketch.split("/")[-2])) for sketch in sketches}


def _from_table(folder: Path, sketches: Sequence[str], path: Path) -> dict[str, Label]:
    """Rows for files that are not in the folder are ignored; a sketch without a row is an error."""
    known = _spellings(folder, sketches, path)
    classes: dict[str, Label] = {}
    for file, label in _rows(path):
        line, class_name = label.line, label.class_name
        spelled = _normal(file)
        matches = known.get(spelled) or known.get(spelled.casefold()) or set()
        if len(matches) > 1:
            raise SketchError(f"{path}, line {line}: {file!r} could be {' or '.join(sorted(matches)[:2])}")
        for sketch in matches:
            first = classes.setdefault(sketch, label)
            if (first.class_name or "").casefold() != (class_name or "").casefold():
                raise SketchError(f"{path}, line {line}: {sketch} is both {first.class_name!r} and {class_name!r}")
            if (first.setting, first.objects) != (label.setting, label.objects):
                raise SketchError(f"{path}, line {line}: {sketch} has another setting or objects on line {first.line}")
    if missing := [sketch for sketch in sketches if sketch not in classes]:
        others = f" and {len(missing) - 1} more" if len(missing) > 1 else ""
        raise SketchError(f"{path} has no row for {missing[0]}{others}; a row with an empty class means no class")
    return classes


def _spellings(folder: Path, sketches: Sequence[str], table: Path) -> dict[str, set[str]]:
    """The sketches that each way of writing a file's name could mean. An exact path outranks the looser ways."""
    roots = [folder.resolve(), Path(folder.resolve().name)]
    with suppress(ValueError):  # on Windows, no relative path leads to another drive
        roots.append(Path(os.path.relpath(folder, table.parent)))
    prefixes = [_normal(str(root)).casefold() + "/" for root in roots]
    exact = {_normal(sketch): {sketch} for sketch in sketches}
    paths: dict[str, set[str]] = defaultdict(set)
    loose: dict[str, set[str]] = defaultdict(set)
    for spelled, sketch in exact.items():
        folded = spelled.casefold()
        name = folded.rpartition("/")[2]
        paths[folded] |= sketch
        for way in (name, name.rpartition(".")[0], folded.rpartition(".")[0], *(p + folded for p in prefixes)):
            loose[way] |= sketch
    return loose | paths | exact


def _normal(file: str) -> str:
    return posixpath.normpath(unicodedata.normalize("NFC", file).strip().replace("\\", "/"))


def _rows(path: Path) -> Iterator[tuple[str, Label]]:
    """Each row that names a file."""
    lines = io.StringIO(_text(path), newline=None).readlines()
    try:
        header = _header(lines, path)
        reader = csv.reader(lines[header.line :], delimiter=header.delimiter, skipinitialspace=True)
        for row in reader:
            cells = {name: row[i].strip() for name, i in header.columns.items() if i < len(row)}
            file, class_name, indices, setting, objects = (cells.get(name, "") for name in _COLUMNS)
            line = header.line + reader.line_num
            if "\n" in file or "\n" in class_name:
                raise SketchError(f"{path}: a cell that ends on line {line} spans several lines; is a quote unclosed?")
            if file and "".join(row[header.width :]).strip():
                raise SketchError(f"{path}, line {line}: more cells than the header has; put quotes around long cells")
            if file:
                named = tuple(filter(None, map(tidy, re.split(r"[;|\n]", objects))))
                yield file, Label(_cell(class_name), line, _cell(indices), tidy(setting), named)
    except csv.Error as error:
        raise SketchError(f"{path} is not a CSV file: {error}") from error


def _cell(text: str) -> str | None:
    return tidy(re.sub(r"^(\d+)[.,]0+$", r"\1", text))  # an index, saved as 340.0


def _header(lines: list[str], path: Path) -> _Header:
    for number, line in enumerate(lines[:HEADER_WITHIN], 1):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            names = [re.sub(r"[\W_]", "", cell).casefold() for cell in cells]
            found = {key: name for key, headers in _COLUMNS.items() for name in reversed(headers) if name in names}
            if "file" in found and found.keys() & {"class", "setting", "objects"}:
                if any(names.count(name) > 1 for name in found.values()):
                    raise SketchError(f"{path}, line {number}: two columns have the same name; rename one")
                return _Header(number, delimiter, len(names), {key: names.index(name) for key, name in found.items()})
    raise SketchError(
        f"{path} needs a header with the columns `file` and `class` (or `class_name`); save it as CSV UTF-8"
    )


def _text(path: Path) -> str:
    from ftfy import guess_bytes

    try:
        if path.stat().st_size > MAX_BYTES:
            raise SketchError(f"{path} is over {MAX_BYTES >> 20} MB, too large for a table of labels")
        return guess_bytes(path.read_bytes())[0].removeprefix("\ufeff")
    except OSError as error:
        raise SketchError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeError as error:
        raise SketchError(f"{path} is not text that we can read; save it as CSV UTF-8") from error
