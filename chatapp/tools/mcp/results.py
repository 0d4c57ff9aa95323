"""From the SDK's types to the engine's."""

import base64
import binascii
import json
import re
from typing import Any

from mcp import types

from chatapp.core import limits
from chatapp.core.text import clean
from chatapp.engine.messages import Image
from chatapp.engine.model import ToolSpec
from chatapp.engine.tool import ToolError, ToolResult
from chatapp.tools.mcp.mask import Mask

DESCRIPTION_CHARS = 8_000

# By content, not by what the server claims. SVG is absent because it can hold a script.
_SIGNATURES: dict[Any, bytes] = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF.{4}WEBP",
}


def spec(tool: types.Tool, mask: Mask) -> ToolSpec:
    """A server's hints, such as `readOnlyHint`, are its own word about itself, and are dropped."""
    # OpenAI refuses an object's schema that has no `properties`.
    parameters = {"type": "object", "properties": {}} | mask.data(tool.input_schema)
    description = mask.text(tool.description or tool.title or "")[:DESCRIPTION_CHARS]
    return ToolSpec(clean(tool.name), description, parameters)


def read(result: types.CallToolResult, mask: Mask) -> ToolResult:
    """Raises `ToolError` if the tool reports a failure. The engine cuts a text that is too long."""
    images: list[Image] = []
    parts = [_describe(block, None if result.is_error else images) for block in result.content]
    data = result.structured_content
    if data is not None and not _repeats(data, parts):
        parts.append(json.dumps(mask.data(data), ensure_ascii=False))
    text = mask.text("\n".join(parts))
    if result.is_error:
        raise ToolError(text or "The tool failed, and gave no reason.")
    return ToolResult(text or "[The tool returned nothing.]", tuple(images))


def _describe(block: types.ContentBlock, images: list[Image] | None) -> str:
    match block:
        case types.TextContent():
            return block.text
        case types.ImageContent():
            return _show(block.data, images)
        case types.ResourceLink():
            return f"[Resource {block.name}: {block.uri}] {block.description or ''}".rstrip()
        case types.EmbeddedResource(resource=types.TextResourceContents() as resource):
            return f"[Resource {resource.uri}]\n{resource.text}"
        case types.EmbeddedResource(resource=types.BlobResourceContents() as blob):
            if (blob.mime_type or "").startswith("image/"):
                return _show(blob.blob, images)
            return f"[The binary resource {blob.uri} was left out.]"
    return f"[Content of the type {block.type} was left out.]"


def _show(encoded: str, images: list[Image] | None) -> str:
    """Add the image if it may be shown, and tell the model which it was."""
    if images is None:
        return "[An image was left out.]"
    if len(images) >= limits.TOOL_IMAGES:
        return f"[An image was left out: a result may have {limits.TOOL_IMAGES}.]"
    if len(encoded) > limits.TOOL_IMAGE_CHARS:
        return f"[An image was left out: it is over {limits.TOOL_IMAGE_CHARS * 3 // 4:,} bytes.]"
    try:
        content = base64.b64decode(encoded)
    except (binascii.Error, ValueError):
        content = b""
    for media_type, signature in _SIGNATURES.items():
        if re.match(signature, content, re.DOTALL):
            images.append(Image(media_type, base64.b64encode(content).decode()))
            return "[An image was shown to the user. You cannot see it.]"
    return "[An image was left out: it is not PNG, JPEG, GIF or WebP.]"


def _repeats(data: object, parts: list[str]) -> bool:
    """Most servers send their structured result as text too, and the model should not pay for it twice."""
    # The SDKs wrap what is no object as {"result": ...}, and write a list as one text for each item.
    if isinstance(data, dict) and data.keys() == {"result"} and _repeats(data["result"], parts):
        return True
    if isinstance(data, list) and parts and len(data) == len(parts) and all(map(_spells, parts, data)):
        return True
    return any(_spells(part, data) for part in parts)


def _spells(text: str, data: object) -> bool:
    try:
        return bool(text == data or json.loads(text) == data)
    except (ValueError, RecursionError):
        return False
