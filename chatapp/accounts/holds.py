"""A tenant's legal hold, under which nothing of its conversations is erased."""

from typing import Any

from django.db.models import Q, QuerySet
from django.db.models.signals import pre_delete

from chatapp.core.errors import Forbidden
from chatapp.models import Conversation, Tenant, User

HELD = "A legal hold is in place, so nothing can be erased."


def applies_to(*tenant_ids: int) -> bool:
    return Tenant.objects.filter(pk__in=tenant_ids, legal_hold=True).exists()


def check(*tenant_ids: int) -> None:
    if applies_to(*tenant_ids):
        raise Forbidden(HELD)


def reachable() -> QuerySet[Conversation]:
    """What staff may open: also the conversations that their owners have deleted under a hold."""
    held = Tenant.objects.filter(legal_hold=True).values("pk")
    return Conversation.with_deleted.filter(Q(deleted_at=None) | Q(tenant__in=held))


def enforce() -> None:
    """By a signal, so that it holds for every path and cascade, those that forget to ask too."""
    for model in Conversation, User, Tenant:
        pre_delete.connect(_refuse, sender=model)


def _refuse(instance: Conversation | User | Tenant, **_: Any) -> None:
    check(instance.pk if isinstance(instance, Tenant) else instance.tenant_id)
