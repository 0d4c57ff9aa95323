"""Write transactions for long jobs, which leave SQLite's one writer to others half of the time."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection

from chatapp.models.transactions import writing

_MOST_REST_SECONDS = 0.15
_thread = threading.local()


@contextmanager
def paced() -> Iterator[None]:
    """Another process finds the writer free only by trying now and then: back to back, it never would."""
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        time.sleep(max(0, getattr(_thread, "rested_at", 0) - time.monotonic()))
    with writing():
        began = time.monotonic()
        yield
    ended = time.monotonic()
    _thread.rested_at = ended + min(ended - began, _MOST_REST_SECONDS)
