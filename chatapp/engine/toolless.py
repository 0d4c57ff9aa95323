"""A model that cannot call tools, or not reliably, can still vote: it fills in a schema instead."""

from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass, replace
from typing import Any

from chatapp.core import jsontext, limits
from chatapp.core.errors import Invalid
from chatapp.engine import structured
from chatapp.engine.messages import UserMessage
from chatapp.engine.model import Call, Model, ModelError, Output, Reply, Request, Text, ToolSpec


@dataclass(frozen=True)
class Toolless:
    model: Model
    optional_tools: bool = False
    """Whether it is still offered the tools that it may, but need not, call."""

    @property
    def name(self) -> str:
        return self.model.name

    @property
    def context_tokens(self) -> int:
        return self.model.context_tokens

    def stream(self, request: Request) -> AsyncGenerator[Output, None]:
        if request.must_call:
            return self._call_by_schema(request)
        if self.optional_tools:
            return self.model.stream(request)
        return self.model.stream(replace(request, tools=(), history=list(_in_words(request.history))))

    async def _call_by_schema(self, request: Request) -> AsyncGenerator[Output, None]:
        forms = "\n".join(f"{_form(tool)} {tool.description}" for tool in request.tools)
        how = f"You have no tools. Reply with one of these JSON objects, and nothing else:\n{forms}"
        plain = replace(
            request,
            instructions=f"{request.instructions}\n\n{how}".strip(),
            history=list(_in_words(request.history)),
            tools=(),
            must_call=False,
        )
        try:
            outputs = await self._gather(replace(plain, schema={"anyOf": list(map(_schema, request.tools))}))
        except ModelError as error:
            if error.code != "model_error":
                raise
            outputs = await self._gather(plain)  # Not every server takes a schema.
        yield _as_call("".join(output.text for output in outputs if isinstance(output, Text)))
        for output in outputs:
            if not isinstance(output, Text):
                yield output

    async def _gather(self, request: Request) -> list[Output]:
        outputs: list[Output] = []
        async with aclosing(self.model.stream(request)) as stream:
            async for output in stream:
                outputs.append(output)
                if len(outputs) > limits.TOOL_ARGUMENT_CHARS:
                    break
        return outputs


def _schema(tool: ToolSpec) -> dict[str, Any]:
    properties = {"action": {"const": tool.name}, **tool.parameters["properties"]}
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _form(tool: ToolSpec) -> str:
    return jsontext.dump({"action": tool.name} | dict.fromkeys(tool.parameters["properties"], "..."))


def _as_call(text: str) -> Call | Text:
    with suppress(Invalid):
        match structured.parse(text):
            case {"action": str(name), **arguments}:
                return Call(name, jsontext.dump(arguments))
    return Text(text)


def _in_words(history: Sequence[UserMessage | Reply]) -> Iterator[UserMessage | Reply]:
    """Earlier calls as plain text, since such a model's server may refuse them too."""
    for item in history:
        if isinstance(item, Reply) and item.calls:
            made = [jsontext.dump({"action": call.name, **call.arguments}) for call in item.calls]
            yield Reply("\n".join([item.content, *made]).strip())
            yield UserMessage("\n".join(call.content for call in item.calls), steered=True)
        else:
            yield item
