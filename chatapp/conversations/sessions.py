"""What an agent remembers of a conversation."""

import json
from typing import cast
from uuid import UUID

from chatapp import engine
from chatapp.conversations import branch
from chatapp.engine import tokens
from chatapp.engine.messages import MessageStatus, Phase, ToolStatus
from chatapp.models import Agent, Conversation, Message, Session


def find_or_open(conversation: Conversation, agent: Agent) -> Session:
    """The conversation's working session. An agent that takes over gets its own, and the same history."""
    latest = Session.objects.filter(conversation=conversation.id, parent=None).order_by("-seq").first()
    if latest and latest.agent_id == agent.pk:
        return latest
    return Session.objects.create(
        conversation=conversation,
        seq=conversation.seq,
        agent=agent,
        starts_after_id=latest.starts_after_id if latest else None,
    )


def history(session: Session, last: UUID | None, context_tokens: int) -> list[Message]:
    """The session's messages up to `last`, without those that no request would have room for."""
    return branch.ending_at(
        last,
        turns=context_tokens,
        # Twice, since some of what is stored is not sent.
        chars=int(2 * context_tokens * tokens.BYTES_PER_TOKEN),
        after_seq=session.starts_after.seq if session.starts_after else 0,
    )


def for_engine(row: Message) -> engine.Message:
    step_id = row.step_id or row.id
    match row.role:
        case Message.Role.USER:
            return engine.UserMessage(row.content, row.id)
        case Message.Role.ASSISTANT:
            phase, status = cast(Phase, row.phase), cast(MessageStatus, row.status)
            return engine.AssistantMessage(
                row.content, row.thinking, phase, status, row.truncated, step_id, row.id
            )
    arguments, outcome = json.loads(row.tool_arguments), cast(ToolStatus, row.tool_status)
    return engine.ToolMessage(row.tool_name, arguments, outcome, row.content, row.truncated, step_id, row.id)
