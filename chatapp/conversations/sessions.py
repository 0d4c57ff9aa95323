"""What an agent remembers of a conversation."""

from collections.abc import Sequence
from itertools import pairwise
from math import inf
from uuid import UUID

from django.db.models import Min, Q, QuerySet

from chatapp import engine
from chatapp.conversations import branch
from chatapp.engine import tokens
from chatapp.engine.messages import Summary
from chatapp.events.records import MessageRecord
from chatapp.models import Agent, Conversation, Message, Session
from chatapp.models.inserting import insert
from chatapp.models.prepared import first, prepared

# What is longer is not even summarised. Only a much smaller model, or summaries that keep failing, get here.
_CONTEXTS_READ = 8


def find_or_open(conversation: Conversation, agent: Agent) -> Session:
    """The conversation's working session. An agent that takes over gets its own, and the same history."""
    latest = _latest(conversation)
    if latest and latest.agent_id == agent.pk:
        return latest
    memory = ("starts_after_id", "summary", "summary_after_id", "left_out_after_id")
    inherited = {field: getattr(latest, field) for field in memory} if latest else {}
    return insert(Session(conversation=conversation, seq=conversation.seq, agent=agent, **inherited))


def summary_of(session: Session) -> Summary:
    return Summary(session.summary, session.summary_after_id, session.left_out_after_id)


def current_summary(conversation: Conversation) -> Summary | None:
    latest = _latest(conversation)
    return summary if latest and (summary := summary_of(latest)) != Summary() else None


def clearings(conversation: Conversation) -> dict[UUID, int]:
    """The messages, of any branch, after which the history was cleared, and how far the log went then."""
    cleared = conversation.sessions.filter(starts_after__isnull=False).values_list("starts_after")
    return dict(cleared.annotate(first=Min("seq")).order_by("first"))


def cleared_along(
    conversation: Conversation, way: Sequence[Message | branch.Step], followed_by: Message | None = None
) -> list[UUID]:
    """The clearings that hold for this stretch of a branch: those made before its next question was asked."""
    cleared = clearings(conversation)
    ends = _turn_ends([*way, followed_by] if followed_by else way, whole=followed_by is None)
    return [end for end, next_seq in ends.items() if end in cleared and cleared[end] < next_seq]


def forgets_up_to(conversation: Conversation, message: Message) -> bool:
    """Whether a summary or a cleared history ends with this very message."""
    return conversation.sessions.filter(Q(starts_after=message) | Q(summary_after=message)).exists()


def follow(conversation: Conversation, head_id: UUID | None) -> None:
    """Make the working session remember what holds for the branch that ends at `head_id`, and no more.

    A summary holds for every branch through its last message, since it tells only of what leads there.
    """
    marked = conversation.sessions.filter(Q(starts_after__isnull=False) | Q(summary_after__isnull=False))
    oldest = marked.aggregate(clearing=Min("starts_after__seq"), summary=Min("summary_after__seq"))
    if (latest := _latest(conversation)) is None:
        return
    seqs = [seq for seq in oldest.values() if seq is not None]
    way = branch.steps(head_id, min(seqs)) if seqs else []
    start = next(reversed(cleared_along(conversation, way)), None)
    summaries = dict(marked.filter(starts_after=start).values_list("summary_after", "pk"))
    covered = next((end for end in reversed(_turn_ends(way)) if end in summaries), None)
    # A summary gets a new session in any case: the next one would write over what the old branch needs.
    if covered or latest.starts_after_id != start or summary_of(latest) != Summary():
        conversation.sessions.create(
            seq=conversation.seq + 1,
            agent_id=latest.agent_id,
            starts_after_id=start,
            summary=marked.get(pk=summaries[covered]).summary if covered else "",
            summary_after_id=covered,
        )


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
            row.memo or "",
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
        memo=row.memo or "",
    )


def _turn_ends(way: Sequence[Message | branch.Step], *, whole: bool = True) -> dict[UUID, float]:
    """Each message that ends a turn, with when the next began. The last does if the way is `whole`."""
    ends: dict[UUID, float] = {step.id: after.seq for step, after in pairwise(way) if after.is_question}
    return ends | {way[-1].id: inf} if way and whole else ends


def _latest(conversation: Conversation) -> Session | None:
    return first(_newest_first(conversation))


@prepared
def _newest_first(conversation: Conversation) -> QuerySet[Session]:
    return Session.objects.filter(conversation=conversation, parent=None).order_by("-seq", "-created_at")[:1]
