"""OpenAI's Responses API, for a client that stores nothing there."""

from itertools import count

from tests.providers.vendors import completions
from tests.providers.vendors.rules import NAME, finish, need, new_id, only, sign
from tests.support.model_server import Call, Finish, Think

error, listing = completions.error, completions.listing

_KEYS = (
    "model input instructions stream store include tools tool_choice parallel_tool_calls reasoning text "
    "max_output_tokens temperature top_p metadata"
)


def check(vendor, request, body):
    need(request.match_info["path"] == "responses", "Not found", 404)
    only(body, _KEYS, "Unknown parameter: '{}'.")
    need(body.get("max_output_tokens", 16) >= 16, "Invalid 'max_output_tokens': expected a value >= 16.")
    if body["model"].startswith("gpt-4"):
        need("reasoning" not in body, "Unsupported parameter: 'reasoning.effort'.")
    elif body.get("reasoning", {}).get("effort") != "none":
        for key in ("temperature", "top_p"):
            need(key not in body, f"Unsupported parameter: '{key}' is not supported with this model.")
    waiting, items = [], body["input"]
    for item, following in zip(items, [*items[1:], {}], strict=True):
        match item.get("type"):
            case "reasoning":
                need("encrypted_content" in item, f"Item with id '{item['id']}' not found.", 404)
                good = item["encrypted_content"] == sign(vendor, item["id"])
                need(good, "The encrypted content could not be verified.")
                need(following.get("id"), "Item of type 'reasoning' lacks its required following item.")
            case "function_call":
                need(NAME.fullmatch(item["name"]), "Invalid 'input.name': string does not match pattern.")
                need(len(item["call_id"]) <= 64, "Invalid 'input.call_id': string too long.")
                waiting.append(item["call_id"])
            case "function_call_output":
                need(item["call_id"] in waiting, "No tool call found for function call output.")
                waiting.remove(item["call_id"])
    need(not waiting, "No tool output found for function call.")


def events(vendor, body, steps):
    numbers = count()
    for event in _events(vendor, body, steps):
        yield {**event, "sequence_number": next(numbers)} if isinstance(event, dict) else event


def _events(vendor, body, steps):
    response = {
        "id": new_id("resp"),
        "object": "response",
        "created_at": 1,
        "model": body["model"],
        "output": [],
    }
    yield {"type": "response.created", "response": {**response, "status": "in_progress"}}
    for index, step in enumerate(steps):
        match step:
            case str():
                item = {"type": "message", "id": new_id("msg"), "role": "assistant", "content": []}
                deltas = [{"type": "response.output_text.delta", "content_index": 0, "delta": step}]
                whole = {"content": [{"type": "output_text", "text": step, "annotations": []}]}
            case Think(text):
                item = {"type": "reasoning", "id": new_id("rs"), "summary": []}
                deltas = [
                    {"type": "response.reasoning_summary_text.delta", "summary_index": 0, "delta": text}
                ]
                whole = {"summary": [{"type": "summary_text", "text": text}]}
                if "reasoning.encrypted_content" in body.get("include", []):
                    whole["encrypted_content"] = sign(vendor, item["id"])
            case Call():
                item = {"type": "function_call", "id": new_id("fc"), "call_id": new_id("call")}
                item |= {"name": step.name, "arguments": ""}
                deltas = [{"type": "response.function_call_arguments.delta", "delta": step.arguments}]
                whole = {"arguments": step.arguments}
            case Finish():
                continue
            case _:
                yield step
                continue
        yield {"type": "response.output_item.added", "output_index": index, "item": item}
        yield from ({**delta, "item_id": item["id"], "output_index": index} for delta in deltas)
        yield {"type": "response.output_item.done", "output_index": index, "item": item | whole}
        response["output"].append(item | whole)
    response["usage"] = {
        "input_tokens": 10,
        "input_tokens_details": {"cached_tokens": 5},
        "output_tokens": 5,
        "output_tokens_details": {"reasoning_tokens": 2},
        "total_tokens": 15,
    }
    reason = finish(steps, None, None)
    response |= {"status": "incomplete", "incomplete_details": {"reason": reason}} if reason else {}
    yield {"type": f"response.{response.setdefault('status', 'completed')}", "response": response}
