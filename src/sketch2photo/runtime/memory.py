"""Memory: running out of it, and process-wide settings for a long run. Imports no torch."""

import atexit
import ctypes
import gc
import os
import platform
import re
from collections.abc import Iterator
from contextlib import contextmanager

from sketch2photo.errors import NoMemoryError, SketchError

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4

# Only CUDA's allocator has a type of its own. The CPU's, Apple's, cuBLAS and mmap raise a RuntimeError or an OSError.
_OUT_OF_MEMORY = re.compile(r"MemoryError|out of memory|(not enough|allocate) memory|bad_alloc|ALLOC_FAILED")


def is_out_of_memory(error: BaseException) -> bool:
    """Also if that was the cause, as a loader may take it for a damaged file."""
    if isinstance(error, MemoryError | RuntimeError | OSError) and _OUT_OF_MEMORY.search(repr(error)):
        return True
    return error.__cause__ is not None and is_out_of_memory(error.__cause__)


@contextmanager
def explaining_memory(advice: str) -> Iterator[None]:
    """Turn any way of running out of memory into `NoMemoryError`."""
    try:
        yield
    except (NoMemoryError, SketchError):  # these name their cause
        raise
    except Exception as error:
        if is_out_of_memory(error):
            raise NoMemoryError(f"out of memory; {advice}") from error
        raise


def tune_memory() -> None:
    """Call it before importing torch. Only the command does, never the library."""
    # Searching torch's many objects for cycles, on import and again on exit, would cost a second.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # Every step frees tensors that the next one needs again, and fresh pages for them cost a tenth of its time.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_MAX, 0)
        mallopt(M_TRIM_THRESHOLD, 2**31 - 1)
