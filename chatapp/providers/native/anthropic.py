"""Anthropic's Messages API."""

from typing import Any

from anthropic import AsyncAnthropic
from pydantic_ai.messages import ModelMessage, ModelResponse, ThinkingPart, ToolCallPart
from pydantic_ai.models import Model
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.profiles.anthropic import ANTHROPIC_THINKING_BUDGET_MAP
from pydantic_ai.providers.anthropic import AnthropicProvider

from chatapp.engine.model import ToolSpec
from chatapp.providers.native.sdk import Plan, Sdk
from chatapp.providers.native.transport import ADDRESS, KEY, Transport

_LEAST_BUDGET = 1024
_NOT_AT_THE_TOP = ("oneOf", "anyOf", "allOf")


class Client(Sdk):
    def connect(self, name: str, transport: Transport) -> Model[Any]:
        client = AsyncAnthropic(api_key=KEY, base_url=ADDRESS, http_client=transport.client(), max_retries=0)
        _ = client.beta.messages
        return AnthropicModel(name, provider=AnthropicProvider(anthropic_client=client))

    def adjust(self, plan: Plan) -> None:
        settings = plan.settings
        settings["cache"] = True
        if stops := [stop for stop in settings.pop("stop_sequences", ()) if str(stop).strip()]:
            settings["stop_sequences"] = stops
        if not self.profile.get("supports_forced_tool_choice", True):
            settings.pop("tool_choice", None)
        if not self.profile.get("anthropic_supports_adaptive_thinking"):
            _budget_thinking(plan)
        plan.tools = list(map(_flat, plan.tools))
        if not plan.tools and (used := _tools_used(plan.messages)):
            # Given calls of tools that are not declared, Claude is apt to answer nothing.
            plan.tools, settings["tool_choice"] = used, "none"


def _budget_thinking(plan: Plan) -> None:
    """Up to Claude 4.5 thinking has a budget, which must leave room to answer, and rules of its own."""
    settings = plan.settings
    budget = ANTHROPIC_THINKING_BUDGET_MAP.get(settings.get("thinking", False), 0)
    budget = min(budget, settings.get("max_tokens", 2 * budget) // 2)
    if budget < _LEAST_BUDGET or settings.get("tool_choice") == "required" or _began_unsigned(plan.messages):
        settings.pop("thinking", None)
        settings.pop("anthropic_thinking", None)
        plan.messages = plan.unsigned
    else:
        settings["anthropic_thinking"] = {"type": "enabled", "budget_tokens": budget, "display": "summarized"}


def _began_unsigned(messages: list[ModelMessage]) -> bool:
    """Whether a round of tools is under way that did not begin with Claude's own thinking."""
    first = None
    for message in reversed(messages):
        if isinstance(message, ModelResponse):
            if not message.tool_calls:
                break
            first = message
        elif first and message.parts[0].part_kind == "user-prompt":
            break
    return first is not None and not isinstance(first.parts[0], ThinkingPart)


def _flat(tool: ToolSpec) -> ToolSpec:
    """The engine still checks the arguments against the whole schema."""
    schema = {key: value for key, value in tool.parameters.items() if key not in _NOT_AT_THE_TOP}
    return ToolSpec(tool.name, tool.description, schema)


def _tools_used(messages: list[ModelMessage]) -> list[ToolSpec]:
    names = {
        part.tool_name for message in messages for part in message.parts if isinstance(part, ToolCallPart)
    }
    return [ToolSpec(name, "Not available now.", {}) for name in sorted(names)]
