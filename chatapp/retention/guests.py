"""Guests do not stay."""

from contextlib import suppress
from datetime import timedelta

from django.db.models import Exists, OuterRef
from django.utils import timezone

from chatapp.accounts import guests
from chatapp.core.errors import Forbidden, NotFound
from chatapp.models import Conversation, Run, User
from chatapp.models.transactions import writing
from chatapp.runs import actions, leaving

AT_ONCE = 500


def end(tenant_id: int) -> int:
    """Sign a tenant's guests out for good and stop their answers. Returns how many there were."""
    theirs = User.objects.filter(tenant=tenant_id, is_guest=True)
    with writing():
        ended = theirs.filter(is_active=True).update(is_active=False)
    busy = Run.objects.unfinished().filter(user__in=theirs).values_list("conversation", flat=True)
    for conversation_id in sorted(set(busy)):
        with suppress(NotFound):
            actions.stop_all(conversation_id)
    return ended


def erase_idle() -> int:
    """Those who have written nothing for `guests.IDLE_DAYS`, with all that is theirs. Returns how many."""
    since = timezone.now() - timedelta(guests.IDLE_DAYS)
    lately = Conversation.with_deleted.filter(user=OuterRef("pk"), updated_at__gte=since)
    idle = User.objects.filter(
        ~Exists(lately), date_joined__lt=since, is_guest=True, tenant__legal_hold=False
    )
    erased = 0
    for user_id in list(idle.order_by("pk").values_list("pk", flat=True)[:AT_ONCE]):
        with suppress(Forbidden):  # A hold that has just begun.
            leaving.delete_users([user_id])
            erased += 1
    return erased
