"""Failures of the storage that pass by themselves, or once an operator has made room.

They are no fault of the run or the request that meets them: a request is told the cause, and a run waits.
"""

import asyncio
import errno
import logging
import sqlite3
import threading
import time
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from chatapp.core.errors import Unavailable

logger = logging.getLogger(__name__)
T = TypeVar("T")

EXIT_STATUS = 75
"""Of a child process that met one. Its work is given back, and counts no crash."""
RETRY_SECONDS = 0.5
BRIEF_WAIT_SECONDS = 0.5
"""For a connection, while the database is known to be away."""
_AWAY_SECONDS = 4.0
DISK_FULL = "The server's disk is full, so nothing new can be stored. Try again when there is room."
DISK_REFUSES = "The server cannot write to its disk, which may be full. Try again when there is room."
NO_DATABASE = "The server cannot use its database right now. Try again in a moment."

_BY_ERRNO = {errno.ENOSPC: DISK_FULL, errno.EDQUOT: DISK_FULL, errno.EFBIG: DISK_REFUSES}
_BY_SQLITE_CODE = {
    sqlite3.SQLITE_FULL: DISK_FULL,
    sqlite3.SQLITE_IOERR: DISK_REFUSES,
    sqlite3.SQLITE_CANTOPEN: NO_DATABASE,
    sqlite3.SQLITE_BUSY: NO_DATABASE,
}
_DISK_FULL_STATE = "53100"
# A lost connection, a standby, a transaction that idled too long, a deadlock, no resources, a shutdown, I/O.
_PASSING_STATES = ("08", "25006", "25P03", "40", "53", "57P", "58")

_last_seen = 0.0
_hurrying = threading.Lock()


def cause_of(failure: BaseException | None) -> Unavailable | None:
    """What to tell a user, if this is an outage or was raised from one."""
    while failure is not None:
        if message := _message(failure):
            return Unavailable(message)
        failure = failure.__cause__
    return None


def note() -> None:
    global _last_seen
    _last_seen = time.time()


def met(failure: BaseException) -> bool:
    """Whether it is an outage, which is then noted."""
    if is_outage := cause_of(failure) is not None:
        note()
    return is_outage


def seen_since(timestamp: float) -> bool:
    """Whether this process has met an outage since then."""
    return _last_seen > timestamp


async def outlasted(step: Callable[[], Awaitable[T]], give_up: Callable[[], bool] = lambda: False) -> T:
    """Try `step` until no outage stands in its way."""
    waiting = False
    while True:
        try:
            return await step()
        except Exception as failure:
            if not met(failure) or give_up():
                raise
            if not waiting:
                waiting = True
                logger.warning("A write waits until the database takes it: %s", failure)
        await asyncio.sleep(RETRY_SECONDS)


def on_failed_reconnect(pool: Any) -> None:
    """For psycopg's pool, whose own pauses double: after a minute's outage it would sleep for another."""
    note()
    pool.check()  # Drops what is dead, and begins to connect again.
    if _hurrying.acquire(blocking=False):
        threading.Thread(target=_hurry, args=[pool], daemon=True).start()


def _hurry(pool: Any) -> None:
    """Else background jobs would take up every thread with waiting, and requests would queue behind them."""
    usual, pool.timeout = pool.timeout, BRIEF_WAIT_SECONDS
    while seen_since(time.time() - _AWAY_SECONDS) and not pool.get_stats()["pool_available"]:
        time.sleep(RETRY_SECONDS)
    pool.timeout = usual
    _hurrying.release()


def _message(failure: BaseException) -> str | None:
    if isinstance(failure, OSError):
        return _BY_ERRNO.get(failure.errno or 0)
    if isinstance(failure, sqlite3.Error):
        return _BY_SQLITE_CODE.get(getattr(failure, "sqlite_errorcode", 0) & 0xFF)
    if not hasattr(failure, "pgresult"):  # psycopg is loaded only where it is used.
        return None
    import psycopg

    if (state := getattr(failure, "sqlstate", None)) is None:
        return NO_DATABASE if isinstance(failure, psycopg.OperationalError) else None
    if state == _DISK_FULL_STATE:
        return DISK_FULL
    return NO_DATABASE if state.startswith(_PASSING_STATES) else None
