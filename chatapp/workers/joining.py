"""How a process of a cluster uses the database that it shares."""

from typing import Literal

from django.db import connection

WORKER_POOL = 7
"""For `borrow`'s threads and the journal's. Procrastinate has two more."""
STALL_SECONDS = {"worker": 10, "server": 60}
"""A console's form may ask another host from within its transaction."""


def set_up_connections(role: Literal["server", "worker"]) -> None:
    """Before the first is opened."""
    options = connection.settings_dict["OPTIONS"]
    options.setdefault("application_name", f"chatapp {role}")
    # A process that freezes within a transaction would keep its conversations from all others for good.
    limit = f"-c idle_in_transaction_session_timeout={STALL_SECONDS[role]}s"
    options["options"] = f"{limit} {options.get('options', '')}".strip()
    if role == "worker":
        options["pool"]["max_size"] = WORKER_POOL
