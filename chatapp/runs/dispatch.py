"""How an action tells whoever works on runs that it has committed work or a stop.

It is only a shortcut: every runner also finds both in the database within seconds.
"""

from collections.abc import Callable
from functools import partial
from uuid import UUID

from django.db import transaction

from chatapp.events.relay import relay

Listener = Callable[[UUID, UUID | None], None]

_listener: Listener | None = None
_add_job: Callable[[UUID], None] | None = None


def listen(listener: Listener | None) -> None:
    """`listener(conversation_id, stopped_run_id)` is called from any thread."""
    global _listener
    _listener = listener


def queue_with(add_job: Callable[[UUID], None] | None) -> None:
    """For a process of a cluster, where it takes a job to bring a conversation to a worker."""
    global _add_job
    _add_job = add_job


def notify(conversation_id: UUID, *, stopped: UUID | None = None) -> None:
    """In a transaction that has locked the conversation."""
    if add_job := _add_job:
        add_job(conversation_id)
    transaction.on_commit(partial(_announce, conversation_id, stopped))


def _announce(conversation_id: UUID, stopped: UUID | None) -> None:
    if listener := _listener:
        listener(conversation_id, stopped)
    relay.tell("runs", conversation_id.hex, stopped and stopped.hex)


def _hear(conversation: str, stopped: str | None) -> None:
    if listener := _listener:
        listener(UUID(conversation), UUID(stopped) if stopped else None)


relay.listen("runs", _hear)
