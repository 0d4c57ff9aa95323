"""From a stored agent to one that runs."""

import logging

from chatapp.engine import ChatAgent, Model, Parameters, Tool
from chatapp.models import Agent
from chatapp.tools import registry

logger = logging.getLogger(__name__)


def assemble(agent: Agent, model: Model, *, more_instructions: str = "") -> ChatAgent:
    return ChatAgent(
        model=model,
        instructions="\n\n".join(filter(str.strip, [agent.instructions, more_instructions])),
        tools=tools_of(agent),
        parameters=Parameters(agent.temperature, agent.max_tokens, agent.params),
        max_rounds=agent.max_rounds,
        time_limit=agent.time_limit,
    )


def tools_of(agent: Agent) -> list[Tool]:
    available = registry.available()
    if missing := [name for name in agent.tools if name not in available]:
        logger.warning("The agent %s runs without tools that this server lacks: %s", agent.name, missing)
    return [available[name] for name in agent.tools if name in available]
