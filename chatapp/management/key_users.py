"""Which secret keys the servers on this data folder know. Each holds a lock whose name says so."""

from pathlib import Path
from uuid import uuid4

from django.conf import settings
from django.utils.crypto import salted_hmac
from filelock import BaseFileLock, FileLock, Timeout

_PREFIX = "serving-"


def enter() -> BaseFileLock:
    """For as long as the lock is referred to, however the process ends."""
    _live()
    known = "-".join(map(_mark, [settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS]))
    lock = FileLock(settings.DATA_DIR / f"{_PREFIX}{uuid4().hex[:12]}-{known}.lock")
    lock.acquire()
    return lock


def all_know(secret: str) -> bool:
    return all(_mark(secret) in path.name for path in _live())


def _live() -> list[Path]:
    """Those of ended processes are removed."""
    held = []
    for path in settings.DATA_DIR.glob(f"{_PREFIX}*.lock"):
        try:
            FileLock(path).acquire(blocking=False).lock.release()
            path.unlink(missing_ok=True)
        except (Timeout, PermissionError):
            held.append(path)
    return held


def _mark(secret: str | bytes) -> str:
    return salted_hmac(__name__, "", secret=secret, algorithm="sha256").hexdigest()[:8]
