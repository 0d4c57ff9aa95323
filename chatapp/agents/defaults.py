"""What every installation and every tenant starts with."""

from functools import cache
from pathlib import Path

from django.core.exceptions import ValidationError
from django.db.models import QuerySet

from chatapp.agents import files, members, versions
from chatapp.core.errors import Invalid
from chatapp.models import Agent, Membership, Tenant
from chatapp.models.prepared import first, prepared
from chatapp.models.transactions import writing

_SHIPPED = "Shipped with chatapp"


def tenant(slug: str) -> Tenant:
    """Find a tenant, or create it with the shipped agents."""
    if (found := existing_tenant(slug)) is None:
        with writing():
            found, is_new = Tenant.objects.get_or_create(slug=slug)
            if is_new:
                furnish(found)
    assistant(found.pk)
    return found


def existing_tenant(slug: str) -> Tenant | None:
    try:
        Tenant(slug=slug).clean_fields()
    except ValidationError:
        raise Invalid(
            f"{slug!r} cannot name a tenant: use up to 50 letters, digits, hyphens and underscores."
        ) from None
    return Tenant.objects.filter(slug=slug).first()


def furnish(new: Tenant) -> None:
    """Give a tenant the shipped agents. That happens once, so those that it deletes stay deleted."""
    created = Agent.objects.bulk_create(each.unsaved(tenant=new) for each in shipped())
    agents = {agent.name: agent for agent in created}
    Membership.objects.bulk_create(
        seat
        for each in shipped()
        for seat in members.seats(agents[each.name], [agents[name] for name in each.members])
    )
    versions.record(created, _SHIPPED)


def assistant(tenant_id: int) -> Agent:
    if (agent := first(named(tenant_id, Agent.DEFAULT))) is None:
        fields = next(dict(each.fields) for each in shipped() if each.name == Agent.DEFAULT)
        agent = Agent.objects.get_or_create(tenant_id=tenant_id, name=Agent.DEFAULT, defaults=fields)[0]
        versions.record([agent], _SHIPPED)
    return agent


@prepared
def named(tenant_id: int, name: str) -> QuerySet[Agent]:
    """The tenant's agent of that name, whoever may use it."""
    return Agent.objects.filter(tenant=tenant_id, name=name)


@cache
def shipped() -> tuple[files.Definition, ...]:
    reading = files.read([Path(__file__).with_name("shipped.yaml")])
    if reading.problems:
        raise Invalid(f"The shipped agents cannot be read. {reading.problems[0]}")
    return reading.definitions
