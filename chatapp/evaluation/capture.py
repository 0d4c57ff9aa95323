"""Making a test case of a moment in a conversation."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from chatapp.conversations import branch, sessions
from chatapp.core.errors import Invalid, RateLimited
from chatapp.core.text import shorten
from chatapp.engine.messages import RESERVED_NAMES
from chatapp.evaluation import cases
from chatapp.evaluation.cases import Check, Kind, Turn
from chatapp.models import Case, CaseResult, Conversation, Feedback, Message
from chatapp.runs.screening import Screen

_COMMENT_CHARS = 1_500


@dataclass(frozen=True)
class Draft:
    case: Case
    """Not saved, and in no set."""
    conversation: Conversation
    last_id: UUID
    answer: str
    """What was answered then. It is shown, and not copied."""
    complaint: Feedback | None
    omissions: list[str]
    earlier_questions: list[Message]


def draft(conversation: Conversation, message_id: UUID | None = None) -> Draft:
    """Of the turn with this message, on whichever branch, or else of the latest. Raises `Invalid`."""
    if CaseResult.objects.filter(conversation=conversation).exists():
        # A copy of a copy could not be traced to the user whose words it holds.
        raise Invalid("The conversation is a test case's already. Edit that case.")
    if (last := message_id or conversation.head_id) is None:
        raise Invalid("The conversation has no question.")
    while call := conversation.messages.filter(pk=last).values_list("parent_message", flat=True).first():
        last = call  # A member's work is part of the turn that asked for it.
    if not conversation.messages.filter(pk=last).exists():
        raise Invalid("There is no such message.")
    way = branch.ending_at(last, turns=cases.TURNS, chars=cases.HISTORY_CHARS + cases.QUESTION_CHARS)
    if not (starts := [index for index, message in enumerate(way) if message.is_question]):
        raise Invalid("No question comes before this answer.")
    before, turn = way[: starts[-1]], way[starts[-1] :]
    asked = [message for message in turn if message.role == "user"]
    question = _question(asked)
    remembered = _since_clearing(conversation, before, turn[0])
    kept = _latest_that_fit([message for message in remembered if _is_kept(message)])
    complaint = Feedback.objects.filter(message__in=[each.id for each in turn], rating="down").first()
    omissions = []
    if any(message.attachments for message in [*remembered, *asked]):
        omissions.append("Attachments are not copied. Paste in the text that the question needs.")
    if any(message.redacted_at for message in remembered):
        omissions.append("Redacted messages are left out.")
    if len(kept) < sum(map(_is_kept, remembered)) or (remembered is before and way[0].previous_id):
        omissions.append("The oldest turns are left out, since a case has no room for them.")
    copied = [*(message.id for message in [*kept, *asked]), *([complaint.pk] if complaint else [])]
    case = Case(
        tenant_id=conversation.tenant_id,
        instructions=conversation.instructions,
        history=cases.stored(map(_as_turn, kept)),
        question=question,
        checks=cases.stored(_checks_for(complaint, conversation)),
        source_id=conversation.id,
        source_messages=list(map(str, copied)),
        source_user_id=conversation.user_id,
    )
    answer = next((message.content for message in reversed(turn) if message.role == "assistant"), "")
    others = [way[index] for index in starts[:-1] if not way[index].redacted_at]
    return Draft(case, conversation, turn[-1].id, answer, complaint, omissions, others)


def _question(asked: Sequence[Message]) -> str:
    """With what the user added while it was being answered."""
    if asked[0].redacted_at:
        raise Invalid("The question has been redacted.")
    question = "\n\n".join(message.content for message in asked if not message.redacted_at).strip()
    if not question:
        raise Invalid("The question is only attachments, which a case cannot hold.")
    if len(question) > cases.QUESTION_CHARS:
        raise Invalid(
            f"The question is longer than the {cases.QUESTION_CHARS:,} characters that a case holds."
        )
    return question


def _since_clearing(conversation: Conversation, before: list[Message], question: Message) -> list[Message]:
    if cleared := sessions.cleared_along(conversation, before, question):
        return before[[message.id for message in before].index(cleared[-1]) + 1 :]
    return before


def _is_kept(message: Message) -> bool:
    if message.redacted_at or message.status == "interrupted":
        return False
    return (
        message.tool_name not in RESERVED_NAMES if message.role == "tool" else bool(message.content.strip())
    )


def _latest_that_fit(messages: Sequence[Message]) -> Sequence[Message]:
    """Whole turns only."""
    chars, start = 0, len(messages)
    for index in reversed(range(len(messages))):
        chars += _as_turn(messages[index]).chars
        if chars > cases.HISTORY_CHARS or len(messages) - index > cases.TURNS:
            break
        if messages[index].is_question or index == 0:
            start = index
    return messages[start:]


def _as_turn(message: Message) -> Turn:
    if message.role == "tool":
        return Turn("tool", message.content.strip(), message.tool_name, message.tool_arguments or "{}")
    return Turn(message.role, message.content.strip())


def _checks_for(complaint: Feedback | None, conversation: Conversation) -> list[Check]:
    if not (complaint and complaint.comment.strip()):
        return []
    try:  # A comment is stored as it was typed, and now a model is to read it.
        said = shorten(Screen(conversation.agent).text("comment", complaint.comment), _COMMENT_CHARS)
    except RateLimited as busy:
        raise Invalid(busy.message) from None
    return [Check(Kind.JUDGE, f"The answer gives no cause for this complaint about an earlier one: {said}")]
