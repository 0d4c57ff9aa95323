"""Asking again: with other words, for another answer, or for the rest of one. Nothing is overwritten."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from uuid import UUID, uuid4

from django.utils import timezone

from chatapp.conversations import actions as conversations
from chatapp.conversations import branch, sessions, switching, versions
from chatapp.conversations.actions import Changes
from chatapp.core.errors import Invalid, TooLarge
from chatapp.engine.wishes import NONE, Wishes
from chatapp.events import log
from chatapp.events.records import MessageRecord, attachments_of
from chatapp.events.types import MessageComplete, RunQueued
from chatapp.models import Conversation, Message, Run, User
from chatapp.models.transactions import writing
from chatapp.runs import queueing
from chatapp.runs.queueing import Receipt
from chatapp.runs.screening import Screen

MOST_VERSIONS = 1_000


@dataclass(frozen=True, kw_only=True)
class Again:
    """`agent` and `model` become the conversation's, as with a new message."""

    message_id: str | UUID
    client_id: str | None = None
    agent: str | None = None
    model: str | None = None
    no_tools: bool | None = None
    """None keeps what the question was sent with."""
    mcp_headers: object = field(default=None, repr=False)
    wishes: Wishes = NONE


def edit(user: User, again: Again, content: str) -> Receipt:
    """Ask another version of a question, with the same attachments."""
    screen = Screen.of(user, again.agent, messages=again.message_id)
    content = screen.text("message", queueing.checked_content(content, has_attachments=True))

    def store(conversation: Conversation, question: Message, again: Again) -> Run:
        if not question.is_question:
            raise Invalid("Only a question can be edited: a message of yours that begins a turn.")
        checked = queueing.checked_content(content, has_attachments=bool(question.attachments))
        screen.record(conversation)
        return _ask_beside(conversation, question, again, checked)

    return _do(user, again, "A question cannot be edited", store)


def regenerate(user: User, again: Again) -> Receipt:
    """Get another answer to the question of the turn that holds the message."""

    def store(conversation: Conversation, message: Message, again: Again) -> Run:
        question = _question_of(message)
        if sessions.forgets_up_to(conversation, question):
            # A model does not see it any more, so it is asked anew.
            return _ask_beside(conversation, question, again, question.content)
        run = _queue(conversation, question, again)
        _branch_off(conversation, question.id)
        log.record(conversation, RunQueued(run_id=run.id, question_id=question.id))
        return run

    return _do(user, again, "An answer cannot be regenerated", store)


def go_on(user: User, again: Again) -> Receipt:
    """Continue an answer that reached its length limit."""

    def store(conversation: Conversation, message: Message, again: Again) -> Run:
        if message.role != Message.Role.ASSISTANT or not message.truncated:
            raise Invalid("Only an answer that was cut short can be continued.")
        if message.id != conversation.head_id:
            raise Invalid("Only the last answer of the current branch can be continued.")
        if sessions.forgets_up_to(conversation, message):
            raise Invalid("The history was cleared after this answer. Regenerate it instead.")
        run = _queue(conversation, _question_of(message), again, goes_on=True)
        log.record(conversation, RunQueued(run_id=run.id, question_id=run.question_id))
        return run

    return _do(user, again, "An answer cannot be continued", store)


def _do(
    user: User, again: Again, refused: str, store: Callable[[Conversation, Message, Again], Run]
) -> Receipt:
    again = replace(again, client_id=queueing.checked_client_id(again.client_id))

    def in_one_transaction() -> Receipt:
        with writing():
            conversation, message = switching.lock_message(user, again.message_id)
            switching.check_idle(conversation, refused)
            changes = Changes(agent=again.agent, model=again.model, archived=False)
            changed = conversations.apply(conversation, changes)
            run = store(conversation, message, again)
            conversations.save(conversation, changed)
            return Receipt.of(run)

    return queueing.once(user, again.client_id, in_one_transaction)


def _question_of(message: Message) -> Message:
    if not (question := branch.turn_up_to(message.id)[0]).is_question:
        raise Invalid("No question comes before this answer.")
    return question


def _ask_beside(conversation: Conversation, question: Message, again: Again, content: str) -> Run:
    run = _queue(conversation, question, again, new_id=uuid4())
    _branch_off(conversation, question.previous_id)
    message = MessageRecord(
        id=run.question_id,
        role="user",
        content=content,
        status="complete",
        run_id=run.id,
        previous_id=question.previous_id,
        created_at=timezone.now(),
        attachments=attachments_of(question),
    )
    log.record(conversation, MessageComplete(run_id=run.id, message=message))
    return run


def _branch_off(conversation: Conversation, previous_id: UUID | None) -> None:
    if versions.count(conversation, previous_id) >= MOST_VERSIONS:
        raise TooLarge(f"A question or an answer has up to {MOST_VERSIONS:,} versions.")
    switching.move(conversation, previous_id)


def _queue(
    conversation: Conversation,
    question: Message,
    again: Again,
    *,
    new_id: UUID | None = None,
    goes_on: bool = False,
) -> Run:
    as_sent = bool(question.run and question.run.no_tools)
    return queueing.add(
        conversation,
        new_id or question.id,
        goes_on=goes_on,
        no_tools=as_sent if again.no_tools is None else again.no_tools,
        client_id=again.client_id,
        mcp_headers=again.mcp_headers,
        wishes=again.wishes,
    )
