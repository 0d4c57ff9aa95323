"""The ids of the request or run at hand, which every log line carries."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

_ids: ContextVar[Mapping[str, str] | None] = ContextVar("ids", default=None)


def current() -> Mapping[str, str]:
    return _ids.get() or {}


@contextmanager
def bound(**ids: object) -> Iterator[None]:
    """They replace the earlier ones, since a run is no part of the request that happened to wake it."""
    token = _ids.set(texts := {name: str(value) for name, value in ids.items()})
    try:
        yield
    finally:
        _ids.reset(token)
        texts.clear()  # A task that began here may go on to serve others.


def carried(work: Callable[[], T]) -> Callable[[], T]:
    """For another thread. The whole context would bring along a request's language and place in the pool."""
    if not (ids := _ids.get()):
        return work

    def with_ids() -> T:
        token = _ids.set(ids)
        try:
            return work()
        finally:
            _ids.reset(token)

    return with_ids
