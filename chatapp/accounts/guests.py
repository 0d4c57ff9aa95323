"""Visitors without an account. Ending and erasing them is in `retention.guests`."""

import secrets

from django.contrib.auth.hashers import make_password
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from chatapp.accounts import attempts
from chatapp.core.errors import Forbidden, NotFound, RateLimited
from chatapp.models import Agent, Budget, Tenant, User
from chatapp.models.transactions import writing

IDLE_DAYS = 7
PER_ADDRESS = attempts.Limit("guests of an address", 10, 3600)
PER_TENANT = attempts.Limit("guests of a tenant", 30, 60)
MOST = 10_000
FIRST_BUDGET_TOKENS = 100_000


def hosts() -> QuerySet[Tenant]:
    """The tenants that take guests now. Without their budget they would spend with no limit."""
    budgeted = Budget.objects.filter(scope=Budget.Scope.GUESTS).values("tenant")
    offering = Agent.objects.filter(public=True, restricted=False).values("tenant")
    return Tenant.objects.filter(pk__in=budgeted, allows_guests=True).filter(pk__in=offering)


def host(slug: str) -> Tenant:
    """One answer for a tenant that takes none and for one that does not exist."""
    if (tenant := hosts().filter(slug=slug).first()) is None:
        raise NotFound(_("This link takes no guests."))
    return tenant


def usual_host() -> Tenant | None:
    """For the sign-in page, which knows no tenant and must list none: the default one, or the only host."""
    found = list(hosts()[:2])
    return hosts().filter(slug=Tenant.DEFAULT).first() if len(found) > 1 else next(iter(found), None)


def admit(slug: str, address: str) -> User:
    attempts.take(PER_ADDRESS.of(address), PER_TENANT.of(slug))
    with writing():
        # The lock keeps guests from being switched off between the check and the commit.
        list(Tenant.objects.select_for_update(no_key=True).filter(slug=slug))
        tenant = host(slug)
        if tenant.users.filter(is_guest=True, is_active=True).count() >= MOST:
            raise RateLimited(_("There are too many guests just now. Try again later."))
        name = f"guest-{secrets.token_hex(6)}"
        return User.objects.create(tenant=tenant, username=name, password=make_password(None), is_guest=True)


def provide_budget(tenant: Tenant) -> Budget | None:
    """Returns the modest one that it made, if the guests had none."""
    if tenant.budgets.filter(scope=Budget.Scope.GUESTS).exists():
        return None
    return tenant.budgets.create(scope=Budget.Scope.GUESTS, per=Budget.Per.DAY, tokens=FIRST_BUDGET_TOKENS)


def check_welcome(tenant_id: int) -> None:
    if not hosts().filter(pk=tenant_id).exists():
        raise Forbidden(_("Guests cannot ask anything here at present."))


def refuse(user: User) -> None:
    if user.is_guest:
        raise Forbidden(_("This needs an account, and you are here as a guest."))
