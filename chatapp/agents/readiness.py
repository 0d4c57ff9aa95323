"""What staff must set up before an agent works well."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from django.db.models import Exists, OuterRef

from chatapp.agents import chat_models, members, rules
from chatapp.models import Agent, Collection, Document, Membership, Provider
from chatapp.tools import catalogue, documents, registry, setup

DOMAIN_BLANK = "[your domain]"
"""Where the shipped expert's instructions are to be filled in."""

_DEMANDING_TOOLS = frozenset({"run_python", "fetch_url", "web_search"})


def lacking(agent: Agent) -> list[str]:
    """Plain sentences about this agent and its members at every depth. Empty if it is ready."""
    return _Survey([agent]).lacking(agent)


def lacking_each(agents: Iterable[Agent]) -> dict[Agent, list[str]]:
    """For a list of agents, which then share their queries."""
    survey = _Survey(agents := list(agents))
    return {agent: survey.lacking(agent) for agent in agents}


class _Survey:
    def __init__(self, agents: Sequence[Agent]) -> None:
        tenants = {agent.tenant_id for agent in agents}
        seats = list(Membership.objects.filter(agent__tenant__in=tenants).select_related("agent", "member"))
        self._rosters = members.Rosters({each: [] for each in (*agents, *(seat.member for seat in seats))})
        for seat in seats:
            if seat.agent.kind != Agent.Kind.SINGLE:
                self._rosters.setdefault(seat.agent, []).append(seat.member)
        self._collections: dict[int, dict[str, bool]] = defaultdict(dict)
        filled = Exists(Document.objects.filter(collection=OuterRef("pk")))
        given = Collection.objects.filter(agents__tenant__in=tenants)
        for agent_id, name, has_documents in given.values_list("agents", "name", filled):
            self._collections[agent_id][name] = has_documents
        self._model = cache(chat_models.resolve)
        self._offered = cache(catalogue.offered)
        self._setup = cache(setup.lacking)

    def lacking(self, agent: Agent) -> list[str]:
        everyone = self._rosters.reach([agent])
        found = [sentence for each in everyone for sentence in self._own(each)]
        if DOMAIN_BLANK in agent.instructions:  # As a member it does without, and takes each task's field.
            found.append(
                f"The agent “{agent}” has no domain yet. Replace “{DOMAIN_BLANK}” in its instructions."
            )
        if overtaxed := [f"“{each}”" for each in everyone if self._overtaxes_its_model(each)]:
            found.append(
                f"The built-in model is too small for {rules.listed(overtaxed)}. "
                "Add a provider with a capable model in the console."
            )
        return list(dict.fromkeys(found))

    def _own(self, agent: Agent) -> Iterator[str]:
        if agent.kind != Agent.Kind.SINGLE and not self._rosters[agent]:
            yield f"The {agent.kind} “{agent}” has no members. Give it some."
        if agent.kind == Agent.Kind.TEAM and not agent.max_rounds:
            yield f"The team “{agent}” has no rounds of tools, so it cannot ask its members. Give it some."
        if agent.kind == Agent.Kind.COUNCIL and agent.tools:
            yield f"The council “{agent}” does not use its own tools. Give them to its members."
        if agent.topic and self._is_built_in(agent, agent.topic_model_id or agent.model_id):
            yield f"The built-in model is too small to check the topic of “{agent}”. Choose a capable one."
        yield from _documents(agent, self._collections[agent.pk])
        if tools := _tools(agent):
            offered = self._offered(agent.tenant_id)
            for name in tools:
                if name not in offered:
                    yield f"The tool “{name}” no longer exists. Bring it back, or take it from “{agent}”."
                else:
                    yield from self._setup(agent.tenant_id, (name,))
        if tools or agent.kind == Agent.Kind.TEAM:
            model = self._model(agent.tenant_id, agent.model_id)
            if not model.supports_tools:
                yield f"The model “{model}” cannot call tools. Give “{agent}” one that can."

    def _overtaxes_its_model(self, agent: Agent) -> bool:
        demanding = agent.kind == Agent.Kind.TEAM or any(
            name in _DEMANDING_TOOLS or self._is_from_mcp(agent, name) for name in _tools(agent)
        )
        return demanding and self._is_built_in(agent, agent.model_id)

    def _is_built_in(self, agent: Agent, model_id: int | None) -> bool:
        return self._model(agent.tenant_id, model_id).provider.kind == Provider.Kind.BUILT_IN

    def _is_from_mcp(self, agent: Agent, name: str) -> bool:
        return name not in registry.available() and name in self._offered(agent.tenant_id)


def _documents(agent: Agent, collections: dict[str, bool]) -> Iterator[str]:
    for collection, has_documents in collections.items():
        if not has_documents:
            yield f"The collection “{collection}” is empty. Add documents to it."
    reads = agent.documents_only or not set(_tools(agent)).isdisjoint(documents.NAMES)
    if reads and not (collections or agent.user_collections):
        yield f"The agent “{agent}” has no collections to read. Give it some."


def _tools(agent: Agent) -> list[str]:
    """Those that its model is offered."""
    return list(agent.tools) if agent.max_rounds and agent.kind != Agent.Kind.COUNCIL else []
