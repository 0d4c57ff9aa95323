"""A tool, and the decorator that makes one from a typed function."""

import inspect
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from types import NoneType
from typing import Any, get_args, get_type_hints

from pydantic import ConfigDict, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema

from chatapp.core.validation import describe
from chatapp.engine import threads
from chatapp.engine.citations import Passage
from chatapp.engine.context import RunContext
from chatapp.engine.messages import RESERVED_NAMES, Image
from chatapp.engine.model import ToolSpec

TOOL_SECONDS = 60.0


class ToolError(Exception):
    """Raised by a tool to tell the model, in these very words, why the call failed."""


@dataclass(frozen=True)
class ToolResult:
    """With pictures for the reader, or with passages to cite, which the model reads before `text`."""

    text: str
    images: tuple[Image, ...] = ()
    passages: Sequence[Passage] = ()


@dataclass(frozen=True)
class Tool:
    spec: ToolSpec
    call: Callable[[Mapping[str, Any], RunContext], Awaitable[object]]
    repeatable: bool = False
    """Whether a call that a crash interrupted may simply be made again."""
    timeout: float = TOOL_SECONDS
    needs_approval: bool = False

    @property
    def name(self) -> str:
        return self.spec.name


def check_tools(tools: Iterable[object]) -> None:
    for each in tools:
        if not isinstance(each, Tool):
            raise TypeError(f"{each!r} is not a Tool. Decorate a function with @tool().")
        if each.name in RESERVED_NAMES:
            raise ValueError(f"The name {each.name} is reserved. Give the tool another.")


def tool(
    *, repeatable: bool = False, timeout: float = TOOL_SECONDS, needs_approval: bool = False
) -> Callable[[Callable[..., Any]], Tool]:
    """Make a tool. The model reads the function's name, docstring and annotations.

    A function that is not `async` runs in a thread. A parameter of the type `RunContext` is hidden from the
    model, and gets the run's context.
    """

    def decorate(function: Callable[..., Any]) -> Tool:
        hints = get_type_hints(function, include_extras=True)
        wants_context = [name for name, hint in hints.items() if hint is RunContext and name != "return"]
        fields: dict[str, Any] = {
            name: (hints.get(name, Any), ... if parameter.default is parameter.empty else parameter.default)
            for name, parameter in inspect.signature(function).parameters.items()
            if name not in wants_context
        }
        config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
        signature = create_model(function.__name__, __config__=config, **fields)
        # Models send null for an argument that they mean to leave out.
        unset = {
            name
            for name, field in signature.model_fields.items()
            if not field.is_required() and NoneType not in get_args(field.annotation)
        }

        async def call(arguments: Mapping[str, Any], context: RunContext) -> object:
            given = {key: value for key, value in arguments.items() if value is not None or key not in unset}
            try:
                values = dict(signature.model_validate(given)) | dict.fromkeys(wants_context, context)
            except ValidationError as error:
                raise ToolError(f"Bad arguments. {describe(error)}") from None
            if inspect.iscoroutinefunction(function):
                return await function(**values)
            if (running := threads.start(partial(function, **values))) is None:
                raise ToolError(f"{threads.MOST} calls are already running on this server. Try again later.")
            return await running

        schema = signature.model_json_schema(schema_generator=_Terse)
        del schema["title"], schema["additionalProperties"]
        spec = ToolSpec(function.__name__, inspect.getdoc(function) or "", schema)
        return Tool(spec, call, repeatable, timeout, needs_approval)

    return decorate


class _Terse(GenerateJsonSchema):
    """Leaves out titles, which repeat the names: a small model reads its prompt slowly."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False
