"""Keeping a serving process small."""

import ctypes
import os
import platform

_M_ARENA_MAX = -8


def share_heaps() -> None:
    """glibc gives each thread a heap, which keeps what it frees. Python's threads take turns anyway."""
    if platform.libc_ver()[0] == "glibc" and "MALLOC_ARENA_MAX" not in os.environ:
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 2)
