"""Transcripts with their ratings as JSON Lines, for analysis and training elsewhere."""

from collections.abc import Iterator
from uuid import UUID

from django.db.models import QuerySet

from chatapp.accounts import holds
from chatapp.conversations import export
from chatapp.core import jsontext
from chatapp.models import Conversation

CONTENT_TYPE = "application/jsonl"
_AT_ONCE = 500


def of(rows: QuerySet[Conversation]) -> Iterator[bytes]:
    """A conversation a line. The caller has checked access.

    Nothing of the database is held between lines, so each may be asked for from another thread.
    """
    rest = ids = rows.order_by("pk").values_list("pk", flat=True)
    while batch := list(rest[:_AT_ONCE]):
        for conversation_id in batch:
            if conversation := export.read(conversation_id, holds.reachable()):
                yield f"{jsontext.dump(_line(conversation))}\n".encode()
        rest = ids.filter(pk__gt=batch[-1])


def _line(conversation: export.ExportedConversation) -> dict[str, object]:
    """Every branch is there, since a bad answer has often been regenerated."""
    runs = {run.id: run for run in conversation.runs}
    ratings = {
        each.message_id: {key: value for key, value in vars(each).items() if key != "message_id"}
        for each in conversation.ratings
    }
    current = _current_branch(conversation)
    messages = []
    for message in conversation.messages:
        run = runs.get(message.run_id) if message.run_id and message.role != "user" else None
        messages.append(
            vars(message)
            | {
                "current": message.id in current,
                "agent": run and run.agent,
                "model": run and (run.fallback_model or run.model),
                "feedback": ratings.get(message.id),
            }
        )
    head = "id", "tenant", "user", "title", "agent", "instructions", "is_eval", "created_at", "updated_at"
    return {field: getattr(conversation, field) for field in head} | {"messages": messages}


def _current_branch(conversation: export.ExportedConversation) -> set[UUID | None]:
    previous: dict[UUID | None, UUID | None] = {each.id: each.previous_id for each in conversation.messages}
    found: set[UUID | None] = set()
    last = conversation.head_id
    while last and last not in found:
        found.add(last)
        last = previous.get(last)
    for message in conversation.messages:  # A member's work comes after the call that asked for it.
        if message.parent_message_id in found:
            found.add(message.id)
    return found
