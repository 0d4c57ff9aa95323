"""Tools that the caller brings and runs itself. A call waits for its result as another does for approval."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.utils import timezone

from chatapp.conversations import queries
from chatapp.core import jsontext, limits
from chatapp.core.errors import Invalid, NotFound, TooLarge
from chatapp.core.text import clean, shorten
from chatapp.engine.messages import RESERVED_NAMES
from chatapp.engine.model import ToolSpec
from chatapp.events import log
from chatapp.events.records import origin_of
from chatapp.events.types import ClientToolAnswered
from chatapp.models import Approval, Conversation, User
from chatapp.models.transactions import writing
from chatapp.runs import dispatch, ending
from chatapp.runs.screening import Screen

MOST = 128
DEFINITIONS_CHARS = 1_000_000
_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
_NO_SUCH_CALL = "There is no such call of a client tool."


def define(given: Sequence[tuple[str, str | None, Mapping[str, Any] | None]]) -> tuple[ToolSpec, ...]:
    """From each one's name, description and parameters."""
    if len(given) > MOST:
        raise TooLarge(f"tools: a request brings up to {MOST}, and this has {len(given):,}.")
    specs: dict[str, ToolSpec] = {}
    for position, (name, description, parameters) in enumerate(given):
        # Vendors insist on both keys, even for a tool that takes nothing.
        schema = {"type": "object", "properties": {}, **(parameters or {})}
        if not _NAME.fullmatch(name):
            problem = f"name: {shorten(name, 80)!r} must be 1 to 64 letters, digits, _ or -."
        elif name in RESERVED_NAMES or name in specs:
            problem = f"name: {name} is {'given twice' if name in specs else 'reserved'}."
        elif schema["type"] != "object" or not isinstance(schema["properties"], dict):
            problem = 'parameters: must be a JSON Schema of the type "object".'
        else:
            specs[name] = ToolSpec(name, description or "", schema)
            continue
        raise Invalid(f"tools.{position}.{problem}")
    if len(jsontext.dump(list(specs.values()))) > DEFINITIONS_CHARS:
        raise TooLarge(f"tools: their definitions hold up to {DEFINITIONS_CHARS:,} characters together.")
    return tuple(specs.values())


def answer(user: User, call_id: str | UUID, result: str, *, failed: bool = False) -> bool:
    """Returns whether it was taken. It is not if the call has a result already, or its run has ended."""
    asked = Approval.objects.filter(pk=(key := queries.parse_id(call_id, _NO_SUCH_CALL)), for_client=True)
    result = (screen := Screen.for_call(user, key)).text("tool result", result)
    with writing():
        visible = Conversation.objects.visible_to(user).select_for_update()
        if (conversation := visible.filter(pk__in=asked.values("conversation")).first()) is None:
            raise NotFound(_NO_SUCH_CALL)
        if call := asked.unanswered().select_related("call__run").first():
            resolve(conversation, call, result, failed=failed)
            screen.record(conversation)
        return call is not None


def resolve(conversation: Conversation, asked: Approval, result: str, *, failed: bool = False) -> None:
    """Store the result of an unanswered call of a locked conversation."""
    if len(result) > limits.MESSAGE_CHARS:
        raise TooLarge(f"A tool's result holds up to {limits.MESSAGE_CHARS:,} characters.")
    assert asked.call.run
    asked.approved, asked.reason, asked.decided_at = not failed, clean(result), timezone.now()
    asked.save()
    log.record(conversation, ClientToolAnswered(**origin_of(asked.call.run), tool_execution_id=asked.call_id))
    dispatch.notify(conversation.id)


def expire() -> None:
    """Such a run is stopped. To go on would spend tokens on an answer that nobody waits for."""
    overdue = Approval.objects.unanswered().filter(expires_at__lte=timezone.now())
    for conversation_id in set(overdue.values_list("conversation", flat=True)):
        with suppress(NotFound), writing():
            conversation = log.lock(conversation_id)
            if (asked := overdue.filter(conversation=conversation).first()) and asked.call.run:
                ending.end(conversation, asked.call.run)
