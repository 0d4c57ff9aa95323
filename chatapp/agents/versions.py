"""Keeping what an agent was. Snapshots follow the model's fields, so a new field needs nothing here."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from django.db import transaction
from django.db.models import Field, Model, OuterRef, Q, Subquery
from django.db.models.signals import pre_delete
from django.dispatch import receiver

from chatapp.models import Agent, AgentVersion, ChatModel, Collection, Group, User
from chatapp.models.transactions import writing

Snapshot = Mapping[str, Any]
"""By field. Another row is `{"id", "name"}`, so that it can be named after it is gone."""

MEMBERS = "members"
FIELDS: Mapping[str, "Field[Any, Any]"] = {
    field.name: field
    for field in [*Agent._meta.concrete_fields, *Agent._meta.many_to_many]
    if field.name not in ("id", "tenant", "version")
}
KEYS = (*FIELDS, MEMBERS)


def record(agents: Iterable[Agent], note: str, author: User | None = None) -> list[Agent]:
    """Keep a version of each whose stored state is not its latest version's. Returns those.

    Call it once an agent's relations are written too. It sets `version`, also on the objects given.
    """
    given = {agent.pk: agent for agent in agents}
    with writing():
        list(Agent.objects.filter(pk__in=given).order_by("pk").select_for_update(no_key=True).values("pk"))
        latest = AgentVersion.objects.filter(agent=OuterRef("pk")).order_by("-number")
        stored = _with_relations().filter(pk__in=given)
        stored = stored.annotate(
            kept=Subquery(latest.values("snapshot")[:1]), number=Subquery(latest.values("number")[:1])
        )
        made = []
        for agent in stored:
            now, number = _snapshot(agent), agent.number or 0
            changed = differing(read(agent.kept), now) if number else []
            if changed or not number:
                number += 1
                made.append(
                    AgentVersion(
                        tenant_id=agent.tenant_id,
                        agent=given[agent.pk],
                        number=number,
                        snapshot=json.dumps(now, ensure_ascii=False),
                        changed=changed,
                        note=note,
                        author=author,
                    )
                )
            if agent.version != number:
                Agent.objects.filter(pk=agent.pk).update(version=number)
            given[agent.pk].version = number
        AgentVersion.objects.bulk_create(made)
    return [version.agent for version in made]


def record_missing() -> None:
    """For agents from before there were versions."""
    for agent in Agent.objects.filter(version=0).only("pk"):
        record([agent], "As it was when versions began")


def catch_up(agents: Iterable[Agent]) -> None:
    """Keep what was written straight to the database, before anything relies on the version's number."""
    record(agents, "Changed elsewhere")


def current(agent: Agent) -> Snapshot:
    return _snapshot(_with_relations().get(pk=agent.pk))


def read(text: str) -> Snapshot:
    """A field that has been added since has its default."""
    kept = json.loads(text)
    return {key: kept[key] if key in kept else _default(key) for key in KEYS}


def differing(one: Snapshot, other: Snapshot) -> list[str]:
    return [key for key in KEYS if _essence(key, one[key]) != _essence(key, other[key])]


def is_relation(key: str) -> bool:
    return key == MEMBERS or FIELDS[key].is_relation


def label(key: str) -> str:
    return str(FIELDS[key].verbose_name) if key in FIELDS else key


def references(value: Any) -> list[Mapping[str, str]]:
    """Of a relation, whether it holds none, one or several."""
    return value if isinstance(value, list) else [value] if value else []


def _with_relations() -> Any:
    single = [key for key, field in FIELDS.items() if field.many_to_one]
    several = [key for key, field in FIELDS.items() if field.many_to_many]
    return Agent.objects.select_related(*single).prefetch_related(*several, "memberships__member")


def _snapshot(agent: Agent) -> Snapshot:
    values: dict[str, Any] = {}
    for key, field in FIELDS.items():
        value = getattr(agent, key)
        if field.many_to_many:
            value = sorted(map(_reference, value.all()), key=lambda each: each["id"])
        elif field.is_relation and value:
            value = _reference(value)
        values[key] = value
    return values | {MEMBERS: [_reference(seat.member) for seat in agent.memberships.all()]}


def _reference(row: Any) -> dict[str, str]:
    return {"id": str(row.pk), "name": row.name}


def _default(key: str) -> Any:
    return [] if key == MEMBERS or FIELDS[key].many_to_many else FIELDS[key].get_default()


def _essence(key: str, value: Any) -> str:
    """As JSON, since Python takes `1` and `true` for equal. Renaming another row changes nothing."""
    return json.dumps(
        [each["id"] for each in references(value)] if is_relation(key) else value, sort_keys=True
    )


@receiver(pre_delete, sender=Agent)
@receiver(pre_delete, sender=ChatModel)
@receiver(pre_delete, sender=Collection)
@receiver(pre_delete, sender=Group)
def _notice_loss(sender: type[Model], instance: Any, **more: Any) -> None:
    """A deletion changes the agents that used the row, by whichever cascade it comes."""
    if sender is Collection and instance.owner_id:
        return
    paths = [key for key, field in FIELDS.items() if field.related_model is sender]
    using = Q(*((path, instance.pk) for path in paths or ["memberships__member"]), _connector=Q.OR)
    if agents := list(Agent.objects.filter(using).only("pk")):
        note = f"One of its {sender._meta.verbose_name_plural if paths else MEMBERS} was deleted"
        # No partial: Django logs a failure by the function's name, and would raise for want of one.
        transaction.on_commit(lambda: record(agents, note), robust=True)
