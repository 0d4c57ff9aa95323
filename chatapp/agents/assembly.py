"""From a stored agent, and its members at every depth, to one that runs."""

import logging
from dataclasses import replace
from typing import Any

from chatapp.agents import chat_models, members, shields
from chatapp.engine import ChatAgent, Council, Model, Parameters, RunContext, Team, Tool, Toolless, topic
from chatapp.engine.messages import ASK_AGENT
from chatapp.engine.redaction import Rule
from chatapp.engine.topic import Topic
from chatapp.knowledge import passages
from chatapp.knowledge.reach import Prospect
from chatapp.models import Agent, ChatModel
from chatapp.tools import catalogue, documents

logger = logging.getLogger(__name__)


class Assembly:
    """For one run. `chosen` is the conversation's model, which also serves members that name none."""

    def __init__(self, builtin: Model, chosen: ChatModel | None, context: RunContext) -> None:
        self.speaks_with_builtin = False
        self.sees = False
        self.redaction: list[Rule] = []
        self.rows: dict[int, ChatModel] = {}
        """By the `id` of the model that was built from each."""
        self._builtin = builtin
        self._chosen = chosen
        self._context = context
        self._models: dict[int | None, ChatModel] = {}

    def build(self, agent: Agent, model: ChatModel) -> ChatAgent:
        rosters = members.Rosters()
        _, *others = rosters.reach([agent])
        built = {agent: self._one(agent, model)}
        built |= {other: self._one(other, self._model_of(other)) for other in others}
        # Set last, and one object for each agent, so that the engine can recognise a cycle.
        prospect = Prospect(self._context, list(built))
        for row, each in built.items():
            _give_documents(each, row, prospect)
            if isinstance(each, Team | Council):
                each.members = [built[member] for member in rosters[row]]
        self.redaction = shields.rules_of(built)
        return built[agent]

    def _one(self, agent: Agent, model: ChatModel) -> ChatAgent:
        fallback = self._find(agent.tenant_id, agent.fallback_model_id) if agent.fallback_model_id else None
        shared: dict[str, Any] = {
            "model": self._connect(model, speaks=agent.kind != Agent.Kind.COUNCIL),
            "instructions": agent.instructions,
            "tools": tools_of(agent),
            "name": agent.name,
            "description": agent.description,
            "parameters": Parameters(agent.temperature, agent.max_tokens, agent.params),
            "fallback": self._connect(fallback, speaks=False) if fallback and fallback != model else None,
            "output_schema": agent.output_schema,
            "topic": self._topic(agent, model) if agent.topic.strip() else None,
            "max_rounds": rounds_of(agent, model),
            "time_limit": agent.time_limit,
            "max_depth": agent.max_depth,
        }
        match agent.kind:
            case Agent.Kind.TEAM:
                return Team(
                    **shared,
                    max_children=agent.max_children,
                    member_time_limit=agent.member_time_limit,
                    asking_needs_approval=ASK_AGENT in agent.needs_approval,
                )
            case Agent.Kind.COUNCIL:
                return Council(**shared, member_time_limit=agent.member_time_limit)
        return ChatAgent(**shared)

    def _topic(self, agent: Agent, model: ChatModel) -> Topic:
        checker = self._find(agent.tenant_id, agent.topic_model_id) if agent.topic_model_id else model
        reply = agent.topic_reply.strip() or topic.REPLY
        return Topic(agent.topic, self._connect(checker, speaks=True), reply, agent.topic_fails_open)

    def _model_of(self, member: Agent) -> ChatModel:
        if self._chosen and member.model_id is None:
            return self._chosen
        return self._find(member.tenant_id, member.model_id)

    def _find(self, tenant_id: int, model_id: int | None) -> ChatModel:
        if model_id not in self._models:
            self._models[model_id] = chat_models.resolve(tenant_id, model_id)
        return self._models[model_id]

    def _connect(self, model: ChatModel, *, speaks: bool) -> Model:
        self.sees |= chat_models.sees(model)
        built: Model
        if adapter := chat_models.adapter(model):
            built = adapter if model.supports_tools else Toolless(adapter)
        else:
            self.speaks_with_builtin |= speaks
            # A model this small calls a tool now and then, but a schema makes it vote every time.
            built = Toolless(self._builtin, optional_tools=model.supports_tools)
        self.rows[id(built)] = model
        return built


def _give_documents(built: ChatAgent, agent: Agent, prospect: Prospect) -> None:
    if agent.documents_only or prospect.has_any(agent):
        built.retriever, built.documents_only = passages.for_questions, agent.documents_only
    if prospect.user_brought_some(agent):
        lacking = [name for name in documents.NAMES if name not in agent.tools]
        built.tools = [*built.tools, *catalogue.pick(agent.tenant_id, lacking)]


def rounds_of(agent: Agent, model: ChatModel) -> int:
    return agent.max_rounds if model.supports_tools else 0


def tools_of(agent: Agent) -> list[Tool]:
    tools = catalogue.pick(agent.tenant_id, agent.tools)
    if missing := set(agent.tools) - {tool.name for tool in tools}:
        logger.warning("The agent %s runs without tools that this server lacks: %s", agent, sorted(missing))
    return [
        replace(tool, needs_approval=True) if tool.name in agent.needs_approval else tool for tool in tools
    ]
