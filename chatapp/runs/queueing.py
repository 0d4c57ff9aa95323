"""What all requests for a run have in common."""

from collections.abc import Callable
from dataclasses import dataclass, field
from uuid import UUID

from django.db import IntegrityError

from chatapp.agents import queries as agents
from chatapp.conversations.snapshots import Snapshot
from chatapp.core import jsontext, limits
from chatapp.core.errors import ChatError, Forbidden, Invalid, TooLarge
from chatapp.core.text import clean
from chatapp.engine.wishes import Wishes
from chatapp.models import Conversation, Run, User, encryption
from chatapp.models.inserting import insert
from chatapp.runs import admitting, dispatch
from chatapp.runs.wishes import dump
from chatapp.telemetry import runs
from chatapp.tools import catalogue


@dataclass(frozen=True)
class Receipt:
    conversation_id: UUID
    message_id: UUID
    run_id: UUID
    after: int
    """The cursor from which to follow all that the request causes."""
    blank: Snapshot | None = field(default=None, compare=False, repr=False)
    """The conversation as of that cursor, if the request has made it."""

    @classmethod
    def of(cls, run: Run) -> "Receipt":
        return cls(run.conversation_id, run.question_id, run.id, run.seq - 1)

    def public(self) -> dict[str, object]:
        return {"conversation_id": self.conversation_id, "message_id": self.message_id, "run_id": self.run_id}


def checked_content(content: str, *, has_attachments: bool) -> str:
    if (length := len(content)) > limits.MESSAGE_CHARS:
        raise TooLarge(f"A message holds up to {limits.MESSAGE_CHARS:,} characters, and this has {length:,}.")
    if not (content.strip() or has_attachments):
        raise Invalid("content: the message is empty.")
    return clean(content)


def checked_client_id(client_id: str | None) -> str | None:
    if len(client_id or "") > limits.NAME_CHARS:
        raise Invalid(f"client_id: holds up to {limits.NAME_CHARS} characters.")
    return clean(client_id or "") or None


def once(user: User, client_id: str | None, store: Callable[[], Receipt]) -> Receipt:
    """A repeated `client_id` gets the first receipt."""
    try:
        return store()
    except (IntegrityError, ChatError):
        # The database refuses a repeat. It is no error either if something else now refuses it first.
        if client_id and (run := Run.objects.filter(user=user, client_id=client_id).first()):
            return Receipt.of(run)
        raise


def add(
    conversation: Conversation,
    question_id: UUID,
    *,
    content: str = "",
    goes_on: bool = False,
    no_tools: bool,
    client_id: str | None = None,
    mcp_headers: object,
    wishes: Wishes,
) -> Run:
    """The next event of the log must be the first that it causes. One that `goes_on` adds to an answer."""
    if conversation.locked_at:
        raise Forbidden("Staff have locked this conversation, so it takes no more messages.")
    agents.check_run(user := conversation.user, conversation.agent, conversation.model)
    admitting.check(conversation, content, wishes, no_tools=no_tools)
    headers = {} if mcp_headers is None else catalogue.check_mcp_headers(conversation.tenant_id, mcp_headers)
    dispatch.notify(conversation.id)
    run = Run(
        conversation=conversation,
        seq=conversation.seq + 1,
        question_id=question_id,
        after_id=conversation.head_id if goes_on else None,
        user_id=conversation.user_id,
        token_id=user.acting_token_id,
        client_id=client_id,
        agent_id=conversation.agent_id,
        model_id=conversation.model_id,
        instructions=conversation.instructions,
        no_tools=no_tools,
        wishes=dump(wishes),
        encrypted_mcp_headers=encryption.encrypt(jsontext.dump(headers)) if headers else "",
    )
    insert(run)
    runs.accepted(conversation.id, run.id)
    return run
