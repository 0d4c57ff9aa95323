"""A request's parameters under the names that its vendor knows, less those that the model refuses."""

import re
from collections.abc import Iterable
from typing import Any

from chatapp.engine.model import Request
from chatapp.providers.openai.dialects import Dialect

_REASONER = re.compile(r"o\d|gpt-([5-9]|\d\d+(?!\d*-turbo))")
_THINKS_ONLY_IF_ASKED = re.compile(r"gpt-5\.[1-4](?!.*-(pro|codex|chat))|gpt-5-chat")
_SAMPLING = ("temperature", "top_p", "presence_penalty", "frequency_penalty")
_DISPENSABLE = (
    *_SAMPLING,
    *("stop", "seed", "random_seed", "parallel_tool_calls", "tool_choice", "stream_options"),
    *("reasoning_effort", "reasoning", "chat_template_kwargs", "cache_control"),
)
_UNSUPPORTED = re.compile(
    r"unsupported|not support|unknown|unrecogni[sz]ed|not (permitted|enabled|allowed)|deprecated"
    r"|must be one of|is mandatory",
    re.IGNORECASE,
)


def chosen(model: str, request: Request, dialect: Dialect, thinking: str = "") -> dict[str, Any]:
    """All but the agent's `params`, which go as they are. `thinking` is the effort that staff have set."""
    parameters = request.parameters
    options = {"temperature": parameters.temperature, **parameters.sampling}
    effort = options.pop("reasoning_effort", None) or thinking
    options[dialect.seed_key] = options.pop("seed", None)
    options[dialect.max_tokens_key] = parameters.max_tokens
    if dialect.stream_options:
        options["stream_options"] = {"include_usage": True}
    if dialect.hottest and parameters.temperature:
        options["temperature"] = min(parameters.temperature, dialect.hottest)
    if not dialect.reasoners_sample and _reasons(model, effort):
        options |= dict.fromkeys((*_SAMPLING, "stop"))
    if request.must_call and request.tools:
        options["tool_choice"] = "required"
        if dialect.effort == "switched":  # DeepSeek cannot be made to call while it thinks.
            effort = "none"
    if request.schema is not None:
        named = {"type": "json_schema", "json_schema": {"name": "answer", "schema": dict(request.schema)}}
        options["response_format"] = named if dialect.json_schema else {"type": "json_object"}
    if model.startswith(dialect.caches_for):
        options["cache_control"] = {"type": "ephemeral"}
    if effort:
        options |= _effort(effort, dialect)
    return {key: value for key, value in options.items() if value is not None}


def amended(options: dict[str, Any], refusal: str) -> dict[str, Any] | None:
    """Options that avoid what a refusal objects to, if they are to blame. No table knows every model."""
    if (
        "max_tokens" in options
        and "max_completion_tokens" in refusal
        and unsupported(refusal, ["max_tokens"])
    ):
        return {"max_completion_tokens" if key == "max_tokens" else key: v for key, v in options.items()}
    if "/v1/responses" in refusal and unsupported(refusal, ["reasoning_effort"]):
        # OpenAI's recent models take tools in this API only if they do not think.
        return None if options.get("reasoning_effort") == "none" else options | {"reasoning_effort": "none"}
    refused = unsupported(refusal, (key for key in _DISPENSABLE if key in options))
    return {key: value for key, value in options.items() if key not in refused} if refused else None


def unsupported(refusal: str, names: Iterable[str]) -> list[str]:
    """Those of `names` that a refusal says the model does not take. xAI spells them in camel case."""
    if not _UNSUPPORTED.search(refusal):
        return []
    return [name for name in names if re.search(rf"\b{name.replace('_', '[_.]?')}\b", refusal, re.IGNORECASE)]


def _reasons(model: str, effort: str) -> bool:
    if not _REASONER.match(model) or effort == "none":
        return False
    return bool(effort) or not _THINKS_ONLY_IF_ASKED.match(model)


def _effort(effort: str, dialect: Dialect) -> dict[str, Any]:
    thinks = effort != "none"
    match dialect.effort:
        case "nested":
            return {"reasoning": {"effort": effort}}
        case "switched":
            switch = {"type": "enabled" if thinks else "disabled"}
            return {"thinking": switch, "reasoning_effort": effort if thinks else None}
        case "on_or_off":
            return {"reasoning_effort": "high" if thinks else "none"}
        case "template":
            switches = {"enable_thinking": thinks}
            return {"chat_template_kwargs": switches, "reasoning_effort": effort if thinks else None}
    return {"reasoning_effort": effort}
