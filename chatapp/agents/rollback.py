"""Making an agent what it was. That is a new version: none is ever taken back."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from chatapp.agents import members, rules, versions
from chatapp.agents.versions import FIELDS, MEMBERS, Snapshot
from chatapp.core.errors import Invalid
from chatapp.models import Agent, AgentVersion, ChatModel, Collection, User
from chatapp.models.transactions import writing
from chatapp.tools import catalogue

LEFT_ALONE = ("name", "selectable", "restricted", "groups", "public")
"""Who may use an agent, and by what name, is not undone along with how it answers."""


@dataclass(frozen=True)
class Plan:
    now: Snapshot
    then: Snapshot
    values: Mapping[str, Any]
    """What would be written, by field."""
    left_alone: list[str]
    """The fields that differ, and stay as they are now."""
    obstacles: list[str]


def plan(version: AgentVersion) -> Plan:
    agent = version.agent
    now, then = versions.current(agent), versions.read(version.snapshot)
    differing = versions.differing(now, then)
    values, obstacles = {}, list[str]()
    for key in differing:
        if key not in LEFT_ALONE:
            values[key] = _rows(agent, key, then[key], obstacles) if versions.is_relation(key) else then[key]
    usable = rules.usable_tools(catalogue.offered(agent.tenant_id), agent)
    obstacles += [
        f"The tool “{name}” is no longer on this server." for name in then["tools"] if name not in usable
    ]
    return Plan(now, then, values, [key for key in differing if key in LEFT_ALONE], obstacles)


def roll_back(version: AgentVersion, author: User | None) -> Agent:
    """Raises `Invalid` if something that it used is gone, or if there is nothing to undo."""
    with writing():
        agent = version.agent = Agent.objects.select_for_update(no_key=True).get(pk=version.agent_id)
        versions.catch_up([agent])
        planned = plan(version)
        if planned.obstacles:
            raise Invalid(" ".join(["Nothing was changed.", *planned.obstacles]))
        for key, value in planned.values.items():
            if key == MEMBERS:
                members.replace(agent, value)
            elif FIELDS[key].many_to_many:
                getattr(agent, key).set(value)
            else:
                setattr(agent, key, next(iter(value), None) if FIELDS[key].is_relation else value)
        agent.save()
        if not versions.record([agent], f"Rolled back to version {version.number}", author):
            raise Invalid(f"“{agent}” already answers as version {version.number} did.")
    return agent


def _rows(agent: Agent, key: str, value: Any, obstacles: list[str]) -> list[Any]:
    """A row that was deleted and made anew is found by its name."""
    offers: dict[object, tuple[str, Any]] = {
        Agent: ("member", Agent.objects.filter(tenant=agent.tenant_id)),
        ChatModel: ("model", ChatModel.objects.offered_to(agent.tenant_id)),
        Collection: ("collection", Collection.objects.shared().filter(tenant=agent.tenant_id)),
    }
    noun, offered = offers[Agent if key == MEMBERS else FIELDS[key].related_model]
    found = []
    for each in versions.references(value):
        named = list(offered.filter(pk=each["id"])) or list(offered.filter(name=each["name"])[:2])
        if len(named) == 1:
            found += named
        else:
            obstacles.append(f"The {noun} “{each['name']}” is gone. Add one of that name to roll back.")
    return list(dict.fromkeys(found))
