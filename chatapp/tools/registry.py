"""The tools that agents may name."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from importlib import import_module
from importlib.metadata import entry_points
from types import MappingProxyType, ModuleType

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from chatapp.engine.messages import RESERVED_NAMES
from chatapp.engine.tool import Tool

BUILT_IN_MODULES = (
    "chatapp.tools.calculate",
    "chatapp.tools.clock",
    "chatapp.tools.documents",
    "chatapp.tools.python",
    "chatapp.tools.web",
)
ENTRY_POINT_GROUP = "chatapp.tools"
_RESERVED = RESERVED_NAMES | {"vote", "new_answer"}


@cache
def available() -> Mapping[str, Tool]:
    """Every tool of the built-in modules, of CHATAPP_TOOL_MODULES and of the entry points, by name."""
    tools: dict[str, Tool] = {}
    origins: dict[str, str] = {}
    for named_by, origin, load in _sources():
        for tool in _tools_in(named_by, origin, load):
            if tool.name in _RESERVED:
                raise ImproperlyConfigured(
                    f'{named_by}: the name "{tool.name}", in {origin}, is reserved for teams and councils. '
                    "Rename the tool."
                )
            # A module that merely imports another's tool does not define it again.
            if tools.setdefault(tool.name, tool) is not tool:
                raise ImproperlyConfigured(
                    f'{named_by}: the tool "{tool.name}" is defined twice, '
                    f"in {origins[tool.name]} and in {origin}. Rename one."
                )
            origins.setdefault(tool.name, origin)
    return MappingProxyType(tools)


def _sources() -> Iterator[tuple[str, str, Callable[[], object]]]:
    """What names each source, what it is called, and how to load it."""
    for module in (*BUILT_IN_MODULES, *settings.TOOL_MODULES):
        yield "CHATAPP_TOOL_MODULES", module, partial(import_module, module)
    for point in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda point: point.name):
        yield f'The entry point "{point.name}" in {ENTRY_POINT_GROUP}', point.value, point.load


def _tools_in(named_by: str, origin: str, load: Callable[[], object]) -> list[Tool]:
    try:
        source = load()
    except Exception as error:  # Someone else's code may raise anything.
        raise ImproperlyConfigured(
            f'{named_by}: cannot import "{origin}": {type(error).__name__}: {error}. '
            "Name a module that is installed or on PYTHONPATH."
        ) from error
    values = list(vars(source).values()) if isinstance(source, ModuleType) else [source]
    tools = [value for value in values if isinstance(value, Tool)]
    if not tools:
        raise ImproperlyConfigured(f'{named_by}: "{origin}" has no tools. Put @tool() above a function.')
    return tools
