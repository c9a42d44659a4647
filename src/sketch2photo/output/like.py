"""`--like`: the options that made an earlier result."""

from pathlib import Path
from typing import Any

from sketch2photo.errors import SketchError, UsageError
from sketch2photo.method_specs import FOLDER_OPTIONS, MASKSKETCH_OPTIONS
from sketch2photo.options import Options
from sketch2photo.output.result import FORMAT, Record, read_record


def options_like(path: Path, **changes: Any) -> Options:
    """The options that made the result at `path`, with `changes`."""
    record = _record(path)
    # A change also drops what was only there because of the old value.
    outdated = {"preset": ["steps"], "style": ["style_from"], "style_from": ["style"]}
    if changes.get("method", record["method"]) != record["method"]:
        outdated["method"] = ["steps", "size", *MASKSKETCH_OPTIONS]
    dropped = {name for change in changes for name in outdated.get(change, ())}
    stored = {name: record[name] for name in record.keys() & Options.__dataclass_fields__.keys() - dropped}
    for name, flag in FOLDER_OPTIONS.items():
        if name in stored and name not in changes:
            raise UsageError(f"{path} was made with {flag}, and results do not store paths; give the folder again")
    return Options(**stored | changes)


def folder_options_like(path: Path, *, own_classes: bool, **changes: Any) -> Options:
    """The same for a whole folder: a folder's result stands for its run, not for its own seed and class.

    With `own_classes`, the sketches get their classes from a table or from their subfolders.
    """
    run = _record(path).get("folder_run")
    run = run if isinstance(run, dict) else {}
    if own_classes:
        changes["class_name"] = None
    elif run.get("classes_from") and "class_name" not in changes:
        raise UsageError(f"{path} was made with {run['classes_from']}; give that again, or a --class")
    return options_like(path, **({"seed": run["seed"]} if "seed" in run else {}) | changes)


def _record(path: Path) -> Record:
    record = {name: value for name, value in (read_record(path) or {}).items() if value is not None}
    if "method" not in record:
        raise SketchError(f"cannot read settings from {path}: it is missing, not our result, or was saved again")
    if record["format"] > FORMAT:
        raise SketchError(f"{path} was made by a newer sketch2photo; upgrade to read its settings")
    return record
