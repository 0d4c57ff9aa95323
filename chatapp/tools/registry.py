"""The tools that agents may name."""

from collections.abc import Mapping
from functools import cache
from importlib import import_module
from types import MappingProxyType

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from chatapp.engine.tool import Tool

BUILT_IN_MODULES = ("chatapp.tools.calculate", "chatapp.tools.clock")


@cache
def available() -> Mapping[str, Tool]:
    """Every tool of the built-in modules and of those in CHATAPP_TOOL_MODULES, by name."""
    tools: dict[str, Tool] = {}
    origins: dict[str, str] = {}
    for module in (*BUILT_IN_MODULES, *settings.TOOL_MODULES):
        for tool in _tools_in(module):
            # A module that merely imports another's tool does not define it again.
            if tools.setdefault(tool.name, tool) is not tool:
                raise ImproperlyConfigured(
                    f'CHATAPP_TOOL_MODULES: the tool "{tool.name}" is defined twice, '
                    f"in {origins[tool.name]} and in {module}. Rename one."
                )
            origins.setdefault(tool.name, module)
    return MappingProxyType(tools)


def _tools_in(name: str) -> list[Tool]:
    try:
        module = import_module(name)
    except Exception as error:  # Someone else's code may raise anything.
        raise ImproperlyConfigured(
            f'CHATAPP_TOOL_MODULES: cannot import "{name}": {type(error).__name__}: {error}. '
            "Name a module that is installed or on PYTHONPATH."
        ) from error
    tools = [value for value in vars(module).values() if isinstance(value, Tool)]
    if not tools:
        raise ImproperlyConfigured(
            f'CHATAPP_TOOL_MODULES: "{name}" has no tools. Put @tool() above a function.'
        )
    return tools
