"""A tenant's legal hold, under which nothing of its conversations is erased."""

from chatapp.core.errors import Forbidden
from chatapp.models import Tenant

HELD = "A legal hold is in place, so nothing can be erased."


def check(*tenant_ids: int) -> None:
    if Tenant.objects.filter(pk__in=tenant_ids, legal_hold=True).exists():
        raise Forbidden(HELD)
