"""What the page asks for, checked and read. Nothing in it can name a file of this machine."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import Any

from starlette.datastructures import UploadFile

from sketch2photo.errors import UsageError
from sketch2photo.job import Job
from sketch2photo.options import PLAIN_BACKGROUND, TRANSPARENT, Options, check_variants, tidy
from sketch2photo.output.like import options_like
from sketch2photo.sketch.jobs import read_job
from sketch2photo.sketch.sources import Contents

# All that the page may set, each with its flag.
SETTINGS = {
    "class_name": "--class",
    "objects": "--object",
    "setting": "--setting",
    "style": "--style",
    "background": "--background",
    "redo": "--redo",
    "method": "--method",
    "preset": "--preset",
    "fidelity": "--fidelity",
    "size": "--size",
    "steps": "--steps",
    "seed": "--seed",
    "raw": "--raw",
    "crop": "--crop",
}
FILES = ("sketch", "reference", "background", "start_from")


@dataclass(frozen=True)
class Order:
    name: str  # of the sketch's file, as the user knows it
    options: Options
    jobs: list[Job]


def read_order(form: Mapping[str, UploadFile | str]) -> Order:
    files = {role: _contents(file) for role in FILES if isinstance(file := form.get(role), UploadFile)}
    if not (sketch := files.pop("sketch", None)):
        raise UsageError("the request has no sketch")
    settings = _settings(form.get("settings", "{}"))
    variants = settings.pop("variants", 1)
    check_variants(variants)
    options = options_like(None, **settings | files)
    return Order(sketch.name, options, read_job(sketch, options).variants(variants))


def _settings(text: Any) -> dict[str, Any]:
    try:
        given = {name: value for name, value in dict(json.loads(text)).items() if value is not None}
    except (TypeError, ValueError):
        raise UsageError("the settings are not a JSON object") from None
    if unknown := given.keys() - {*SETTINGS, "variants"}:
        raise UsageError(f"the page has no setting {min(unknown)!r}")
    # The library would take any other text in these two for a path.
    if not re.fullmatch(f"|{PLAIN_BACKGROUND}", str(given.get("background", ""))):
        raise UsageError(f"--background must be {TRANSPARENT}, a colour as #rrggbb, or an upload")
    if not isinstance(given.get("redo", []), list):
        raise UsageError("--redo must be a box")
    return given


def _contents(upload: UploadFile) -> Contents:
    return Contents(PureWindowsPath(tidy(upload.filename) or "").name or "sketch.png", upload.file.read())
