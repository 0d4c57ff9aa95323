"""Plain functions as tools that the model may call, and that run in the caller's process."""

import asyncio
import inspect
import logging
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextvars import ContextVar
from functools import partial
from typing import Any, cast

from chatapp.client.records import OpenCall

logger = logging.getLogger("chatapp.client")

Tool = Callable[..., Any] | Mapping[str, Any]
"""A function, or a definition whose calls the caller answers with `tool_result`."""

in_thread: ContextVar[Callable[[Callable[[], Any]], Awaitable[Any]]] = ContextVar(
    "in_thread", default=asyncio.to_thread
)
"""Where a function that is not `async` runs."""

_ERROR_CHARS = 2_000


class Toolbox:
    def __init__(self, tools: Iterable[Tool]) -> None:
        self.tools = list(tools)
        self.definitions: list[Mapping[str, Any]] = []
        self._functions: dict[str, _Function] = {}
        for tool in self.tools:
            if isinstance(tool, Mapping):
                self.definitions.append(tool)
            else:
                function = _Function(tool)
                self._functions[tool.__name__] = function
                self.definitions.append(function.definition)

    def __contains__(self, name: str) -> bool:
        return name in self._functions

    async def run(self, call: OpenCall) -> dict[str, Any]:
        """The `output` or the `error` to answer with."""
        from pydantic import ValidationError
        from pydantic_core import from_json, to_json

        from chatapp.core.validation import describe

        try:
            value = await self._functions[call.tool_name](call.tool_arguments)
            return {"output": from_json(to_json(value, serialize_unknown=True, inf_nan_mode="null"))}
        except Exception as error:
            logger.info("The tool %s failed.", call.tool_name, exc_info=True)
            cause = describe(error) if isinstance(error, ValidationError) else error
            return {"error": f"{type(error).__name__}: {cause}"[:_ERROR_CHARS]}


class _Function:
    def __init__(self, function: Callable[..., Any]) -> None:
        from pydantic import PydanticUserError, TypeAdapter

        if not (inspect.isfunction(function) or inspect.ismethod(function)):
            raise TypeError(f"{function!r} cannot be a tool. Give a function, a method or a definition.")
        try:
            self._adapter: TypeAdapter[Any] = TypeAdapter(cast(Any, function))
            schema = self._adapter.json_schema()
        except PydanticUserError as error:
            raise TypeError(f"JSON cannot express the parameters of {function.__name__}.") from error
        if schema["type"] != "object":
            raise TypeError(f"The model gives arguments by name, which {function.__name__} does not take.")
        for parameter in schema["properties"].values():
            parameter.pop("title", None)  # It only repeats the name.
        description = inspect.getdoc(function) or ""
        self.definition = {"name": function.__name__, "description": description, "parameters": schema}
        self._is_async = inspect.iscoroutinefunction(function)
        # Models send null for an argument that they mean to leave out.
        self._never_null = {
            name
            for name, parameter in schema["properties"].items()
            if "default" in parameter and {"type": "null"} not in parameter.get("anyOf", ())
        }

    async def __call__(self, arguments: Mapping[str, Any]) -> object:
        given = {k: v for k, v in arguments.items() if v is not None or k not in self._never_null}
        call = partial(self._adapter.validate_python, given)
        value = call() if self._is_async else await in_thread.get()(partial(_without_stop, call))
        return await value if inspect.isawaitable(value) else value


def _without_stop(call: Callable[[], object]) -> object:
    try:
        return call()
    except StopIteration as error:  # No future can hold it, so its waiter would never wake.
        raise RuntimeError("StopIteration") from error
