"""The REST routes that say what may be asked for: agents, models and tools. Never how any is reached."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.http import HttpResponse

from chatapp import service
from chatapp.agents import audience, chat_models, members, readiness
from chatapp.agents import queries as agents
from chatapp.api import paging
from chatapp.api.paging import Limit, Page
from chatapp.api.responses import success
from chatapp.api.routing import Call, Routes
from chatapp.core.text import clean
from chatapp.models import Agent, ChatModel, Provider
from chatapp.providers.builtin import Status
from chatapp.tools import catalogue

route = Routes("Agents, models and tools", "What the caller may choose, by the names that a message takes.")


@dataclass(frozen=True)
class AgentRecord:
    name: str
    description: str
    kind: Agent.Kind
    default: bool
    model: str
    """The one that answers unless another is chosen."""
    tools: list[str]
    needs_approval: list[str]
    members: list[str]
    user_instructions: bool
    """Whether it takes a conversation's instructions, and the user's standing ones."""
    output_schema: Any
    examples: list[str]
    """Prompts to offer in an empty conversation."""


@dataclass(frozen=True)
class AgentDetails(AgentRecord):
    supports_images: bool
    lacking: list[str]
    """What staff must still set up before it works well, in sentences."""


@dataclass(frozen=True)
class ModelRecord:
    name: str
    default: bool
    context_tokens: int
    supports_tools: bool
    supports_images: bool
    startup: Status | None
    """How far the built-in model is with starting. Null for any other."""


@dataclass(frozen=True)
class ToolRecord:
    name: str
    description: str
    parameters: Mapping[str, Any]
    """A JSON Schema."""
    agents: list[str]
    """Those that the caller may choose and that have it, themselves or through a member."""


@dataclass(frozen=True)
class AgentChoice:
    name: str
    description: str
    user_instructions: bool


@dataclass(frozen=True)
class Choices:
    agents: list[AgentChoice]
    models: list[str]


@route("GET /agents", "read", "chat", gives=Page[AgentRecord])
def list_agents(request: Call, cursor: str | None = None, limit: Limit = paging.PAGE) -> HttpResponse:
    """List agents

    The default first, then by name.
    """
    page = paging.by_name(agents.choices(request.auth), _default_first, cursor, limit)
    return success(Page(_agents(request.auth.tenant_id, page.items), page.next))


@route("GET /agents/{name}", "read", "chat", gives=AgentDetails)
def get_agent(request: Call, name: str) -> HttpResponse:
    """Get an agent"""
    agents.check_choice(agent := agents.find(request.auth, clean(name)))
    [record] = _agents(agent.tenant_id, [agent])
    sees = audience.of(agent, None).sees
    return success(AgentDetails(**vars(record), supports_images=sees, lacking=readiness.lacking(agent)))


@route("GET /models", "read", "chat", gives=Page[ModelRecord])
def list_models(request: Call, cursor: str | None = None, limit: Limit = paging.PAGE) -> HttpResponse:
    """List models"""
    tenant_id = request.auth.tenant_id
    default = chat_models.default(tenant_id)
    page = paging.by_name(agents.model_choices(request.auth), str, cursor, limit)
    return success(
        Page([_model(chat_models.find(tenant_id, name), default) for name in page.items], page.next)
    )


@route("POST /models/built-in/restart", "chat")
def restart_built_in_model(request: Call) -> HttpResponse:
    """Start the built-in model again

    Only if its start has failed. Its `startup` in the list of models shows how that goes.
    """
    service.restart_builtin()
    return HttpResponse(status=204)


@route("GET /tools", "read", "chat", gives=Page[ToolRecord])
def list_tools(request: Call, cursor: str | None = None, limit: Limit = paging.PAGE) -> HttpResponse:
    """List tools

    Those of the agents that the caller may choose, and of their members.
    """
    rosters = members.Rosters()
    holders: dict[str, list[str]] = {}
    for agent in agents.choices(request.auth):
        for name in {name for each in rosters.reach([agent]) for name in each.tools}:
            holders.setdefault(name, []).append(agent.name)
    specs = [tool.spec for tool in catalogue.pick(request.auth.tenant_id, list(holders))]
    tools = [ToolRecord(spec.name, spec.description, spec.parameters, holders[spec.name]) for spec in specs]
    return success(paging.by_name(tools, lambda tool: tool.name, cursor, limit))


@route("GET /choices", "read", "chat", gives=Choices)
def list_choices(request: Call) -> HttpResponse:
    """Get all that a picker offers

    The names of agents and models in one response.
    """
    offered = [AgentChoice(a.name, a.description, a.user_instructions) for a in agents.choices(request.auth)]
    return success(Choices(offered, agents.model_choices(request.auth)))


def _default_first(agent: Agent) -> str:
    return " " if agent.name == Agent.DEFAULT else agent.name


def _agents(tenant_id: int, rows: Sequence[Agent]) -> list[AgentRecord]:
    models = {key: chat_models.resolve(tenant_id, key).name for key in {row.model_id for row in rows}}
    return [
        AgentRecord(
            name=row.name,
            description=row.description,
            kind=Agent.Kind(row.kind),
            default=row.name == Agent.DEFAULT,
            model=models[row.model_id],
            tools=row.tools,
            needs_approval=row.needs_approval,
            members=[member.name for member in members.of(row)],
            user_instructions=row.user_instructions,
            output_schema=row.output_schema,
            examples=row.examples,
        )
        for row in rows
    ]


def _model(model: ChatModel, default: ChatModel) -> ModelRecord:
    return ModelRecord(
        name=model.name,
        default=model == default,
        context_tokens=chat_models.context_tokens(model),
        supports_tools=model.supports_tools,
        supports_images=chat_models.sees(model),
        startup=_startup() if model.provider.kind == Provider.Kind.BUILT_IN else None,
    )


def _startup() -> Status:
    is_off = settings.LOCAL_MODEL == "off"
    return Status("failed", reason="The built-in model is off.") if is_off else service.builtin_status()
