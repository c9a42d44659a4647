"""The options that a caller's keywords ask for: alone or on top of an earlier result's, with `--like` or `--from`."""

import io
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from PIL import Image

from sketch2photo.errors import SketchError, UsageError
from sketch2photo.job import Attachment
from sketch2photo.method_specs import (
    FOLDER_OPTIONS,
    MASKSKETCH_OPTIONS,
    MAX_SIZE,
    METHOD_OPTIONS,
    METHODS,
    MIN_SIZE,
    SCENE_OPTIONS,
)
from sketch2photo.options import PLAIN_BACKGROUND, TRANSPARENT, Options, given_options
from sketch2photo.output.result import FILE_HASHES, FORMAT, Record, Result, describe, read_record, upgraded
from sketch2photo.sketch.attachments import attach, with_attachments
from sketch2photo.sketch.sources import Contents, plain

Like = str | os.PathLike[str] | Result

_LOOKS = ("style", "setting", "background", "reference_sha256", "background_sha256")


@dataclass(frozen=True)
class EarlierRun:
    """A folder's `start_from`: each sketch goes on from its own result in `folder`, with `changes`."""

    folder: Path
    changes: dict[str, Any]


def options_like(like: Like | None, /, **changes: Any) -> Options:
    """The options that made the result `like` or `start_from`, if there is one, with `changes`, their pictures read."""
    return _options(like, given_options(changes))


def folder_options_like(like: Like | None, /, *, own_classes: bool, **changes: Any) -> Options:
    """The same for a whole folder: a folder's result stands for its run, not for its own seed and class.

    With `own_classes`, the sketches get their classes from a table or from their subfolders.
    """
    changes = given_options(changes)
    if "start_from" in changes:
        return _earlier_run(like, changes)
    run = None if like is None else _record(like).get("folder_run")
    run = run if isinstance(run, dict) else {}
    if own_classes:
        changes.setdefault("class_name", None)
    elif run.get("classes_from") and "class_name" not in changes:
        raise UsageError(f"{_name(like)} was made with {run['classes_from']}; give that again, or a --class")
    return _options(like, {name: run[name] for name in ("seed", "setting", "objects") if name in run} | changes)


def has_earlier_recipe(like: Like) -> bool:
    """Whether the result's method has changed since, so that its settings now give another picture."""
    record = _record(like)
    return upgraded(record) != record


def _earlier_run(like: Like | None, changes: dict[str, Any]) -> Options:
    folder = changes["start_from"]
    if like is not None or not (isinstance(folder, str | os.PathLike) and os.path.isdir(folder)):  # noqa: PTH112
        raise UsageError("for a folder, --from names the folder of its earlier results, and takes no --like")
    options = Options(**changes)
    read = with_attachments(replace(options, start_from=None, redo=None))
    photos = {name: photo for name in ("background", "reference") if (photo := getattr(read, name))}
    return replace(options, **photos, start_from=EarlierRun(Path(folder), changes | photos))


def _options(like: Like | None, changes: dict[str, Any]) -> Options:
    record, name = ({}, "") if like is None else (_record(like), _name(like))
    if "start_from" in changes:
        start = _start(changes["start_from"], record)
        record, name = start.record, name or start.name
        changes = {"size": max(MIN_SIZE, *start.image.size)} | changes | {"start_from": start}
    repaints = "start_from" not in changes or "redo" in changes
    options = with_attachments(Options(**_stored(upgraded(record), changes, name, repaints) | changes))
    if options.start_from and options.background and (options.background == TRANSPARENT) != options.transparent:
        raise UsageError("--from keeps a picture transparent or opaque; for this --background, use --like")
    if record and not repaints:
        _check_same_look(options, record)
    return options


def _stored(record: Record, changes: dict[str, Any], name: str, repaints: bool) -> dict[str, Any]:
    """The record's options that still hold after `changes`."""
    if not record:
        return {}
    # A change also drops what was only there because of the old value.
    outdated = {"preset": ["steps"], "style": ["style_from"], "style_from": ["style"]}
    dropped = {"redo", *(option for change in changes for option in outdated.get(change, ()))}
    spec = METHODS.get(str(record["method"]))
    if spec and "method" not in changes and (changes.keys() & SCENE_OPTIONS.keys()) - spec.options.keys():
        dropped |= {"method", "preset"} if record.get("preset") == "paper" else {"method"}
    if "method" in dropped or changes.get("method", record["method"]) != record["method"]:
        dropped |= {"steps", "size", *MASKSKETCH_OPTIONS}
    for key, option in FILE_HASHES.items():
        if repaints and key in record and option not in (*changes, *dropped):
            what = "folder" if option in FOLDER_OPTIONS else "photo"
            flag = METHOD_OPTIONS[option]
            raise UsageError(f"{name} was made with {flag}, and results store no paths; give the {what} again")
    if not re.fullmatch(PLAIN_BACKGROUND, str(record.get("background"))):
        dropped.add("background")
    kept = record.keys() & Options.__dataclass_fields__.keys() - dropped - {"reference", "start_from", *FOLDER_OPTIONS}
    return {option: record[option] for option in kept}


def _check_same_look(options: Options, record: Record) -> None:
    """Enlarging keeps the picture, so a new look would be stored and never seen."""
    asked = describe(options)
    if changed := next((key for key in _LOOKS if key in asked and asked[key] != record.get(key)), None):
        flag = METHOD_OPTIONS[FILE_HASHES.get(changed, changed)]
        raise UsageError(f"--from keeps the picture, so a new {flag} needs --redo; or paint afresh with --like")


def _start(source: Any, record: Record) -> Attachment:
    """The picture of `--from`, with the settings of `--like` if there are any, and else its own."""
    if isinstance(source, Result):
        return replace(attach(source, "start_from", MAX_SIZE), name="that result", record=record or source.settings)
    if isinstance(source, Attachment):
        return replace(source, record=record or source.record)
    start = attach(source := plain(source), "start_from", MAX_SIZE)
    if not (record or isinstance(source, Image.Image)):  # an image in memory has no settings to lose
        record = _checked(read_record(io.BytesIO(source.data) if isinstance(source, Contents) else source), start.name)
    return replace(start, record=record)


def _record(like: Like) -> Record:
    if isinstance(like, Result):
        return like.settings
    if not isinstance(like, str | os.PathLike):
        raise UsageError(f"--like takes a Result or the path of one, not {type(like).__name__}")
    return _checked(read_record(Path(like)), _name(like))


def _checked(stored: Record | None, name: str) -> Record:
    record = {key: value for key, value in (stored or {}).items() if value is not None}
    if "method" not in record:
        raise SketchError(f"cannot read settings from {name}: it is missing, not our result, or was saved again")
    if record["format"] > FORMAT:
        raise SketchError(f"{name} was made by a newer sketch2photo; upgrade to read its settings")
    return record


def _name(like: Like | None) -> str:
    return "that result" if isinstance(like, Result) else str(like)
