"""Keeping a serving process small, and its garbage cheap."""

import asyncio
import ctypes
import gc
import os
import platform
from time import process_time

LOOK_SECONDS = 1.0
_QUIET_SHARE = 0.1
_WORTH_TIDYING_SECONDS = 0.25
_M_ARENA_MAX = -8
# Python's own 700 has the collector search, again and again, the objects of runs that are merely under way.
_NEW_OBJECTS_PER_COLLECTION = 20_000

_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def share_heaps() -> None:
    """glibc gives each thread a heap, which keeps what it frees. Python's threads take turns anyway."""
    if _glibc and "MALLOC_ARENA_MAX" not in os.environ:
        _glibc.mallopt(_M_ARENA_MAX, 2)


def collect_seldom() -> None:
    gc.set_threshold(_NEW_OBJECTS_PER_COLLECTION)


async def tidy_when_quiet() -> None:
    """Once a busy time is over, give the system back what it took."""
    busy = seen = process_time()
    while True:
        await asyncio.sleep(LOOK_SECONDS)
        if (spent := process_time() - seen) > _QUIET_SHARE * LOOK_SECONDS:
            busy += spent
        elif busy > _WORTH_TIDYING_SECONDS:
            busy = 0.0
            _tidy()
        seen = process_time()


def _tidy() -> None:
    gc.collect()
    if _glibc:
        _glibc.malloc_trim(0)
