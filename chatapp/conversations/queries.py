"""Finding a user's conversations. Another's conversation is no different from one that does not exist."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db import connection
from django.db.models import BooleanField, F, Func, Q, QuerySet, Value

from chatapp.conversations import cursors
from chatapp.conversations.search import index, indexing, words
from chatapp.core.errors import Invalid, NotFound
from chatapp.events.replay import NO_SUCH_CONVERSATION
from chatapp.events.types import ConversationUpdated
from chatapp.models import Agent, Conversation, User
from chatapp.models.prepared import first, prepared

PAGE = 50
MOST_PER_PAGE = 200
CATCH_UP_SECONDS = 5


@dataclass(frozen=True)
class Summary:
    id: UUID
    title: str
    agent: str
    archived: bool
    created_at: datetime
    updated_at: datetime
    pinned: bool
    folder_id: UUID | None
    running: bool
    waiting: bool
    """For an approval. It is running too."""
    unread: bool
    is_eval: bool


@dataclass(frozen=True)
class Page:
    items: list[Summary]
    next: str | None


def parse_id(value: str | UUID, missing: str) -> UUID:
    try:
        return value if isinstance(value, UUID) else UUID(value)
    except ValueError:
        raise NotFound(missing) from None


def find(user: User, conversation_id: str | UUID, *, lock: bool = False) -> Conversation:
    if (conversation := first(_own(user, parse_id(conversation_id, NO_SUCH_CONVERSATION), lock))) is None:
        raise NotFound(NO_SUCH_CONVERSATION)
    conversation.user = user  # This very object, which knows by which token it acts.
    return conversation


@prepared
def _own(user: User, conversation_id: UUID, lock: bool) -> QuerySet[Conversation]:
    own = Conversation.objects.visible_to(user).filter(pk=conversation_id)
    # PostgreSQL would not join anew to a row that has changed while it waited for the lock.
    return own.select_for_update() if lock else own.select_related("agent", "model")


def find_to_follow(user: User, conversation_id: str, after: int | None) -> UUID:
    conversation = find(user, conversation_id)
    if after is not None and after > conversation.seq:
        raise Invalid(f"after: the conversation's last event is {conversation.seq}.")
    return conversation.id


def recent(
    user: User,
    *,
    search: str = "",
    archived: bool = False,
    evals: bool = False,
    cursor: str | None = None,
    limit: int = PAGE,
) -> Page:
    """The most recently active first."""
    found = Conversation.objects.visible_to(user).filter(archived=archived)
    if not evals:
        found = found.filter(is_eval=False)
    if search := words.checked(search):
        found = found.filter(_matching(user, search))
    return page_of(found, cursor, limit)


def page_of(found: QuerySet[Conversation], cursor: str | None, limit: int = PAGE) -> Page:
    if cursor:
        updated_at, last_id = cursors.parse(cursor)
        found = found.filter(updated_at__lte=updated_at).exclude(updated_at=updated_at, id__gte=last_id)
    items = summaries(found.order_by("-updated_at", "-id")[: limit + 1])
    if len(items) <= limit:
        return Page(items, None)
    last = items[limit - 1]
    return Page(items[:limit], cursors.after(last.updated_at, last.id))


def summaries(found: QuerySet[Conversation]) -> list[Summary]:
    return summaries_from(summary_rows(found))


def summary_rows(found: QuerySet[Conversation]) -> QuerySet[Conversation, tuple[Any, ...]]:
    return found.values_list("id", "title", "agent__name", *(field.name for field in fields(Summary)[3:]))


def summaries_from(rows: Iterable[tuple[Any, ...]]) -> list[Summary]:
    return [Summary(id, title, agent or Agent.DEFAULT, *rest) for id, title, agent, *rest in rows]


def _matching(user: User, search: str) -> Q:
    """A title is also found by any part of it."""
    if not (wanted := words.wanted_by(search)):
        return holds("title", search)
    indexing.catch_up(user, CATCH_UP_SECONDS)
    return Q(pk__in=index.conversation_ids(user, wanted)) | holds("title", search)


def holds(field: str, phrase: str) -> Q:
    """`icontains`, which on SQLite would fold the case of ASCII letters only."""
    if connection.vendor != "sqlite" or phrase.isascii():
        return Q((f"{field}__icontains", phrase))
    connection.ensure_connection()
    connection.connection.create_function("holds_folded", 2, _holds_folded, deterministic=True)
    return Q(Func(F(field), Value(phrase.casefold()), function="holds_folded", output_field=BooleanField()))


def _holds_folded(text: str | None, folded_phrase: str) -> bool:
    return text is not None and folded_phrase in text.casefold()


def settings_of(conversation: Conversation) -> ConversationUpdated:
    return ConversationUpdated(
        title=conversation.title,
        agent=conversation.agent.name if conversation.agent else Agent.DEFAULT,
        model=conversation.model.name if conversation.model else None,
        instructions=conversation.instructions,
        archived=conversation.archived,
        locked=conversation.locked_at is not None,
        always_approved=conversation.always_approved,
    )
