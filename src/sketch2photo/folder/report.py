"""The account of an output folder: a JSON Lines report and a gallery, merged from every rank's lines."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote

from PIL import Image

from sketch2photo.errors import OutputError
from sketch2photo.folder.ranks import Rank
from sketch2photo.output.result import encoded, read_record
from sketch2photo.runtime.files import atomic_write, check_writable, open_regular, write_file

REPORT, GALLERY, WORKING = "report.jsonl", "index.html", ".sketch2photo"
THUMBNAIL = 256
_OPENINGS = {REPORT: b'{"sketch": ', GALLERY: b'<!doctype html>\n<meta name="generator" content="sketch2photo">'}

Row = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Outcome:
    """One line of the report."""

    sketch: str
    status: Literal["made", "skipped", "failed"]
    class_name: str | None = None
    seed: int | None = None
    results: tuple[str, ...] = ()
    sketch_sha256: str | None = None
    chosen_class: str | None = None
    error: str | None = None


@dataclass(frozen=True)
class Summary:
    made: int
    skipped: int
    failed: int
    report: Path
    gallery: Path


class Report:
    def __init__(self, folder: Path, out: Path, rank: Rank, *, overwrite: bool) -> None:
        self._out, self._rank, self._overwrite = out, rank, overwrite
        # People pass the gallery on, so messages lose the places of the two folders.
        places = sorted((f"{place}{os.sep}" for place in (folder, out)), key=len, reverse=True)
        self._places = re.compile(rf"(?<![^\s'\"])({'|'.join(map(re.escape, places))})")
        for name in _OPENINGS:
            check_writable(out / name, overwrite=self._may_replace(name))

    def add_thumbnail(self, sketch: Image.Image, sha256: str) -> None:
        """The gallery shows these, as browsers cannot show every sketch's own file."""
        small = sketch.copy()
        small.thumbnail((THUMBNAIL, THUMBNAIL))
        path = self._out / WORKING / sha256[:2] / f"{sha256[:16]}.webp"
        write_file(path, encoded(small, "WEBP", method=0), overwrite=True)

    def write_part(self, outcomes: Iterable[Outcome]) -> None:
        """This rank's lines."""
        _write(self._part(self._rank.number), (json.dumps(self._row(outcome)) for outcome in outcomes), overwrite=True)

    def merge(self, outcomes: Iterable[Outcome]) -> Summary:
        """For rank 0: write the report and the gallery, from its own outcomes and the parts of the others."""
        new = [*map(self._row, outcomes), *(row for n in range(1, self._rank.total) for row in _read(self._part(n)))]
        counts = Counter(row["status"] for row in new)
        by_sketch = {row["sketch"]: row for row in new}
        by_sketch |= {row["sketch"]: row for row in self._kept(by_sketch)}
        rows = [by_sketch[sketch] for sketch in sorted(by_sketch)]
        _write(self._out / REPORT, map(json.dumps, rows), overwrite=self._may_replace(REPORT))
        _write(self._out / GALLERY, [_gallery(rows)], overwrite=self._may_replace(GALLERY))
        return Summary(counts["made"], counts["skipped"], counts["failed"], self._out / REPORT, self._out / GALLERY)

    def _kept(self, new: dict[str, Row]) -> Iterator[Row]:
        """The last report's lines for results that are still there, and that this run does not account for."""
        with suppress(OutputError, KeyError, TypeError):  # there is none, or it was edited
            for row in _read(self._out / REPORT):
                now = new.get(row["sketch"], {})
                if row["results"] and not now.get("results"):
                    record = read_record(self._out / row["results"][0]) or {}
                    if all(record.get(name) == row[name] for name in ("seed", "class_name", "sketch_sha256")):
                        yield {name: row[name] for name in Outcome.__slots__} | {
                            "status": "kept",
                            "error": now.get("error"),
                        }

    def _row(self, outcome: Outcome) -> Row:
        row = {name: getattr(outcome, name) for name in Outcome.__slots__}
        return row | {"error": outcome.error and self._places.sub("", outcome.error)}

    def _part(self, number: int) -> Path:
        return self._out / WORKING / f"rank-{number}-of-{self._rank.total}.jsonl"

    def _may_replace(self, name: str) -> bool:
        with suppress(OSError), open_regular(self._out / name) as file:
            return self._overwrite or file.read(len(_OPENINGS[name])) == _OPENINGS[name]
        return self._overwrite


def _gallery(rows: list[Row]) -> str:
    cards = [
        [
            row["sketch"],
            row["chosen_class"] or row["class_name"] or "",
            (row["sketch_sha256"] or "")[:16],
            [quote(os.fsencode(result)) for result in row["results"]],
            row["error"] or "",
        ]
        for row in rows
    ]
    # With no "<" in the data, no name can close the script element that holds it.
    data = json.dumps(cards, separators=(",", ":")).replace("<", "\\u003c")
    return files(__package__).joinpath("gallery.html").read_text(encoding="utf-8").replace("/*CARDS*/", data)


def _read(path: Path) -> Iterator[Row]:
    try:
        with open_regular(path) as file:
            yield from map(json.loads, file)
    except (OSError, ValueError) as error:
        raise OutputError(f"cannot read {path}; do all machines share the output folder?") from error


def _write(path: Path, lines: Iterable[str], *, overwrite: bool) -> None:
    with atomic_write(path, overwrite=overwrite) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{line}\n" for line in lines)
