"""Chat Completions, as each vendor bends it."""

import re
from itertools import pairwise

from tests.providers.vendors.rules import NAME, finish, need, new_id, only, sign
from tests.support.model_server import Call, Finish, Think

_COMMON = (
    "model messages stream tools tool_choice parallel_tool_calls response_format temperature top_p stop "
    "presence_penalty frequency_penalty reasoning_effort max_tokens"
)
_OPENAI = f"{_COMMON} seed stream_options max_completion_tokens"
_STRICT = {"openai": _OPENAI, "azure": _OPENAI, "groq": _OPENAI, "mistral": f"{_COMMON} random_seed"}


def error(rejected):
    return {"error": {"message": str(rejected), "type": "invalid_request_error", "param": None, "code": None}}


def listing(vendor, name):
    facts = {
        "openrouter": {"context_length": 1_000_000, "architecture": {"input_modalities": ["text", "image"]}},
        "groq": {"context_window": 131_072},
        "mistral": {
            "max_context_length": 131_072,
            "capabilities": {"function_calling": True, "vision": True},
        },
        "vllm": {"max_model_len": 8192},
        "llamacpp": {"meta": {"n_ctx": 8192, "n_ctx_train": 131_072}},
    }
    return {
        "object": "list",
        "data": [{"id": name, **facts.get(vendor, {})}, {"id": "text-embedding-3-small"}],
    }


def check(vendor, request, body):
    need(request.match_info["path"] == "chat/completions", "Not found", 404)
    if vendor in _STRICT:
        only(body, _STRICT[vendor], "A key that this vendor lacks: {}")
    need(body.get("tools") or not {"tools", "tool_choice", "parallel_tool_calls"} & body.keys(), "No tools.")
    _check_parameters(vendor, body)
    _check_order(vendor, body["messages"])
    for message in body["messages"]:
        if message["role"] == "assistant":
            _check_answer(vendor, body, message)


def _check_parameters(vendor, body):
    match vendor:
        case "openai" | "azure":  # Both serve a model that reasons.
            need("max_tokens" not in body, "'max_tokens' is not supported. Use 'max_completion_tokens'.")
            for key in ("temperature", "top_p", "presence_penalty", "frequency_penalty", "stop"):
                need(key not in body, f"Unsupported parameter: '{key}' is not supported with this model.")
        case "groq":
            need("reasoning_effort" not in body, "`reasoning_effort` is not supported with this model")
        case "mistral":
            need(body.get("temperature", 0) <= 1.5, "Input should be less than or equal to 1.5", 422)
            need(
                body.get("reasoning_effort", "none") in ("none", "high"), "Input should be none or high", 422
            )
        case "xai":
            for key, name in [
                ("presence_penalty", "presencePenalty"),
                ("frequency_penalty", "frequencyPenalty"),
            ]:
                need(key not in body, f"Argument not supported on this model: {name}")
            need("stop" not in body, "Argument not supported on this model: stop")
        case "deepseek":
            need(body.get("response_format", {}).get("type") != "json_schema", "This type is unavailable now")
            thinks = body.get("thinking") != {"type": "disabled"}
            need(not (thinks and body.get("tool_choice") == "required"), "Thinking mode cannot be forced.")


def _check_order(vendor, messages):
    waiting = []
    for message in messages:
        if message["role"] == "tool":
            need(
                waiting and message["tool_call_id"] == waiting.pop(0), "A 'tool' message must answer a call."
            )
        else:
            need(not waiting, "'tool_calls' must be followed by tool messages.")
            waiting = [call["id"] for call in message.get("tool_calls", [])]
    need(not waiting, "'tool_calls' must be followed by tool messages.")
    pairs = set(pairwise(message["role"] for message in messages))
    if vendor == "mistral":
        need(not pairs & {("tool", "user"), ("assistant", "assistant")}, "Unexpected role.")
    if vendor in ("vllm", "llamacpp", "lmstudio"):
        need(not pairs & {("user", "user"), ("assistant", "assistant")}, "Conversation roles must alternate.")


def _check_answer(vendor, body, message):
    need(message["content"] or message.get("tool_calls"), "An assistant message needs content or tool_calls.")
    if vendor in _STRICT:
        only(message, "role content tool_calls", "A property that this vendor lacks: {}")
    if vendor == "deepseek" and "tools" in body:
        need("reasoning_content" in message, "The `reasoning_content` must be passed back to the API.")
    for detail in message.get("reasoning_details", []):
        need(
            detail.get("signature") == sign(vendor, detail["text"]), "Invalid `signature` in `thinking` block"
        )
    for call in message.get("tool_calls", []):
        need(NAME.fullmatch(call["function"]["name"]), "Invalid function name.")
        shape = "[a-zA-Z0-9]{9}" if vendor == "mistral" else ".{1,40}"
        need(re.fullmatch(shape, call["id"]), "Invalid tool call id.")


def events(vendor, body, steps):
    def chunk(delta, reason=None):
        return {"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}

    for index, step in enumerate(steps):
        match step:
            case str():
                yield chunk({"content": step})
            case Think(text) if vendor == "openrouter":
                detail = {"type": "reasoning.text", "format": "anthropic-claude-v1", "index": 0}
                for word in re.findall(r"\S+\s*", text):
                    yield chunk(
                        {"content": "", "reasoning": word, "reasoning_details": [{**detail, "text": word}]}
                    )
                yield chunk(
                    {"content": "", "reasoning_details": [{**detail, "signature": sign(vendor, text)}]}
                )
            case Think(text):
                yield chunk({"reasoning" if vendor in ("groq", "ollama") else "reasoning_content": text})
            case Call():
                function = {"name": step.name, "arguments": step.arguments}
                yield chunk({"tool_calls": [{"index": index, "id": new_id("call"), "function": function}]})
            case Finish():
                pass
            case _:
                yield step
    usage = {"prompt_tokens": 10, "completion_tokens": 3 if vendor == "xai" else 5, "total_tokens": 15}
    yield chunk({}, finish(steps, "stop", "tool_calls")) | {"usage": usage}
    yield b"data: [DONE]\n\n"
