"""Erasing the conversations whose last message is older than their tenant keeps any."""

from datetime import timedelta
from functools import partial

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from chatapp import audit
from chatapp.core.errors import Forbidden
from chatapp.events import lists
from chatapp.events.hub import hub
from chatapp.knowledge.ingest.pacing import paced
from chatapp.models import Conversation, Tenant

AT_ONCE = 100


def older_than(tenant_id: int, days: int) -> QuerySet[Conversation]:
    return Conversation.with_deleted.filter(
        tenant=tenant_id, updated_at__lt=timezone.now() - timedelta(days=days)
    )


def erase_some() -> bool:
    """A batch of the first tenant that has any. Returns whether there was one."""
    limited = Tenant.objects.filter(legal_hold=False, retention_days__isnull=False)
    return any(days and _erase_batch(key, days) for key, days in limited.values_list("pk", "retention_days"))


def _erase_batch(tenant_id: int, days: int) -> int:
    # Each transaction asks again: a hold, a longer period or a new message may have come meanwhile.
    unchanged = Tenant.objects.filter(pk=tenant_id, legal_hold=False, retention_days=days)
    due = older_than(tenant_id, days).filter(running=False)
    erased = 0
    try:
        for key in list(due.order_by("updated_at").values_list("pk", flat=True)[:AT_ONCE]):
            with paced():
                if not unchanged.exists():
                    break
                if conversation := due.select_for_update(skip_locked=True).filter(pk=key).first():
                    lists.note(conversation.user_id, [key])
                    conversation.delete()
                    transaction.on_commit(partial(hub.announce_deletion_from_thread, key))
                    erased += 1
    except Forbidden:  # A hold that began within the transaction.
        pass
    finally:
        if erased:
            audit.record(None, "conversations.expired", tenant_id=tenant_id, count=erased, days_kept=days)
    return erased
