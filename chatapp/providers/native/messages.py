"""The engine's history as pydantic-ai's messages, and the memo that sends a response back as it came."""

import base64
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from pydantic import BaseModel, TypeAdapter, ValidationError
from pydantic_ai.messages import (
    BinaryContent,
    ModelMessage,
    ModelRequest,
    ModelResponse,
    ModelResponsePart,
    TextPart,
    ThinkingPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)

from chatapp.core.text import clean
from chatapp.engine.messages import ToolMessage, UserMessage
from chatapp.engine.model import Reply
from chatapp.providers import transcript
from chatapp.providers.memos import Memos


class _Piece(BaseModel):
    """What the stored messages lack of one part of a response."""

    kind: Literal["text", "thinking", "call"]
    length: int = 0
    thinking: str = ""
    signature: str | None = None
    call_id: str = ""
    id: str | None = None
    details: dict[str, Any] | None = None


_PIECES = TypeAdapter(list[_Piece])


def memo_of(response: ModelResponse, memos: Memos) -> str:
    # OpenAI's reasoning comes as several parts with one id, of which only the first is signed.
    signed = {part.id for part in response.parts if isinstance(part, ThinkingPart) and part.signature}
    pieces = []
    for part in response.parts:
        match part:
            case TextPart():
                piece = _Piece(kind="text", length=len(part.content))
            case ToolCallPart():
                piece = _Piece(kind="call", call_id=part.tool_call_id)
            case ThinkingPart() if part.signature or (
                part.id in signed if part.id else part.provider_details
            ):
                piece = _Piece(kind="thinking", thinking=part.content, signature=part.signature)
            case _:
                continue
        piece.id, piece.details = part.id, part.provider_details
        pieces.append(piece)
    return memos.write(_PIECES.dump_python(pieces, mode="json", exclude_defaults=True))


def translate(history: Sequence[UserMessage | Reply], memos: Memos | None, system: str) -> list[ModelMessage]:
    """Thinking goes back only out of a memo of `memos`. `system` is pydantic-ai's name for the vendor."""
    messages: list[ModelMessage] = []
    call_ids: set[str] = set()
    for item in history:
        if isinstance(item, UserMessage):
            messages.append(ModelRequest([_question(item)]))
            continue
        pieces = _recalled(item, memos, call_ids)
        author = system if pieces else None
        parts = list(_parts(item, pieces or _plain(item), author))
        messages.append(ModelResponse(parts, provider_name=author))
        if calls := [part for part in parts if isinstance(part, ToolCallPart)]:
            call_ids.update(part.tool_call_id for part in calls)
            messages.append(ModelRequest(list(map(_result, calls, item.calls))))
    return messages


def _question(message: UserMessage) -> UserPromptPart:
    images = [
        BinaryContent(base64.b64decode(image.base64), media_type=image.media_type)
        for attachment in message.attachments
        if (image := attachment.image)
    ]
    text = clean(message.content)
    return UserPromptPart([text, *images] if images else text)


def _recalled(reply: Reply, memos: Memos | None, used_ids: set[str]) -> list[_Piece]:
    """None of a memo counts unless it still fits the reply."""
    try:
        pieces = _PIECES.validate_python(memos.read(reply.memo) or []) if memos else []
    except ValidationError:
        return []
    ids = [piece.call_id for piece in pieces if piece.kind == "call"]
    same_calls = len(ids) == len(set(ids) - used_ids) == len(reply.calls)
    # Text that was all white space has not been stored.
    same_text = len(reply.content) in (0, sum(piece.length for piece in pieces))
    return pieces if same_calls and same_text else []


def _plain(reply: Reply) -> list[_Piece]:
    calls = [_Piece(kind="call", call_id=transcript.call_id(call)) for call in reply.calls]
    return [_Piece(kind="text", length=len(reply.content)), *calls]


def _parts(reply: Reply, pieces: list[_Piece], author: str | None) -> Iterator[ModelResponsePart]:
    text, calls = clean(reply.content), iter(reply.calls)
    for piece in pieces:
        origin: dict[str, Any] = {"id": piece.id, "provider_name": author, "provider_details": piece.details}
        if piece.kind == "thinking":
            yield ThinkingPart(piece.thinking, signature=piece.signature, **origin)
        elif piece.kind == "call":
            call = next(calls)
            yield ToolCallPart(transcript.call_name(call), dict(call.arguments), piece.call_id, **origin)
        else:
            said, text = text[: piece.length], text[piece.length :]
            if said.strip() or piece.details:  # Anthropic refuses blank text, and Gemini may sign it.
                yield TextPart(said, **origin)


def _result(part: ToolCallPart, call: ToolMessage) -> ToolReturnPart:
    if call.status == "failed":
        cause = clean(call.content).strip() or "It failed."
        return ToolReturnPart(part.tool_name, cause, part.tool_call_id, outcome="failed")
    return ToolReturnPart(part.tool_name, clean(call.content), part.tool_call_id)
