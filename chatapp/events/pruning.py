"""Old events repeat what the messages hold, and only a client that was away needs them."""

from datetime import timedelta
from uuid import UUID

from django.db.models import F, Max, Min
from django.utils import timezone

from chatapp.models import Conversation, Event, Run
from chatapp.models.transactions import writing

KEEP = timedelta(days=1)


def prune() -> None:
    """Drop the part of each log that ends with a run that finished more than `KEEP` ago."""
    old = Run.objects.filter(
        finished_at__lt=timezone.now() - KEEP, finished_seq__gt=F("conversation__pruned_seq")
    )
    for conversation_id, last in old.values_list("conversation").annotate(last=Max("finished_seq")):
        _prune_to(conversation_id, last)


def _prune_to(conversation_id: UUID, last: int) -> None:
    with writing():
        conversation = Conversation.objects.select_for_update().filter(pk=conversation_id).first()
        if conversation is None:
            return
        # The text of a message that is still streaming is nowhere but in the log.
        if needed := conversation.messages.filter(status="streaming").aggregate(seq=Min("seq"))["seq"]:
            last = min(last, needed - 1)
        if last > conversation.pruned_seq:
            Event.objects.filter(conversation=conversation, seq__lte=last).delete()
            Conversation.objects.filter(pk=conversation_id).update(pruned_seq=last)
