"""Which of the product's functions a piece of code names, read from its source."""

import ast
import inspect
import textwrap
from functools import cache, partial
from types import FunctionType, ModuleType

PRODUCT = ("chatapp.",)
DOORS = ("chatapp.web", "chatapp.api", "chatapp.sockets")
_WRITES = {"save", "update", "create", "delete", "bulk_create", "bulk_update", "call_soon_threadsafe"}


def name_of(function):
    return f"{function.__module__.removeprefix('chatapp.')}.{function.__qualname__}"


def behind_doors(*entries):
    """The functions of lower layers that these name, themselves or through other code of the doors."""
    reached = _closure(entries, is_in_a_door)
    return {each for each in reached if not is_in_a_door(each) and isinstance(each, FunctionType)}


def at_any_depth(functions):
    return set(filter(inspect.isfunction, _closure(functions, inspect.isfunction)))


def in_doors(entry):
    return {each for each in _closure([entry], is_in_a_door) if is_in_a_door(each)}


def is_in_a_door(code):
    return code.__module__.startswith(DOORS)


def changes_something(function):
    """In its own body, by a method of a row or a query."""
    names = vars(inspect.getmodule(function))
    methods = (node for node in ast.walk(_tree(function)) if isinstance(node, ast.Attribute))
    return any(method.attr in _WRITES and _value(method, names) is None for method in methods)


def _closure(entries, enters):
    found = [code for entry in entries for code in _code_in(entry)]
    seen = set(found)
    for code in found:
        if enters(code):
            found += (fresh := _named_by(code) - seen)
            seen |= fresh
    return seen


@cache
def _tree(code):
    return ast.parse(textwrap.dedent(inspect.getsource(code)))


@cache
def _named_by(code):
    """A class counts with its bases and all its methods, since the text does not tell an object's class."""
    names = vars(inspect.getmodule(code))
    return {each for node in ast.walk(_tree(code)) for each in _code_in(_value(node, names))}


def _value(node, names):
    if isinstance(node, ast.Name):
        return names.get(node.id)
    if isinstance(node, ast.Attribute) and isinstance(owner := _value(node.value, names), ModuleType | type):
        return getattr(owner, node.attr, None)
    return None


def _code_in(value):
    """The product's functions and classes in it: it may be wrapped, or a table of them."""
    kind = type(value)  # Not `isinstance`, which would wake Django's lazy objects.
    if issubclass(kind, dict | list | tuple):
        for item in value.values() if issubclass(kind, dict) else value:
            yield from _code_in(item)
    elif kind is partial:
        yield from _code_in(value.func)
    elif issubclass(kind, FunctionType | type) or kind.__name__ in ("method", "_lru_cache_wrapper"):
        code = inspect.unwrap(getattr(value, "__func__", value))
        if code.__module__.startswith(PRODUCT) and code.__name__ != "<lambda>":
            yield code
