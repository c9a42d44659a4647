"""`-` in place of a path: stdin or stdout. The arguments stay text until here, as `Path` turns `./-` into `-`."""

import sys
from pathlib import Path
from typing import BinaryIO

from sketch2photo.errors import UsageError

DASH = "-"
Place = Path | BinaryIO


def input_at(name: str) -> Place:
    if name != DASH:
        return Path(name)
    if sys.stdin is None or sys.stdin.isatty():
        raise UsageError("- reads a picture from stdin; pipe one in")
    return sys.stdin.buffer


def output_at(name: str) -> Place:
    if name != DASH:
        return Path(name)
    if sys.stdout is None or sys.stdout.isatty():
        raise UsageError("-o - writes a PNG to stdout; redirect it to a file or a pipe")
    return sys.stdout.buffer


def file_behind(source: Place) -> Path:
    """The file that must not be replaced: with `< sketch.png`, /dev/stdin leads to it."""
    return source if isinstance(source, Path) else Path("/dev/stdin")
