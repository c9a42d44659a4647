"""The options that a caller's keywords ask for: alone or, with `--like`, on top of those of an earlier result."""

import os
from pathlib import Path
from typing import Any

from sketch2photo.errors import SketchError, UsageError
from sketch2photo.method_specs import FOLDER_OPTIONS, MASKSKETCH_OPTIONS
from sketch2photo.options import Options, given_options
from sketch2photo.output.result import FORMAT, Record, Result, read_record, upgraded

Like = str | os.PathLike[str] | Result


def options_like(like: Like | None, /, **changes: Any) -> Options:
    """The options that made the result `like`, if there is one, with `changes`."""
    return _options(like, given_options(changes))


def folder_options_like(like: Like | None, /, *, own_classes: bool, **changes: Any) -> Options:
    """The same for a whole folder: a folder's result stands for its run, not for its own seed and class.

    With `own_classes`, the sketches get their classes from a table or from their subfolders.
    """
    changes = given_options(changes)
    run = None if like is None else _record(like).get("folder_run")
    run = run if isinstance(run, dict) else {}
    if own_classes:
        changes.setdefault("class_name", None)
    elif run.get("classes_from") and "class_name" not in changes:
        raise UsageError(f"{_name(like)} was made with {run['classes_from']}; give that again, or a --class")
    return _options(like, ({"seed": run["seed"]} if "seed" in run else {}) | changes)


def has_earlier_recipe(like: Like) -> bool:
    """Whether the result's method has changed since, so that its settings now give another picture."""
    record = _record(like)
    return upgraded(record) != record


def _options(like: Like | None, changes: dict[str, Any]) -> Options:
    if like is None:
        return Options(**changes)
    record = upgraded(_record(like))
    # A change also drops what was only there because of the old value.
    outdated = {"preset": ["steps"], "style": ["style_from"], "style_from": ["style"]}
    if changes.get("method", record["method"]) != record["method"]:
        outdated["method"] = ["steps", "size", *MASKSKETCH_OPTIONS]
    dropped = {name for change in changes for name in outdated.get(change, ())}
    stored = {name: record[name] for name in record.keys() & Options.__dataclass_fields__.keys() - dropped}
    for name, flag in FOLDER_OPTIONS.items():
        if name in stored and name not in changes:
            raise UsageError(f"{_name(like)} was made with {flag}, and results store no paths; give the folder again")
    return Options(**stored | changes)


def _record(like: Like) -> Record:
    if isinstance(like, Result):
        return like.settings
    if not isinstance(like, str | os.PathLike):
        raise UsageError(f"--like takes a Result or the path of one, not {type(like).__name__}")
    record = {name: value for name, value in (read_record(Path(like)) or {}).items() if value is not None}
    if "method" not in record:
        raise SketchError(f"cannot read settings from {like}: it is missing, not our result, or was saved again")
    if record["format"] > FORMAT:
        raise SketchError(f"{like} was made by a newer sketch2photo; upgrade to read its settings")
    return record


def _name(like: Like | None) -> str:
    return "that result" if isinstance(like, Result) else str(like)
