"""From whatever a tool returned to the message that the model reads."""

from dataclasses import replace

from pydantic_core import to_json

from chatapp.core import limits
from chatapp.core.text import clean
from chatapp.engine.messages import ToolMessage, ToolStatus
from chatapp.engine.tool import ToolResult


def success(call: ToolMessage, value: object, *, output: object = None) -> ToolMessage:
    if not isinstance(value, ToolResult):
        return replace(_ended(call, "success", _as_text(value)), output=output)
    kept = [image for image in value.images if len(image.base64) <= limits.TOOL_IMAGE_CHARS]
    images = tuple(kept[: limits.TOOL_IMAGES])
    lost = len(value.images) - len(images)
    note = f"\n[{lost} image(s) left out: too many, or too large.]" if lost else ""
    return replace(_ended(call, "success", value.text + note), images=images)


def failure(call: ToolMessage, cause: str) -> ToolMessage:
    return _ended(call, "failed", cause)


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else to_json(_cleaned(value), serialize_unknown=True).decode()


def _cleaned(value: object) -> object:
    """The JSON writer refuses lone surrogates and stray bytes."""
    match value:
        case str():
            return clean(value)
        case bytes():
            return value.decode(errors="replace")
        case list() | tuple():
            return [_cleaned(item) for item in value]
        case dict():
            return {clean(k) if isinstance(k, str) else k: _cleaned(item) for k, item in value.items()}
    return value


def _ended(call: ToolMessage, status: ToolStatus, result: str) -> ToolMessage:
    truncated = len(result) > limits.TOOL_RESULT_CHARS
    if truncated:
        mark = f"\n[Cut: the result was truncated from {len(result):,} characters.]"
        result = result[: limits.TOOL_RESULT_CHARS - len(mark)] + mark
    return replace(call, status=status, content=clean(result), truncated=truncated)
