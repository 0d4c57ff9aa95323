"""Real requests to a provider, for staff who are setting it up. They block: not for a transaction."""

import asyncio
from collections.abc import Awaitable
from contextlib import aclosing
from typing import TypeVar

from chatapp.agents import chat_models
from chatapp.core.errors import Invalid
from chatapp.core.http import close_sessions
from chatapp.engine.messages import UserMessage
from chatapp.engine.model import Model, Parameters, Request
from chatapp.models import ChatModel, Provider
from chatapp.providers import catalogue, vendors

SECONDS = 60
_GREETING = Request("", [UserMessage("Say hello.")], (), Parameters(max_tokens=64), SECONDS)

T = TypeVar("T")


def ask(model: ChatModel) -> None:
    """Raises unless it begins to answer. A list of models proves less: some are open to any key."""
    client = chat_models.adapter(model)
    assert client, "The built-in model is at no endpoint."
    _run(_first_output(client))


def list_models(provider: Provider) -> list[catalogue.Listed]:
    if not vendors.named(provider.vendor).lists_models:
        raise Invalid("Azure does not list your deployments. Add a model with the name of one.")
    return _run(catalogue.fetch(chat_models.endpoint_of(provider), SECONDS))


async def _first_output(model: Model) -> None:
    async with aclosing(model.stream(_GREETING)) as stream:
        await anext(stream)


def _run(work: Awaitable[T]) -> T:
    async def alone() -> T:
        try:
            return await work
        finally:
            await close_sessions()

    return asyncio.run(alone())
