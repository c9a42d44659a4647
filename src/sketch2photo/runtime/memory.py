"""Process-wide memory settings for a long run. Only the command makes them, never the library."""

import atexit
import ctypes
import gc
import os
import platform

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4


def tune_memory() -> None:
    """Call it before importing torch."""
    # Searching torch's many objects for cycles, on import and again on exit, would cost a second.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # Every step frees tensors that the next one needs again, and fresh pages for them cost a tenth of its time.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_MAX, 0)
        mallopt(M_TRIM_THRESHOLD, 2**30)
