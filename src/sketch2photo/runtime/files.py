"""Writing files so that nothing is half written and nothing is replaced by accident."""

import errno
import hashlib
import os
import secrets
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BufferedReader, TextIOBase
from pathlib import Path
from typing import IO

from sketch2photo.errors import ConflictError, OutputError, SketchError


def check_writable(path: Path, *, overwrite: bool, protect: Iterable[Path] = ()) -> None:
    """Fail now, rather than after the work, if `path` cannot be written. Files in `protect` never can."""
    with _explained(path):
        _check_free(path, overwrite, protect)
        # Missing folders are made on writing, so the nearest one that exists decides.
        trial = _scratch_in(next(folder for folder in path.absolute().parents if folder.exists()))
        trial.touch()  # not by tempfile, which on Windows answers a refusal with billions of other names
        trial.unlink()


def write_file(path: Path, content: bytes, *, overwrite: bool, protect: Iterable[Path] = ()) -> None:
    """Write all of `content`, or nothing."""
    with atomic_write(path, overwrite=overwrite, protect=protect) as scratch:
        scratch.write_bytes(content)


def write_stream(file: IO[bytes], content: bytes) -> None:
    """To a file object or a pipe, which stays open."""
    if isinstance(file, TextIOBase) or not hasattr(file, "write") or getattr(file, "closed", False):
        raise OutputError(f"cannot write to this {type(file).__name__}; give a path, or a file opened with 'wb'")
    with _explained(getattr(file, "name", "the file")):
        file.write(content)
        file.flush()


@contextmanager
def atomic_write(path: Path, *, overwrite: bool, protect: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield a hidden scratch path beside `path`, which takes its name only if the block finishes."""
    scratch = _scratch_in(path.parent)
    with _explained(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            _check_free(path, overwrite, protect)
            if overwrite:
                scratch.replace(path)
            else:
                _claim(path, scratch)
        finally:
            scratch.unlink(missing_ok=True)


def remove_files(paths: Iterable[Path]) -> None:
    for path in paths:
        with _explained(path):
            path.unlink(missing_ok=True)


def open_regular(path: Path) -> BufferedReader:
    """For reading. Anything but a plain file is an `OSError`, as opening a pipe would wait for ever."""
    if not stat.S_ISREG(path.stat().st_mode):
        raise OSError(errno.EINVAL, "it is a folder, a pipe or a device")
    return path.open("rb")


def file_sha256(path: Path) -> str:
    try:
        with open_regular(path) as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise SketchError(f"cannot read {path}: {error.strerror}") from error


def _scratch_in(folder: Path) -> Path:
    return folder / f".{secrets.token_hex(8)}.part"


def _claim(path: Path, scratch: Path) -> None:
    """Take the name only if it is free, in one step, so that of two writers one fails."""
    try:
        path.hardlink_to(scratch)
    except OSError:  # the name is taken, which fails again here; or the disk has no hard links, as with FAT
        path.touch(exist_ok=False)
        scratch.replace(path)


def _check_free(path: Path, overwrite: bool, protect: Iterable[Path]) -> None:
    if not (path.exists() or path.is_symlink()):
        return
    if not path.is_file():
        raise ConflictError(f"{path} is a folder, a device or a broken link; name a file to write")
    if any(kept.exists() and path.samefile(kept) for kept in protect):
        raise ConflictError(f"{path} is the input itself; choose another output")
    if not overwrite:
        raise ConflictError(f"{path} already exists; choose another name or pass --overwrite")


@contextmanager
def _explained(path: Path | str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        in_the_way = isinstance(error, FileExistsError | NotADirectoryError)
        raise (ConflictError if in_the_way else OutputError)(
            f"cannot write {path}: {error.strerror or error}"
        ) from error
