"""Deciding the calls that need approval. The first decision stands, and the run acts on it."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from chatapp import audit
from chatapp.conversations import actions as conversations
from chatapp.conversations import queries
from chatapp.core import limits
from chatapp.core.errors import Invalid, NotFound, TooLarge
from chatapp.core.text import clean
from chatapp.engine.messages import Answered, Decision
from chatapp.events import log
from chatapp.events.records import origin_of
from chatapp.events.types import ApprovalResolved
from chatapp.models import Approval, Conversation, User
from chatapp.models.prepared import first, prepared
from chatapp.models.transactions import writing
from chatapp.runs import dispatch
from chatapp.runs.screening import Screen

EXPIRED = Decision(False, "The request for approval expired.")
_NO_SUCH_APPROVAL = "There is no such approval."


@dataclass(frozen=True)
class Verdicts:
    always: list[str]
    decided: dict[UUID, Decision | Answered]
    """Those that the run has yet to act on."""


def decide(
    user: User, call_id: str | UUID, approved: bool, *, reason: str = "", always: bool = False
) -> bool:
    """Returns the decision that stands. `always` approves this tool for the rest of the conversation."""
    if len(reason) > limits.REASON_CHARS:
        raise TooLarge(f"reason: holds up to {limits.REASON_CHARS:,} characters.")
    if always and not approved:
        raise Invalid("always: only an approval can be for always.")
    key = queries.parse_id(call_id, _NO_SUCH_APPROVAL)
    asked = Approval.objects.filter(pk=key, for_client=False)
    screen = Screen.for_call(user, key) if reason else Screen(None)
    reason = screen.text("message", reason)
    with writing():
        visible = Conversation.objects.visible_to(user).select_for_update()
        if (conversation := visible.filter(pk__in=asked.values("conversation")).first()) is None:
            raise NotFound(_NO_SUCH_APPROVAL)
        _expire_in(conversation)
        approval = asked.select_related("call__run").get()
        if approval.approved is not None:
            return approval.approved
        resolve(conversation, approval, Decision(approved, clean(reason.strip())))
        screen.record(conversation)
        _record(user, "approved" if approved else "denied", conversation, approval)
        if always:
            trusted = [*conversation.always_approved, approval.call.tool_name]
            change_settings(conversation.id, conversations.Changes(always_approved=trusted))
        return approved


def change_settings(conversation_id: UUID, changes: conversations.Changes) -> None:
    """`conversations.update`, after which the active run follows the new `always_approved`."""
    with writing():
        if changes.always_approved is None:
            conversations.update(conversation_id, changes)
            return
        before = log.lock(conversation_id).always_approved
        conversations.update(conversation_id, changes)
        _expire_in(conversation := log.lock(conversation_id))
        if trusted := [tool for tool in conversation.always_approved if tool not in before]:
            audit.record(conversation.user, "tools.always_approved", conversation, tools=trusted)
        for approval in open_in(conversation):
            if approval.call.tool_name in conversation.always_approved:
                resolve(conversation, approval, Decision(True))
                _record(conversation.user, "approved", conversation, approval)
        dispatch.notify(conversation_id)


def resolve(conversation: Conversation, approval: Approval, decision: Decision) -> None:
    """Record the decision on an open approval of a locked conversation."""
    assert approval.call.run
    resolved = ApprovalResolved(
        **origin_of(approval.call.run),
        tool_execution_id=approval.call_id,
        approved=decision.approved,
        reason=decision.reason,
    )
    log.record(conversation, resolved)
    dispatch.notify(conversation.id)


def open_in(conversation: Conversation) -> list[Approval]:
    return list(conversation.approvals.open().select_related("call__run").order_by("call__seq"))


def expire() -> None:
    for conversation_id in set(_overdue(timezone.now())):
        with suppress(NotFound), writing():
            _expire_in(log.lock(conversation_id))


def verdicts(conversation_id: UUID) -> Verdicts:
    return Verdicts(first(_always_approved(conversation_id)) or [], unheeded(conversation_id))


def unheeded(conversation_id: UUID) -> dict[UUID, Decision | Answered]:
    return {row.call_id: _verdict(row) for row in _unheeded(conversation_id)}


@prepared
def _overdue(now: datetime) -> QuerySet[Approval, UUID]:
    return Approval.objects.open().filter(expires_at__lte=now).values_list("conversation", flat=True)


@prepared
def _always_approved(conversation_id: UUID) -> QuerySet[Conversation, list[str]]:
    return Conversation.objects.filter(pk=conversation_id).values_list("always_approved", flat=True)


@prepared
def _unheeded(conversation_id: UUID) -> QuerySet[Approval]:
    return Approval.objects.unheeded().filter(conversation=conversation_id)


def _verdict(row: Approval) -> Decision | Answered:
    if row.for_client:
        return Answered(row.reason, failed=not row.approved)
    return Decision(bool(row.approved), row.reason)


def _expire_in(conversation: Conversation) -> None:
    for approval in open_in(conversation):
        if approval.expires_at <= timezone.now():
            resolve(conversation, approval, EXPIRED)
            _record(None, "expired", conversation, approval)


def _record(user: User | None, outcome: str, conversation: Conversation, approval: Approval) -> None:
    call = approval.call
    audit.record(user, f"tool_call.{outcome}", conversation, tool=call.tool_name, call_id=call.id)
