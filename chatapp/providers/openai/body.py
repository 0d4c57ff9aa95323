"""A request as the JSON that goes on the wire."""

from collections.abc import Iterator, Mapping
from typing import Any

from chatapp.core import jsontext
from chatapp.engine.messages import ToolMessage, UserMessage
from chatapp.engine.model import Reply, Request, ToolSpec
from chatapp.providers import transcript
from chatapp.providers.memos import Memos
from chatapp.providers.openai import signatures
from chatapp.providers.openai.dialects import Dialect

# Google's stand-in for a call whose signature was not kept.
_UNSIGNED = "skip_thought_signature_validator"


def request_body(
    model: str,
    request: Request,
    dialect: Dialect,
    options: Mapping[str, Any],
    memos: Memos | None,
    *,
    sees: bool,
) -> bytes:
    # A null in `extra` takes out a key that some server refuses.
    body = {key: value for key, value in {**options, **request.parameters.extra}.items() if value is not None}
    body.update(model=model, messages=list(_messages(request, dialect, memos, sees)), stream=True)
    if request.tools:
        body["tools"] = [_tool(tool) for tool in request.tools]
    else:
        for key in ("tools", "tool_choice", "parallel_tool_calls"):  # The last two are refused alone.
            body.pop(key, None)
    # A lone surrogate can only stand inside a string, where this spells it as JSON does.
    return jsontext.dump(body).encode(errors="backslashreplace")


def _tool(tool: ToolSpec) -> dict[str, Any]:
    function = {"name": tool.name, "description": tool.description, "parameters": dict(tool.parameters)}
    return {"type": "function", "function": function}


def _messages(
    request: Request, dialect: Dialect, memos: Memos | None, sees: bool
) -> Iterator[dict[str, Any]]:
    if request.instructions.strip():
        yield {"role": "system", "content": request.instructions}
    after_tool = False
    for item in transcript.tidy(request.history, sees=sees, alternate=dialect.alternate):
        match item:
            case UserMessage():
                if after_tool and not dialect.user_after_tool:
                    yield {"role": "assistant", "content": "(Stopped before answering.)"}
                yield {"role": "user", "content": _parts(item)}
            case Reply():
                yield _reply(item, dialect, signatures.recall(memos, item.memo))
                for call in item.calls:
                    # This format has no other way to say that a call failed.
                    result = f"Error: {call.content}" if call.status == "failed" else call.content
                    yield {"role": "tool", "tool_call_id": transcript.call_id(call), "content": result}
        after_tool = isinstance(item, Reply) and bool(item.calls)


def _parts(message: UserMessage) -> str | list[dict[str, Any]]:
    urls = [f"data:{a.image.media_type};base64,{a.image.base64}" for a in message.attachments if a.image]
    images = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
    return [{"type": "text", "text": message.content}, *images] if images else message.content


def _reply(reply: Reply, dialect: Dialect, own: signatures.Signed | None) -> dict[str, Any]:
    message: dict[str, Any] = {"role": "assistant", "content": reply.content}
    if reply.calls:
        calls = [_call(call) for call in reply.calls]
        if dialect.signed_calls or (own and own.signature):
            calls[0]["extra_content"] = {
                "google": {"thought_signature": (own and own.signature) or _UNSIGNED}
            }
        message.update(content=reply.content or None, tool_calls=calls)
    if own and own.details:
        message["reasoning_details"] = own.details
    elif dialect.thinking == "always":
        message[dialect.thinking_key] = reply.thinking if own else ""
    elif dialect.thinking == "if_any" and reply.calls and reply.thinking and (own or not reply.memo):
        message[dialect.thinking_key] = reply.thinking
    return message


def _call(call: ToolMessage) -> dict[str, Any]:
    function = {"name": transcript.call_name(call), "arguments": jsontext.dump(dict(call.arguments))}
    return {"id": transcript.call_id(call), "type": "function", "function": function}
