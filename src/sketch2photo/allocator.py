"""Process-wide memory settings for a CPU. They are the command's to make; the library leaves its host alone."""

import ctypes
import os
import platform

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4


def reuse_memory() -> None:
    """Every step frees tensors that the next one needs again, and fresh pages for them cost a tenth of its time."""
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")  # torch reads this at its first allocation
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_MAX, 0)
        mallopt(M_TRIM_THRESHOLD, 2**30)
