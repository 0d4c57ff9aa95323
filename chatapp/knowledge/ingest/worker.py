"""One process's work: read what waits, clear what is left over, and embed whenever no text is waiting."""

import logging
import os
import select
import sys
import threading
import time
from collections.abc import Callable
from typing import NoReturn

from django.db import InterfaceError, OperationalError

from chatapp.core import outages
from chatapp.extraction.reader import Reader
from chatapp.knowledge import vectors
from chatapp.knowledge.ingest import leftovers, queue, reading

logger = logging.getLogger(__name__)

LINGER_SECONDS = 10
"""Starting takes longer than reading most files, and uploads come in bunches."""
_POLL_SECONDS = 0.1
_RENEW_SECONDS = queue.LEASE.total_seconds() / 5
_EMBED_POLL_SECONDS = 0.25


class Worker:
    """Embedding has a thread of its own, so that no text waits for a model that loads or answers slowly."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._no_text_waits = threading.Event()
        self._embedding = False

    def run(self) -> NoReturn:
        for job in (self._keep_leases, self._embed):
            threading.Thread(target=self._end_with, args=[job], daemon=True).start()
        self._end_with(self._read)

    def _end_with(self, job: Callable[[], None]) -> NoReturn:
        """Whichever job ends first ends the process, without waiting for a parser or a model."""
        status = 1
        try:
            job()
            queue.release(self._name)
            status = 0
        except (OperationalError, InterfaceError) as error:
            logger.warning("The ingest worker cannot use the database: %s", error)
            if outages.met(error):
                status = outages.EXIT_STATUS
        except BaseException:
            logger.exception("The ingest worker failed")
        finally:
            os._exit(status)

    def _read(self) -> None:
        busy_at = time.monotonic()
        with Reader() as reader:
            while time.monotonic() - busy_at < LINGER_SECONDS:
                if document := queue.claim(self._name):
                    self._no_text_waits.clear()
                    reading.read(document, reader)
                elif not leftovers.clear_some():
                    self._no_text_waits.set()
                    time.sleep(_POLL_SECONDS)
                    if not (self._embedding or queue.has_unread()):
                        continue
                busy_at = time.monotonic()

    def _embed(self) -> None:
        while self._no_text_waits.wait():
            self._embedding = vectors.pending()
            if self._embedding:
                vectors.fill(lambda: not self._no_text_waits.is_set())
            time.sleep(_EMBED_POLL_SECONDS)

    def _keep_leases(self) -> None:
        """Until standard input ends, which it does when the parent stops us or dies."""
        while not select.select([sys.stdin], [], [], _RENEW_SECONDS)[0]:
            queue.renew(self._name)
