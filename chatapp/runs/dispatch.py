"""How an action tells this process's runner, if there is one, that it has committed work or a stop.

It is only a shortcut: every runner also finds both in the database within seconds.
"""

from collections.abc import Callable
from uuid import UUID

from django.db import transaction

Listener = Callable[[UUID, UUID | None], None]

_listener: Listener | None = None


def listen(listener: Listener | None) -> None:
    """`listener(conversation_id, stopped_run_id)` is called from the thread that committed."""
    global _listener
    _listener = listener


def notify(conversation_id: UUID, *, stopped: UUID | None = None) -> None:
    transaction.on_commit(lambda: _listener(conversation_id, stopped) if _listener else None)
