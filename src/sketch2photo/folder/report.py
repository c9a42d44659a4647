"""The account of a folder run: each rank's own lines, merged into a JSON Lines report and a gallery."""

import json
import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote

from PIL import Image

from sketch2photo.folder.ranks import Rank
from sketch2photo.runtime.files import atomic_write, check_writable

REPORT, GALLERY, WORKING = "report.jsonl", "index.html", ".sketch2photo"
THUMBNAIL = 256
_OPENINGS = {REPORT: b'{"sketch": ', GALLERY: b'<!doctype html>\n<meta name="generator" content="sketch2photo">'}


@dataclass(frozen=True, slots=True)
class Outcome:
    """One line of the report."""

    sketch: str
    status: Literal["made", "skipped", "failed"]
    class_name: str | None
    seed: int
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
    def __init__(self, out: Path, rank: Rank, *, overwrite: bool) -> None:
        self._out = out
        self._parts = [out / WORKING / f"rank-{number}-of-{rank.total}.jsonl" for number in range(rank.total)]
        self._own = self._parts[rank.number]
        for name, opening in _OPENINGS.items():
            check_writable(out / name, overwrite=overwrite or _starts_with(out / name, opening))
        self._own.unlink(missing_ok=True)

    def add_thumbnail(self, sketch: Image.Image, sha256: str) -> None:
        """The gallery shows these, as browsers cannot show every sketch's own file."""
        small = sketch.copy()
        small.thumbnail((THUMBNAIL, THUMBNAIL))
        with atomic_write(self._out / WORKING / sha256[:2] / f"{sha256[:16]}.webp", overwrite=True) as scratch:
            small.save(scratch, "WEBP", method=0)

    def finish(self, outcomes: Iterable[Outcome]) -> Summary | None:
        """Write this rank's lines. The last rank to do so merges them all, and alone gets the summary."""
        _write(self._own, (json.dumps({name: getattr(o, name) for name in Outcome.__slots__}) for o in outcomes))
        try:
            lines = [line for part in self._parts for line in part.read_text().splitlines()]
        except FileNotFoundError:
            return None
        rows = sorted(map(json.loads, lines), key=lambda row: row["sketch"])
        _write(self._out / REPORT, map(json.dumps, rows))
        _write(self._out / GALLERY, [_gallery(rows)])
        counts = Counter(row["status"] for row in rows)
        return Summary(counts["made"], counts["skipped"], counts["failed"], self._out / REPORT, self._out / GALLERY)


def _gallery(rows: list[dict[str, Any]]) -> str:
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


def _write(path: Path, lines: Iterable[str]) -> None:
    with atomic_write(path, overwrite=True) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{line}\n" for line in lines)


def _starts_with(path: Path, opening: bytes) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(opening)) == opening
    except OSError:
        return False
