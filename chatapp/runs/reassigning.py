"""Giving a conversation to another user of its tenant."""

from uuid import UUID

from django.db.models import Sum

from chatapp.conversations.search import index
from chatapp.core.errors import Invalid
from chatapp.events import lists, log
from chatapp.knowledge.attachments import uploads
from chatapp.models import Collection, Conversation, Origin, User
from chatapp.models.transactions import writing
from chatapp.runs import actions


def reassign(conversation_id: UUID, heir: User) -> bool:
    """Returns whether it was another's. The caller has checked access to both.

    What was the old owner's own does not go with it: their folder and pin, their trust in tools, their links,
    and their spending in the ledger.
    """
    with writing():
        conversation = log.lock(conversation_id)
        if heir.tenant_id != conversation.tenant_id:
            raise Invalid(f"{heir} belongs to another tenant.")
        if heir.pk == (former_id := conversation.user_id):
            return False
        actions.stop_all(conversation_id)  # They act with the old owner's rights, headers and budget.
        _move_attachments(conversation, heir)
        Conversation.objects.filter(pk=conversation_id).update(
            user=heir, folder=None, pinned=False, unread=True, always_approved=[]
        )
        conversation.runs.update(user=heir, token=None, client_id=None)
        conversation.shares.all().delete()
        Origin.objects.filter(conversation=conversation).delete()
        index.hand_over(conversation_id, heir.pk)
        # Whoever follows it must now ask for a snapshot, which the old owner does not get.
        log.restart(log.lock(conversation_id))
        for user_id in former_id, heir.pk:
            lists.note(user_id, [conversation_id])
        return True


def _move_attachments(conversation: Conversation, heir: User) -> None:
    conversation.attachments.unsent().update(conversation=None)
    if size := conversation.attachments.aggregate(size=Sum("size", default=0))["size"]:
        uploads.lock(heir)
        uploads.check_room(heir, size)
    conversation.attachments.update(user=heir)
    Collection.objects.filter(conversation=conversation).update(owner=heir)
