"""The capped server that the trials share."""

import mmap
import sys
import time
from contextlib import contextmanager, suppress

import psutil
import requests
from django.conf import settings
from django.db import connections
from django.db.backends.sqlite3.base import DatabaseWrapper

from chatapp.settings import environment
from tests.limits.capped import OFFSET
from tests.support.server import ROOT, Installation

PATIENCE = 90
"""Seconds for any one step: a guard against a hang, and no measure of speed."""


class CappedServer(Installation):
    def __init__(self, folder, model, **variables):
        clock = folder / "clock"
        clock.write_bytes(OFFSET.pack(0))
        with clock.open("r+b") as file:
            self._skipped = mmap.mmap(file.fileno(), OFFSET.size)
        self.folder, self.model = folder / "data", model
        super().__init__(
            self.folder,
            model,
            program=[sys.executable, "-m", "tests.limits.capped", str(clock)],
            PYTHONPATH=str(ROOT),
            CHATAPP_SECRET_KEY=settings.SECRET_KEY,
            CHATAPP_TOOL_MODULES="tests.support.tools,tests.limits.tools",
            CHATAPP_TRUSTED_PROXIES="127.0.0.1",
            **variables,
        )

    def start(self):
        """With a public address, that is what it prints. So its port is asked of the system."""
        super().start()
        lines = psutil.Process(self.process.pid).net_connections
        self.port = until(lambda: [each.laddr.port for each in lines() if each.status == "LISTEN"])[0]
        self.url = f"http://127.0.0.1:{self.port}"
        return self

    def http(self, method, path, **options):
        """On a connection of its own: moving the clock ends those that are idle."""
        with requests.Session() as session:
            session.trust_env = False
            return session.request(
                method, self.url + path, timeout=PATIENCE, allow_redirects=False, **options
            )

    def skip(self, seconds):
        """Moves the clock on. The request before lets begun waits be set, and the one after wakes them."""
        self.http("GET", "/healthz")
        self._skipped[:] = OFFSET.pack(OFFSET.unpack(self._skipped)[0] + seconds)
        self.http("GET", "/healthz")

    def runs(self, argument):
        """Whether one of its children was started with that."""
        with suppress(psutil.NoSuchProcess):
            return any(argument in child.cmdline() for child in psutil.Process(self.process.pid).children())

    def files(self):
        return {path for path in (self.folder / "uploads").rglob("*") if path.is_file()}

    @contextmanager
    def database(self):
        """Meanwhile this thread's queries go to the server's database, to fill it and to look into it."""
        own = connections["default"]
        configured = connections.configure_settings({"default": environment.database(self.folder)})
        connections["default"] = DatabaseWrapper(configured["default"])
        try:
            yield
        finally:
            connections["default"].close()
            connections["default"] = own


def multiply(row, count, *unique):
    """Stores that many more like the row, with random values in `unique`. The ORM would take seconds."""
    columns = [each.column for each in row._meta.concrete_fields if not each.auto_created]
    numbered = dict.fromkeys(unique, "lower(hex(randomblob(16)))")
    with connections["default"].cursor() as cursor:
        cursor.execute(
            "WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < %s) "
            f"INSERT INTO {row._meta.db_table} ({', '.join(columns)}) "
            f"SELECT {', '.join(numbered.get(name, name) for name in columns)} "
            f"FROM {row._meta.db_table}, numbers WHERE id = %s",
            [count, getattr(row.pk, "hex", row.pk)],
        )


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.02)
    return found
