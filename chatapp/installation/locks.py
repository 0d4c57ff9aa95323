"""The lock under which a process starts, migrates, restores or rotates keys, on whichever machine."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.db import connection
from filelock import FileLock

MIGRATION_LOCK = int.from_bytes(b"chatapp")
ENDING_WITH_THE_MACHINE = (
    "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 4"
)
"""For a connection with locks. By default PostgreSQL keeps them for two hours after a power cut."""


def path() -> Path:
    """Of the lock on SQLite."""
    return Path(settings.DATA_DIR, "migrate.lock")


@contextmanager
def one_process_at_a_time() -> Iterator[None]:
    if connection.vendor == "postgresql":
        import psycopg

        # Not from the pool, which would wait out its time limit and then not say why it had no connection.
        # The lock ends with this connection, however the process ends.
        with (
            connection.wrap_database_errors,
            psycopg.connect(**connection.get_connection_params(), autocommit=True) as holder,
        ):
            holder.execute(ENDING_WITH_THE_MACHINE)
            holder.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
            yield
    else:
        with FileLock(path()):
            yield
