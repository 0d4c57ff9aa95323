"""Makes the database say what agent files say: all of it, or nothing."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Literal

from chatapp.agents import chat_models, defaults, files, members, rules, versions
from chatapp.core.errors import ChatError, Invalid
from chatapp.knowledge import collections
from chatapp.models import Agent, ChatModel, Tenant
from chatapp.models.transactions import writing
from chatapp.tools import catalogue, registry

Change = Literal["created", "updated", "unchanged"]


@dataclass
class Loaded:
    agent: Agent
    change: Change
    added_models: list[ChatModel]
    """Those of the agent's models whose names were new."""


def load(paths: Sequence[Path], tenant_slug: str) -> list[Loaded]:
    """Create or update the agents of these files, or raise `Invalid` with every problem, one a line."""
    reading = files.read(paths)
    # Before the transaction: schemas can be slow to check, and a running server would wait to write.
    problems = [*reading.problems, *islice(_breaches(reading, tenant_slug), files.PROBLEMS_PER_FILE)]
    with writing():
        tenant = defaults.tenant(tenant_slug)
        agents = {agent.name: agent for agent in tenant.agents.select_related("model", "fallback_model")}
        # Even after a problem, since a model exists once an earlier agent has added it.
        loaded = [_apply(each, tenant, agents.get(each.name), problems) for each in reading.definitions]
        if problems:
            order = {path: index for index, path in enumerate(paths)}
            problems.sort(key=lambda problem: (order[problem.place.path], problem.place.line or 0))
            raise Invalid("\n".join(["Nothing was loaded.", *map(str, problems)]))
        agents |= {each.agent.name: each.agent for each in loaded}
        for definition, each in zip(reading.definitions, loaded, strict=True):
            reseated = members.replace(each.agent, _members(definition, agents))
            if (
                _set_collections(each.agent, definition.collections) or reseated
            ) and each.change == "unchanged":
                each.change = "updated"
        versions.record([each.agent for each in loaded], "Loaded from a file")
    return loaded


def _breaches(reading: files.Reading, tenant_slug: str) -> Iterator[files.Problem]:
    if tenant := defaults.existing_tenant(tenant_slug):
        stored = {agent.name: agent for agent in tenant.agents.all()}
    else:
        stored = {each.name: each.unsaved() for each in defaults.shipped()}
    offered = catalogue.offered(tenant.pk) if tenant else registry.available()
    agents = dict.fromkeys([*(each.name for each in reading.definitions), *stored])
    for definition in reading.definitions:
        known = rules.Known(rules.usable_tools(offered, stored.get(definition.name)), agents)
        # A member may be defined in the part of a file that could not be read.
        unread = {*definition.unread, *(() if reading.is_whole else ["members"])}
        for breach in rules.breaches(definition.unsaved(), definition.members, known, unread):
            yield files.Problem(definition.place(breach.key, breach.path), f"{breach.key}: {breach.cause}")


def _apply(
    definition: files.Definition, tenant: Tenant, stored: Agent | None, problems: list[files.Problem]
) -> Loaded:
    fields, added = dict(definition.fields), []
    for key, name in definition.models.items():
        try:
            model, is_new = _model(tenant, name, getattr(stored, key, None))
        except ChatError as error:
            problems.append(files.Problem(definition.place(key), error.message))
            continue
        fields[key] = model
        if model and is_new:
            added.append(model)
    if stored is None:
        return Loaded(Agent.objects.create(tenant=tenant, name=definition.name, **fields), "created", added)
    differs = any(getattr(stored, key) != value for key, value in fields.items())
    # Written regardless: Python takes `1` and `true` in params for equal, and a vendor does not.
    for key, value in fields.items():
        setattr(stored, key, value)
    stored.save()
    return Loaded(stored, "updated" if differs else "unchanged", added)


def _model(tenant: Tenant, name: str | None, current: ChatModel | None) -> tuple[ChatModel | None, bool]:
    if name is None:
        return None, False
    if current and current.name == name:  # Another provider may have a model of that name too.
        return current, False
    return chat_models.find_or_add(tenant.pk, name)


def _set_collections(agent: Agent, names: Sequence[str]) -> bool:
    """Whether that changed anything. A collection is created if new, so that it may be filled later."""
    if set(agent.collections.values_list("name", flat=True)) == set(names):
        return False
    agent.collections.set([collections.shared(agent.tenant_id, name) for name in names])
    return True


def _members(definition: files.Definition, agents: Mapping[str, Agent]) -> list[Agent]:
    try:
        return [agents[name] for name in definition.members]
    except KeyError as error:
        raise Invalid(f"Nothing was loaded. The agent {error} was deleted meanwhile.") from None
