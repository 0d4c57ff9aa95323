"""Pinning, moving, archiving and deleting, one conversation or many. A delete stops runs."""

from collections.abc import Sequence
from datetime import timedelta
from functools import partial
from typing import Literal
from uuid import UUID

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from chatapp.accounts import holds
from chatapp.conversations import actions as conversations
from chatapp.conversations import folders, locks, queries
from chatapp.core.errors import Invalid, NotFound, TooLarge
from chatapp.events import lists, statements
from chatapp.events.hub import hub
from chatapp.events.replay import NO_SUCH_CONVERSATION
from chatapp.models import Conversation, Tenant, User
from chatapp.models.transactions import writing
from chatapp.runs import actions

Action = Literal["pin", "unpin", "move", "archive", "unarchive", "read", "unread", "delete", "restore"]

MOST_AT_ONCE = 500
UNDO = timedelta(minutes=10)


def apply(user: User, action: Action, ids: Sequence[str | UUID], folder_id: str | UUID | None = None) -> int:
    """To all of them or, if one is not found, to none. Returns how many they are."""
    if len(ids) > MOST_AT_ONCE:
        raise TooLarge(_("Choose up to %(most)d conversations at once.") % {"most": MOST_AT_ONCE})
    if not ids:
        raise Invalid(_("Choose at least one conversation."))
    if folder_id is not None and action != "move":
        raise Invalid("folder_id: only `move` takes one.")
    wanted = {queries.parse_id(id, NO_SUCH_CONVERSATION) for id in ids}
    rows = Conversation.with_deleted.filter(pk__in=wanted)
    with writing():
        folder = None if folder_id is None else folders.find(user, folder_id, lock=True)
        found = _lock(user, wanted, restoring=action == "restore")
        match action:
            case "pin" | "unpin":
                rows.update(pinned=action == "pin")
            case "read" | "unread":
                rows.update(unread=action == "unread")
            case "move":
                rows.update(folder=folder)
            case "archive" | "unarchive":
                for each in found:
                    changes = conversations.Changes(archived=action == "archive")
                    conversations.save(each, conversations.apply(each, changes))
            case "delete":
                locks.check(*found)
                for each in found:
                    if each.running:
                        actions.stop_all(each.id)
                    transaction.on_commit(partial(hub.announce_deletion_from_thread, each.id))
                rows.update(deleted_at=timezone.now())
            case "restore":
                rows.update(deleted_at=None)
        lists.note(user.pk, wanted)
    return len(wanted)


def mark_seen(user: User, conversation_id: str) -> None:
    """A page says so whenever it is looked at, so this writes only if need be."""
    if (found := queries.find(user, conversation_id)).unread:
        with writing():
            if statements.update(Conversation, found.id, unread=False):
                lists.note(user.pk, [found.id])


def erase(user: User, conversation_id: str | UUID) -> None:
    """At once and for good. Under a legal hold it is only hidden, until the hold ends."""
    with writing():
        locks.check(found := queries.find(user, conversation_id, lock=True))
        if holds.applies_to(user.tenant_id):
            apply(user, "delete", [found.id])
        else:
            actions.delete_conversation(found.id)


def purge() -> None:
    """Erase what can no longer be restored, in one short transaction each."""
    held = Tenant.objects.filter(legal_hold=True)
    due = Conversation.with_deleted.filter(deleted_at__lte=timezone.now() - UNDO).exclude(tenant__in=held)
    for conversation_id in list(due.values_list("pk", flat=True)):
        with writing():
            if conversation := due.select_for_update().filter(pk=conversation_id).first():
                conversation.delete()


def _lock(user: User, wanted: set[UUID], *, restoring: bool) -> list[Conversation]:
    rows = Conversation.objects.all()
    if restoring:
        rows = Conversation.with_deleted.exclude(deleted_at__lte=timezone.now() - UNDO)
    found = list(rows.visible_to(user).filter(pk__in=wanted).select_for_update().order_by("id"))
    if len(found) == len(wanted):
        return found
    if restoring:
        late = _("A conversation can be restored only for %(minutes)d minutes after it was deleted.")
        raise NotFound(late % {"minutes": UNDO.seconds // 60})
    raise NotFound(NO_SUCH_CONVERSATION)
