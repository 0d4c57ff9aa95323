"""A search of all of a user's messages and titles, a page at a time."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from chatapp.conversations import cursors
from chatapp.conversations.search import index, indexing, snippets, words
from chatapp.models import Conversation, Message, User
from chatapp.models.transactions import reading

PAGE = 20
MOST_PER_PAGE = 100
CATCH_UP_SECONDS = 0.5
_AMONG_TITLES = "t"


@dataclass(frozen=True)
class Hit:
    conversation_id: UUID
    title: str
    archived: bool
    message_id: UUID | None
    """None where the title was found."""
    role: str | None
    created_at: datetime
    snippet: list[snippets.Part]


@dataclass(frozen=True)
class Hits:
    items: list[Hit]
    next: str | None
    indexing: bool
    """Some of the user's messages are not in the index yet, as after a large import."""


def find(
    user: User, search: str, *, evals: bool = False, cursor: str | None = None, limit: int = PAGE
) -> Hits:
    """Titles first, then the messages of all branches; the newest first."""
    wanted = words.wanted_by(words.checked(search))
    after = None
    if cursor:
        after = cursor.startswith(_AMONG_TITLES), *cursors.parse(cursor.removeprefix(_AMONG_TITLES))
    if not wanted:
        return Hits([], None, False)
    behind = not indexing.catch_up(user, CATCH_UP_SECONDS)
    among = Conversation.objects.visible_to(user)
    if not evals:
        among = among.filter(is_eval=False)
    with reading():
        places = index.places(user, wanted, among, after, limit + 1)
        found = _titles([id for is_title, id in places[:limit] if is_title], wanted)
        found |= _messages([id for is_title, id in places[:limit] if not is_title], wanted)
    items = [found[id] for _, id in places[:limit]]
    if len(places) <= limit:
        return Hits(items, None, behind)
    is_title, last_id = places[limit - 1]
    return Hits(items, _AMONG_TITLES * is_title + cursors.after(items[-1].created_at, last_id), behind)


def _titles(ids: list[UUID], wanted: words.Wanted) -> dict[UUID, Hit]:
    rows = Conversation.objects.filter(pk__in=ids).values_list("id", "title", "archived", "created_at")
    return {
        id: Hit(id, title, archived, None, None, created_at, snippets.of(title, wanted))
        for id, title, archived, created_at in rows
    }


def _messages(ids: list[UUID], wanted: words.Wanted) -> dict[UUID, Hit]:
    rows = Message.objects.filter(pk__in=ids).values_list(
        "conversation", "conversation__title", "conversation__archived", "id", "role", "created_at", "content"
    )
    return {
        id: Hit(conversation_id, title, archived, id, role, created_at, snippets.of(content, wanted))
        for conversation_id, title, archived, id, role, created_at, content in rows.iterator(PAGE)
    }
