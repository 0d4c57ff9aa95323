"""Reading and forgetting what was sent to models. `runs.inspection` keeps it."""

import json
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db.models import Max
from django.utils import timezone

from chatapp.models import Conversation
from chatapp.models.inspection import SentPart, SentRequest
from chatapp.models.transactions import reading, writing

KEEP = timedelta(days=30)
"""After a conversation's last request, since that shares its parts with all the earlier ones."""
_AT_ONCE = 500


@dataclass(frozen=True, kw_only=True)
class Sent:
    row: SentRequest
    instructions: str
    tools: list[dict[str, Any]]
    history: list[dict[str, Any]]
    settings: dict[str, Any]


def read(conversation_id: UUID, key: UUID) -> Sent | None:
    """The caller has checked access."""
    parts = SentPart.objects.filter(conversation=conversation_id)
    with reading():
        if (row := SentRequest.objects.filter(conversation=conversation_id, pk=key).first()) is None:
            return None
        before = dict(parts.values_list("digest", "previous"))
        chain, digest = [], row.history
        while digest:
            chain.append(digest)
            digest = before[digest]
        wanted, bodies = [row.instructions, row.tools, *chain], dict[str, str]()
        for start in range(0, len(wanted), _AT_ONCE):
            bodies |= parts.filter(digest__in=wanted[start : start + _AT_ONCE]).values_list("digest", "body")
    return Sent(
        row=row,
        instructions=json.loads(bodies[row.instructions]),
        tools=json.loads(bodies[row.tools]),
        history=[json.loads(bodies[digest]) for digest in reversed(chain)],
        settings=json.loads(row.settings),
    )


def forget(conversation_id: UUID) -> None:
    """Of a locked conversation in which no attempt is at work: that would count on the parts it has kept."""
    SentRequest.objects.filter(conversation=conversation_id).delete()
    SentPart.objects.filter(conversation=conversation_id).delete()


def expire() -> None:
    """A short transaction each. A legal hold keeps them."""
    cutoff = timezone.now() - KEEP
    latest = SentRequest.objects.values("conversation").annotate(last=Max("sent_at"))
    idle = Conversation.with_deleted.filter(running=False, tenant__legal_hold=False)
    due = idle.filter(pk__in=latest.filter(last__lt=cutoff).values("conversation"))
    for conversation_id in list(due.values_list("pk", flat=True)):
        with suppress(Conversation.DoesNotExist), writing():
            conversation = idle.select_for_update(of=["self"]).get(pk=conversation_id)
            if not conversation.sent_requests.filter(sent_at__gte=cutoff).exists():
                forget(conversation_id)
