"""Rating an answer of one's own conversation."""

from collections.abc import Sequence
from uuid import UUID

from django.utils import timezone
from django.utils.translation import gettext as _

from chatapp.conversations import queries
from chatapp.core.errors import Invalid, NotFound, TooLarge
from chatapp.core.text import clean, shorten
from chatapp.events import log
from chatapp.events.records import FeedbackRecord
from chatapp.events.types import FeedbackChanged
from chatapp.models import Conversation, Feedback, Message, User
from chatapp.models.transactions import writing

COMMENT_CHARS = 5_000


def find(user: User, message_id: str | UUID) -> FeedbackRecord | None:
    return _stored(_answer(user, message_id))


def give(
    user: User, message_id: str | UUID, rating: str, categories: Sequence[str] = (), comment: str = ""
) -> FeedbackRecord:
    """It replaces all that was said of this answer before."""
    answer = _answer(user, message_id)
    if rating not in Feedback.Rating.values:
        raise Invalid(_("rating: must be up or down."))
    if unknown := set(categories) - set(Feedback.Category.values):
        names = {"name": shorten(clean(min(unknown)), 80), "known": ", ".join(Feedback.Category.values)}
        raise Invalid(_("categories: “%(name)s” is none of %(known)s.") % names)
    if categories and rating == Feedback.Rating.UP:
        raise Invalid(_("categories: they say what is wrong, and so go only with the rating down."))
    if len(comment := clean(comment).replace("\r\n", "\n").strip()) > COMMENT_CHARS:
        raise TooLarge(_("comment: holds up to %(most)s characters.") % {"most": f"{COMMENT_CHARS:,}"})
    row = Feedback(
        message=answer,
        conversation_id=answer.conversation_id,
        rating=rating,
        categories=" ".join(name for name in Feedback.Category.values if name in categories),
        comment=comment,
        updated_at=timezone.now(),
    )
    given = FeedbackRecord.of(row)
    with writing():
        conversation = log.lock(answer.conversation_id)
        if _stored(answer) != given:
            row.save()
            log.record(conversation, FeedbackChanged(message_id=answer.id, feedback=given))
    return given


def remove(user: User, message_id: str | UUID) -> None:
    answer = _answer(user, message_id)
    with writing():
        conversation = log.lock(answer.conversation_id)
        given = Feedback.objects.filter(message=answer)
        # Emptying it first takes it out of the dashboard's sums, which keep what is merely deleted.
        if given.update(rating=""):
            given.delete()
            log.record(conversation, FeedbackChanged(message_id=answer.id, feedback=None))


def along(messages: Sequence[Message]) -> list[FeedbackRecord]:
    """In one query, and in their order. The caller has checked access."""
    answers = [message.id for message in messages if message.role == "assistant"]
    found = Feedback.objects.in_bulk(answers)
    return [FeedbackRecord.of(found[each]) for each in answers if each in found]


def _stored(answer: Message) -> FeedbackRecord | None:
    return next(iter(along([answer])), None)


def _answer(user: User, message_id: str | UUID) -> Message:
    missing = _("There is no such message.")
    own = Message.objects.filter(conversation__in=Conversation.objects.visible_to(user))
    fields = "conversation", "role", "status", "parent_message"
    if (message := own.filter(pk=queries.parse_id(message_id, missing)).only(*fields).first()) is None:
        raise NotFound(missing)
    if message.role != "assistant" or message.parent_message_id:
        raise Invalid(_("Only an answer can be rated: not a question, a tool call or a member's work."))
    if message.status == "streaming":
        raise Invalid(_("This answer is still being written."))
    return message
