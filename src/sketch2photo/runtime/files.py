"""Writing files so that nothing is half written and nothing is replaced by accident."""

import hashlib
import os
import secrets
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sketch2photo.errors import OutputError, SketchError


def check_writable(path: Path, *, overwrite: bool, protect: Iterable[Path] = ()) -> None:
    """Fail now, rather than after the work, if `path` cannot be written. Files in `protect` never can."""
    with _explained(path):
        _check_free(path, overwrite, protect)
        # Missing folders are made on writing, so the nearest one that exists decides.
        tempfile.TemporaryFile(dir=next(folder for folder in path.absolute().parents if folder.exists())).close()


@contextmanager
def atomic_write(path: Path, *, overwrite: bool, protect: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield a hidden scratch path beside `path`, which takes its name only if the block finishes."""
    scratch = path.with_name(f".{secrets.token_hex(8)}.part")
    with _explained(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            _check_free(path, overwrite, protect)
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)


def file_sha256(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise SketchError(f"cannot read {path}: {error.strerror}") from error


def _check_free(path: Path, overwrite: bool, protect: Iterable[Path]) -> None:
    if not path.exists():
        return
    if not path.is_file():
        raise OutputError(f"{path} is a folder or a device; name a file to write")
    if any(kept.exists() and path.samefile(kept) for kept in protect):
        raise OutputError(f"{path} is the input itself; choose another output")
    if not overwrite:
        raise OutputError(f"{path} already exists; choose another name or pass --overwrite")


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror or error}") from error
