"""How a process of a cluster uses the database that it shares."""

from typing import Any, Literal
from weakref import WeakSet

from django.db import connection
from django.db.backends.signals import connection_created

WORKER_POOL = 7
"""For `borrow`'s threads and the journal's. Procrastinate has two more."""
STALL_SECONDS = {"worker": 10, "server": 60}
"""A console's form may ask another host from within its transaction."""


def set_up_connections(role: Literal["server", "worker"]) -> None:
    """Before the first is opened."""
    options = connection.settings_dict["OPTIONS"]
    options.setdefault("application_name", f"chatapp {role}")
    if role == "worker":
        options["pool"]["max_size"] = WORKER_POOL
    _limit_stalls(STALL_SECONDS[role])


def _limit_stalls(seconds: int) -> None:
    """A process that freezes within a transaction would keep its conversations from all others for good.

    It takes a statement, since PgBouncer refuses a connection that asks for it among its start-up options.
    """
    limited = WeakSet[Any]()

    def limit(connection: Any, **details: object) -> None:
        if (opened := connection.connection) not in limited:  # Django signals each loan from the pool.
            with connection.wrap_database_errors:
                opened.execute(f"SET idle_in_transaction_session_timeout = '{seconds}s'")
            limited.add(opened)

    connection_created.connect(limit, weak=False)
