"""A request's `messages`, as instructions and a history."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from chatapp.core import jsontext, limits
from chatapp.core.errors import Invalid, TooLarge
from chatapp.core.text import shorten
from chatapp.runs.supplied.history import Asked, Call, File, Replied, Returned, Said


class Lenient(BaseModel):
    """Unlike the rest of the API it ignores unknown fields: each client and each month brings new ones."""

    model_config = ConfigDict(strict=True, frozen=True, defer_build=True)


class _Image(Lenient):
    url: str


class _File(Lenient):
    file_data: str
    filename: str | None = None


def _as_parts(content: object) -> object:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _as_image(given: object) -> object:
    return {"url": given} if isinstance(given, str) else given


class _Part(Lenient):
    type: str
    text: str | None = None
    refusal: str | None = None
    image_url: Annotated[_Image | None, BeforeValidator(_as_image)] = None
    file: _File | None = None


class _Function(Lenient):
    name: Annotated[str, Field(min_length=1, max_length=limits.NAME_CHARS)]
    arguments: Any = None


class _Call(Lenient):
    id: str
    function: _Function


class Message(Lenient):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: Annotated[list[_Part] | None, BeforeValidator(_as_parts)] = None
    reasoning_content: str | None = None
    tool_calls: list[_Call] | None = None
    tool_call_id: str | None = None


def read(messages: Sequence[Message]) -> tuple[str | None, list[Said]]:
    instructions: list[str] = []
    history: list[Said] = []
    for position, message in enumerate(messages):
        where = f"messages.{position}"
        parts = list(_parts(message, where))
        text = "\n".join(part for part in parts if isinstance(part, str))
        if max(len(text), len(message.reasoning_content or "")) > limits.MESSAGE_CHARS:
            raise TooLarge(f"{where}: a message holds up to {limits.MESSAGE_CHARS:,} characters.")
        match message.role:
            case "system" | "developer":
                instructions.append(text)
            case "user":
                files = tuple(part for part in parts if isinstance(part, File))
                if text.strip() or files:
                    history.append(Asked(text, files))
                elif position == len(messages) - 1:
                    raise Invalid(f"{where}.content: the message is empty.")
            case "assistant":
                calls = tuple(map(_call, message.tool_calls or ()))
                history.append(Replied(text, calls, message.reasoning_content or ""))
            case "tool" if message.tool_call_id is None:
                raise Invalid(f"{where}.tool_call_id: a tool message needs one.")
            case "tool":
                history.append(Returned(message.tool_call_id or "", text))
    if not history and "".join(instructions).strip():  # A model must be asked something.
        return None, [Asked("\n\n".join(instructions))]
    return "\n\n".join(instructions) if instructions else None, history


def _parts(message: Message, where: str) -> Iterator[str | File]:
    for position, part in enumerate(message.content or ()):
        match part:
            case _Part(type="text", text=str(text)) | _Part(type="refusal", refusal=str(text)):
                yield text
            case _Part(type="image_url", image_url=_Image(url=url)) if message.role == "user":
                yield File(f"image-{position + 1}", url)
            case _Part(type="file", file=_File(file_data=data, filename=name)) if message.role == "user":
                whole = data if data.startswith("data:") else f"data:;base64,{data}"
                yield File(name or f"file-{position + 1}", whole)
            case _:
                raise Invalid(
                    f"{where}.content.{position}: this {shorten(part.type, 40)!r} part cannot be read. "
                    "A part has `text` or, in a user's message, `image_url` or `file`."
                )


def _call(call: _Call) -> Call:
    """Another model may have written broken arguments. The call has its result, so they matter little."""
    arguments = call.function.arguments
    with suppress(Invalid):
        arguments = jsontext.parse(arguments) if isinstance(arguments, str) else arguments
    return Call(call.id, call.function.name, arguments if isinstance(arguments, dict) else {})
