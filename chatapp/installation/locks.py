"""The lock under which a process starts, migrates, restores or rotates keys, on whichever machine."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import connection
from filelock import FileLock

MIGRATION_LOCK = int.from_bytes(b"chatapp")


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
            holder.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
            yield
    else:
        with FileLock(settings.DATA_DIR / "migrate.lock"):
            yield
