"""The Messages API. Claude Haiku 4.5 stands for the models with a budget, Opus 5.5 for the strictest."""

import re

from tests.providers.vendors.rules import NAME, finish, need, new_id, only, sign
from tests.support.model_server import Call, Finish, Think

_KEYS = (
    "model messages max_tokens stream system tools tool_choice thinking output_config cache_control metadata "
    "stop_sequences"
)
_THOUGHTS = ("thinking", "redacted_thinking")


def error(rejected):
    kind = "authentication_error" if rejected.status == 401 else "invalid_request_error"
    return {"type": "error", "error": {"type": kind, "message": str(rejected)}}


def listing(vendor, name):
    return {"data": [{"type": "model", "id": name, "max_input_tokens": 1_000_000}], "has_more": False}


def check(vendor, request, body):
    need(request.match_info["path"] == "messages", "Not found", 404)
    need(request.headers.getall("anthropic-version") == ["2026-10-21"], "These are the rules of one version.")
    only(body, _KEYS, "{}: Extra inputs are not permitted")
    need(body.get("max_tokens", 0) > 0, "max_tokens: Field required")
    need(
        all(map(str.strip, body.get("stop_sequences", []))), "each stop sequence must contain non-whitespace"
    )
    for tool in body.get("tools", []):
        need(NAME.fullmatch(tool["name"]), "tools.name: String should match pattern")
        need(tool["input_schema"].get("type") == "object", "input_schema.type: Field required")
        need(not {"oneOf", "anyOf", "allOf"} & set(tool["input_schema"]), "no anyOf at the top level")
    need("tools" in body or "tool_choice" not in body, "tool_choice may only be given with tools")
    _check_generation(body)
    _check_messages(vendor, body)


def _check_generation(body):
    thinking, forced = body.get("thinking", {}), body.get("tool_choice", {}).get("type") in ("any", "tool")
    if "haiku-4-5" in body["model"]:
        need(thinking.get("type") != "adaptive", "adaptive thinking is not supported on this model")
    else:
        need(thinking.get("type") != "enabled", '"thinking.type.enabled" is not supported for this model.')
    if "opus-5-5" in body["model"]:
        need(
            not forced and thinking.get("type") != "disabled", "This model always thinks and is never forced."
        )
    if thinking.get("type") == "enabled":
        need(1024 <= thinking["budget_tokens"] < body["max_tokens"], "max_tokens must exceed budget_tokens")
        need(not forced, "Thinking may not be enabled when tool_choice forces tool use.")


def _check_messages(vendor, body):
    messages = body["messages"]
    need(messages[0]["role"] == messages[-1]["role"] == "user", "The user must begin and end.")
    ids, waiting, opening = set(), [], None
    for message in messages:
        blocks = message["content"]
        need(blocks, "all messages must have non-empty content")
        answered = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        need(answered == waiting, "`tool_use` ids were found without `tool_result` blocks immediately after")
        need(all(block["type"] == "tool_result" for block in blocks[: len(answered)]), "results come first")
        waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
        if message["role"] == "assistant":
            opening = opening or blocks[0]["type"]
        elif not answered:
            opening = None
        for block in blocks:
            match block["type"]:
                case "text":
                    need(block["text"].strip(), "text content blocks must contain non-whitespace text")
                case "thinking":
                    signed = block["signature"] == sign(vendor, block["thinking"])
                    need(signed, "Invalid `signature` in `thinking` block")
                case "tool_use":
                    need(
                        re.fullmatch(r"[\w-]+", block["id"]) and block["id"] not in ids, "ids must be unique"
                    )
                    need("tools" in body, "Requests with `tool_use` blocks must define `tools`.")
                    ids.add(block["id"])
                case "tool_result":
                    need(block["content"] or not block.get("is_error"), "an error's content cannot be empty")
    if body.get("thinking", {}).get("type") == "enabled":
        need(opening in (None, *_THOUGHTS), "A final `assistant` message must start with a thinking block.")


def events(vendor, body, steps):
    usage = {"input_tokens": 2, "cache_creation_input_tokens": 3, "cache_read_input_tokens": 5}
    message = {"id": new_id("msg"), "type": "message", "role": "assistant", "model": body["model"]}
    yield {
        "type": "message_start",
        "message": {**message, "content": [], "usage": {**usage, "output_tokens": 1}},
    }
    yield {"type": "ping"}
    for index, step in enumerate(steps):
        match step:
            case str():
                block, deltas = {"type": "text", "text": ""}, [{"type": "text_delta", "text": step}]
            case Think(text):
                block = {"type": "thinking", "thinking": "", "signature": ""}
                deltas = [
                    {"type": "thinking_delta", "thinking": word} for word in re.findall(r"\S+\s*", text)
                ]
                deltas.append({"type": "signature_delta", "signature": sign(vendor, text)})
            case Call():
                block = {"type": "tool_use", "id": new_id("toolu"), "name": step.name, "input": {}}
                halves = step.arguments[:3], step.arguments[3:]
                deltas = [{"type": "input_json_delta", "partial_json": half} for half in halves]
            case Finish():
                continue
            case _:
                yield step
                continue
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": finish(steps, "end_turn", "tool_use"), "stop_sequence": None}
    yield {"type": "message_delta", "delta": ending, "usage": {"output_tokens": 5}}
    yield {"type": "message_stop"}
