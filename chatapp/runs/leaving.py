"""Deleting users with all that they own. It is in this layer since their runs must stop first."""

from collections.abc import Sequence
from contextlib import suppress

from django.db.models import QuerySet

from chatapp import audit
from chatapp.accounts import holds, traces, users
from chatapp.core.errors import Forbidden, NotFound
from chatapp.knowledge import collections
from chatapp.knowledge.ingest import leftovers
from chatapp.models import (
    ApiToken,
    Attachment,
    Collection,
    Conversation,
    Document,
    Import,
    Message,
    Run,
    Share,
    User,
)
from chatapp.models.listing import ListChange
from chatapp.models.transactions import writing
from chatapp.runs import actions, case_copies

_CLEARINGS_AT_ONCE = 50


def contents(rows: QuerySet[User]) -> dict[str, int]:
    """How much would go with them."""
    theirs = Conversation.with_deleted.filter(user__in=rows)
    own = Document.objects.filter(collection__owner__in=rows, collection__conversation=None)
    return {
        "conversations": theirs.count(),
        "messages": Message.objects.filter(conversation__in=theirs).count(),
        "runs": Run.objects.filter(conversation__in=theirs).count(),
        "attachments": Attachment.objects.filter(user__in=rows).count(),
        "documents of their own": own.count(),
        "shared links": Share.objects.filter(conversation__in=theirs).count(),
        "test cases": case_copies.cases_of(list(rows.values_list("pk", flat=True))).count(),
        "API tokens": ApiToken.objects.filter(user__in=rows).count(),
    }


def delete_users(user_ids: Sequence[int], *, by: User | None = None) -> None:
    """In many short transactions, so that other people's answers go on meanwhile.

    With `by`, it is recorded as that user's doing. The console records its own.
    """
    leaving = User.objects.filter(pk__in=user_ids)
    with writing():
        if users.are_the_last_superusers(user_ids, lock=True):
            raise Forbidden(users.LAST_SUPERUSER)
        holds.check(*set(leaving.values_list("tenant", flat=True)))
        if by:
            audit.record_each(by, "user.deleted", leaving)
        leaving.update(is_active=False)  # So that they start nothing new meanwhile.
        Import.objects.filter(user__in=user_ids).delete()  # One under way would go on adding conversations.
    traces.remove(user_ids)
    case_copies.forget_users(user_ids)
    busy = Run.objects.unfinished().filter(user__in=user_ids).values_list("conversation", flat=True)
    for conversation_ids in (
        busy,
        Conversation.objects.filter(user__in=user_ids).values_list("pk", flat=True),
    ):
        for conversation_id in conversation_ids:
            with suppress(NotFound):
                actions.delete_conversation(conversation_id)
    for collection in Collection.objects.filter(owner__in=user_ids):
        collections.delete(collection)
    with writing():
        leaving.delete()
        ListChange.objects.filter(user_id__in=user_ids).delete()
    for _ in range(_CLEARINGS_AT_ONCE):  # The worker clears away the rest of a large collection.
        if not leftovers.clear_some():
            break
