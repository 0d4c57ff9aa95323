"""Keeping a serving process small, and its garbage cheap."""

import asyncio
import ctypes
import gc
import os
import platform
import sys
from importlib import import_module
from time import process_time

LOOK_SECONDS = 3.0
_QUIET_SHARE = 0.05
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


def load_lean() -> None:
    """Load the server's libraries without what they take along, if it is installed, for nothing we use."""
    _load_without("unfold.overrides", "psycopg")  # 9 MB
    _load_without("django.test.utils", "jinja2")  # 2 MB
    _load_without("daphne.server", "OpenSSL", "click", "cbor2")  # 8 MB. TLS is a proxy's job.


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


def _load_without(module: str, *optional: str) -> None:
    hidden = [name for name in optional if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        import_module(module)
    finally:
        for name in hidden:
            del sys.modules[name]
