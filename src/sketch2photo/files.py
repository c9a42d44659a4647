"""Writing files so that nothing is half written and nothing is replaced by accident."""

import os
import secrets
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sketch2photo.errors import OutputError


def check_writable(path: Path, *, overwrite: bool, protect: Iterable[Path] = ()) -> None:
    """Fail now, rather than after the work, if `path` cannot be written. Files in `protect` never can."""
    with _explained(path):
        if path.is_dir():
            raise OutputError(f"{path} is a folder; name a file to write")
        if path.exists():
            if any(path.samefile(kept) for kept in protect):
                raise OutputError(f"{path} is the input itself; choose another output")
            if not overwrite:
                raise _taken(path)
        # Missing folders are made on writing, so the nearest one that exists decides.
        tempfile.TemporaryFile(dir=next(folder for folder in path.absolute().parents if folder.exists())).close()


@contextmanager
def atomic_write(path: Path, *, overwrite: bool) -> Iterator[Path]:
    """Yield a hidden scratch path beside `path`, which takes its name only if the block finishes."""
    scratch = path.with_name(f".{secrets.token_hex(8)}.part")
    with _explained(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            if not overwrite and path.exists():
                raise _taken(path)
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)


def _taken(path: Path) -> OutputError:
    return OutputError(f"{path} already exists; choose another name or pass --overwrite")


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror or error}") from error
