"""Setting and removing a budget as whoever runs the installation."""

from dataclasses import dataclass
from decimal import Decimal

from django.core.exceptions import ValidationError
from django.db.models import QuerySet

from chatapp import audit
from chatapp.budgets import locks
from chatapp.core.errors import Invalid, NotFound
from chatapp.models import ApiToken, Budget, Tenant, User
from chatapp.models.transactions import writing


@dataclass(frozen=True)
class Holder:
    tenant: Tenant
    scope: str
    user: User | None = None
    token: ApiToken | None = None

    def budgets(self, per: str) -> QuerySet[Budget]:
        return Budget.objects.filter(**vars(self), per=per)


def put(holder: Holder, per: str, tokens: int | None, cost: Decimal | None, *, locked: bool) -> Budget:
    """It takes the place of whatever the holder had for that period."""
    budget = Budget(**vars(holder), per=per, tokens=tokens, cost=cost, locked=locked)
    try:
        budget.clean_fields()
    except ValidationError as error:
        field, [fault, *_] = next(iter(error.message_dict.items()))
        raise Invalid(f"{field}: {fault}") from None
    with writing():
        locks.tenants([holder.tenant.pk])
        if before := holder.budgets(per).order_by("locked").last():
            budget.pk = before.pk
            holder.budgets(per).exclude(pk=before.pk).delete()
        budget.save()
        _record("budget.changed" if before else "budget.added", budget)
    return budget


def remove(holder: Holder, per: str) -> None:
    with writing():
        if not (budgets := list(holder.budgets(per))):
            raise NotFound(f"There is no such budget per {per}.")
        for budget in budgets:
            _record("budget.deleted", budget)
            budget.delete()


def _record(action: str, budget: Budget) -> None:
    cost = None if budget.cost is None else str(budget.cost)
    audit.record(None, action, budget, per=budget.per, tokens=budget.tokens, cost=cost)
