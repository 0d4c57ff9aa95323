"""Refusing a run at once if a budget cannot pay even for its first request."""

from functools import partial

from chatapp.agents import assembly, chat_models, defaults
from chatapp.budgets import admission
from chatapp.budgets.admission import FirstCall
from chatapp.budgets.standing import LEAST_OUTPUT
from chatapp.engine import UserMessage, tokens
from chatapp.engine.model import Request
from chatapp.engine.wishes import Wishes
from chatapp.models import Agent, Conversation
from chatapp.tools import catalogue


def check(conversation: Conversation, content: str, wishes: Wishes, *, no_tools: bool) -> None:
    least = partial(_least, conversation, content, wishes, no_tools)
    admission.check(conversation.user, conversation.id, least)


def _least(conversation: Conversation, content: str, wishes: Wishes, no_tools: bool) -> FirstCall | None:
    """The history is left out, since it may be summarised or dropped."""
    agent = conversation.agent or defaults.assistant(conversation.tenant_id)
    if agent.kind == Agent.Kind.COUNCIL:  # Its members make the first calls, each with its own model.
        return None
    model = chat_models.resolve(conversation.tenant_id, conversation.model_id or agent.model_id)
    offers_tools = assembly.rounds_of(agent, model) and not no_tools
    tools = catalogue.pick(agent.tenant_id, agent.tools) if offers_tools else []
    request = Request(agent.instructions, [UserMessage(content)], [tool.spec for tool in tools])
    output = min(filter(None, [LEAST_OUTPUT, agent.max_tokens, wishes.parameters.max_tokens]))
    return FirstCall(model, tokens.in_request(request), output)
