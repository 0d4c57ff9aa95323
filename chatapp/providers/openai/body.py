"""A request as the JSON that goes on the wire."""

import hashlib
import string
from collections.abc import Iterator
from typing import Any

from chatapp.core import jsontext
from chatapp.engine import attachments
from chatapp.engine.messages import ToolMessage, UserMessage
from chatapp.engine.model import Reply, Request, ToolSpec
from chatapp.providers.openai.dialects import Dialect

_ID_ALPHABET = string.digits + string.ascii_letters
_ID_LENGTH = 9  # Mistral takes no other.
# Google's stand-in for a call whose signature was not kept.
_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}


def request_body(model: str, request: Request, dialect: Dialect, *, sees: bool = True) -> bytes:
    parameters = request.parameters
    defaults: dict[str, Any] = {
        "temperature": parameters.temperature,
        dialect.max_tokens_key: parameters.max_tokens,
        "stream_options": {"include_usage": True} if dialect.stream_options else None,
    }
    if request.schema is not None:
        named = {"name": "answer", "schema": dict(request.schema)}
        defaults["response_format"] = {"type": "json_schema", "json_schema": named}
    body: dict[str, Any] = {**defaults, **parameters.extra}
    for key in defaults:
        if body[key] is None:  # So a null in `extra` takes out a key that some server refuses.
            del body[key]
    body.update(model=model, messages=list(_messages(request, dialect, sees)), stream=True)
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


def _messages(request: Request, dialect: Dialect, sees: bool) -> Iterator[dict[str, Any]]:
    if request.instructions.strip():
        yield {"role": "system", "content": request.instructions}
    after_tool = False
    for item in request.history:
        match item:
            case UserMessage():
                if after_tool and not dialect.user_after_tool:
                    yield {"role": "assistant", "content": "(Stopped before answering.)"}
                yield {"role": "user", "content": _parts(item) if sees else attachments.unseen(item)}
            case Reply():
                yield _reply(item, dialect)
                for call in item.calls:
                    yield {"role": "tool", "tool_call_id": _wire_id(call), "content": call.content}
        after_tool = isinstance(item, Reply) and bool(item.calls)


def _parts(message: UserMessage) -> str | list[dict[str, Any]]:
    urls = [f"data:{a.image.media_type};base64,{a.image.base64}" for a in message.attachments if a.image]
    images = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
    return [{"type": "text", "text": message.content}, *images] if images else message.content


def _reply(reply: Reply, dialect: Dialect) -> dict[str, Any]:
    if not reply.calls:
        return {"role": "assistant", "content": reply.content}
    calls = [_call(call, dialect) for call in reply.calls]
    message = {"role": "assistant", "content": reply.content or None, "tool_calls": calls}
    if dialect.thinking == "always" or (dialect.thinking == "if_any" and reply.thinking):
        message["reasoning_content"] = reply.thinking
    return message


def _call(call: ToolMessage, dialect: Dialect) -> dict[str, Any]:
    function = {"name": call.name, "arguments": jsontext.dump(dict(call.arguments))}
    signature = {"extra_content": _UNSIGNED} if dialect.signed_calls else {}
    return {"id": _wire_id(call), "type": "function", "function": function, **signature}


def _wire_id(call: ToolMessage) -> str:
    """The same in every request, which keeps the vendor's prompt cache valid."""
    digest = hashlib.blake2s(call.id.bytes, digest_size=_ID_LENGTH).digest()
    return "".join(_ID_ALPHABET[byte % len(_ID_ALPHABET)] for byte in digest)
