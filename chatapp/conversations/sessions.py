"""What an agent remembers of a conversation."""

from uuid import UUID

from chatapp import engine
from chatapp.conversations import branch
from chatapp.engine import tokens
from chatapp.engine.messages import Summary
from chatapp.events.records import MessageRecord
from chatapp.models import Agent, Conversation, Message, Session

# What is longer is not even summarised. Only a much smaller model, or summaries that keep failing, get here.
_CONTEXTS_READ = 8


def find_or_open(conversation: Conversation, agent: Agent) -> Session:
    """The conversation's working session. An agent that takes over gets its own, and the same history."""
    latest = Session.objects.filter(conversation=conversation.id, parent=None).order_by("-seq").first()
    if latest and latest.agent_id == agent.pk:
        return latest
    memory = ("starts_after_id", "summary", "summary_after_id", "left_out_after_id")
    inherited = {field: getattr(latest, field) for field in memory} if latest else {}
    return Session.objects.create(conversation=conversation, seq=conversation.seq, agent=agent, **inherited)


def summary_of(session: Session) -> Summary:
    return Summary(session.summary, session.summary_after_id, session.left_out_after_id)


def history(session: Session, last: UUID | None, context_tokens: int) -> list[Message]:
    """The session's messages from its summary up to `last`."""
    start = session.summary_after or session.starts_after
    return branch.ending_at(
        last,
        turns=context_tokens,
        chars=int(_CONTEXTS_READ * context_tokens * tokens.BYTES_PER_TOKEN),
        after_seq=start.seq if start else 0,
    )


def for_engine(row: Message) -> engine.Message:
    if row.role == Message.Role.USER:
        return engine.UserMessage(row.content, row.id, row.steered)
    message, step_id = MessageRecord.of(row), row.step_id or row.id
    if message.tool_status is None:
        return engine.AssistantMessage(
            row.content,
            row.thinking,
            message.phase or "complete",
            message.status,
            row.truncated,
            step_id,
            row.id,
            message.output,
        )
    return engine.ToolMessage(
        row.tool_name,
        message.tool_arguments or {},
        message.tool_status,
        row.content,
        row.truncated,
        step_id,
        row.id,
        output=message.output,
    )
