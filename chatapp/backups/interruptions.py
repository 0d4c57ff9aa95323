"""Ctrl+C and SIGTERM, for work that must either clear up or finish."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@contextmanager
def raising() -> Iterator[None]:
    """The first raises KeyboardInterrupt. Further ones do not disturb the clearing up."""

    def interrupt(*_: object) -> None:
        ignore()
        raise KeyboardInterrupt

    usual = {number: signal.getsignal(number) for number in _SIGNALS}
    _handle_with(interrupt)
    try:
        yield
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)


def ignore() -> None:
    """Until `raising` ends: from here on, finishing is the only way to leave things whole."""
    _handle_with(signal.SIG_IGN)


def _handle_with(handler: Callable[..., Any] | signal.Handlers) -> None:
    for number in _SIGNALS:
        signal.signal(number, handler)
