"""Whether metrics are on, and the measurements that belong to no run."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

from django.conf import settings

if TYPE_CHECKING:
    from chatapp.telemetry.instruments import Instruments


@cache
def current() -> "Instruments | None":
    if not settings.METRICS_TOKEN:
        return None
    from chatapp.telemetry.instruments import Instruments

    return Instruments()


@contextmanager
def commit(runs: int) -> Iterator[None]:
    """Around one transaction of the journal."""
    if (instruments := current()) is None:
        yield
        return
    began = time.monotonic()
    instruments.commit_runs.observe(runs)
    try:
        yield
    except Exception:
        instruments.commit_failures.inc()
        raise
    finally:
        instruments.commit_seconds.observe(time.monotonic() - began)
