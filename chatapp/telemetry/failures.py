"""An exception without its own words, which may quote a message, a row or a key."""

import os
import traceback
from collections.abc import Iterator

from django.core.exceptions import ImproperlyConfigured

from chatapp.core.errors import ChatError

_MOST_CAUSES = 10


def summary(error: BaseException) -> str:
    """Its type, and the first code or fixed text that it or a cause of it has."""
    kind = type(error)
    name = kind.__name__ if kind.__module__ == "builtins" else f"{kind.__module__}.{kind.__name__}"
    detail = next(filter(None, map(_harmless_detail, _chain(error))), None)
    return f"{name} ({detail})" if detail else name


def trace(error: BaseException, depth: int = 0) -> str:
    """As Python prints it, with a summary for each message."""
    parts = [
        "Traceback (most recent call last):\n"
        + "".join(traceback.format_tb(each.__traceback__))
        + summary(each)
        for each in reversed(list(_chain(error)))
    ]
    text = "\n\nThat led to:\n\n".join(parts)
    if isinstance(error, BaseExceptionGroup) and depth < 2:
        text += "".join(f"\n\nIt holds:\n\n{trace(e, depth + 1)}" for e in error.exceptions[:_MOST_CAUSES])
    return text


def _chain(error: BaseException) -> Iterator[BaseException]:
    for _ in range(_MOST_CAUSES):
        yield error
        if (cause := error.__cause__ or (None if error.__suppress_context__ else error.__context__)) is None:
            return
        error = cause


def _harmless_detail(error: BaseException) -> str | None:
    if isinstance(error, ChatError):
        return error.code
    if isinstance(error, ImportError | ImproperlyConfigured):
        return str(error)
    if isinstance(error, OSError):
        is_the_systems = isinstance(error.errno, int) and type(error).__module__ not in ("ssl", "socket")
        return os.strerror(error.errno) if error.errno and is_the_systems else None
    if type(error).__module__.startswith("psycopg"):
        if state := getattr(error, "sqlstate", None):
            return f"{type(error).__name__}, SQLSTATE {state}"
        # With no state it is the connection that failed, and no statement.
        if type(error).__name__ in ("OperationalError", "PoolTimeout", "ConnectionTimeout"):
            return str(error).partition("\n")[0]
    return getattr(error, "sqlite_errorname", None)
