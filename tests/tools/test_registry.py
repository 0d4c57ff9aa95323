import os
import subprocess
import sys

import pytest
from django.core.exceptions import ImproperlyConfigured

from chatapp.tools.registry import available

BUILT_IN = [
    "calculate",
    "current_time",
    "search",
    "ls",
    "grep",
    "read",
    "run_python",
    "fetch_url",
    "web_search",
]
SOURCE = "from chatapp.engine.tool import tool\n@tool()\ndef {}(): pass\n"


def test_the_built_in_tools_are_safe_to_repeat():
    assert {name: tool.repeatable for name, tool in available().items()} == dict.fromkeys(BUILT_IN, True)


def test_a_module_adds_its_tools_and_may_import_another(add_module):
    add_module("plugin", "from chatapp.tools.calculate import calculate\n" + SOURCE.format("ping"))
    assert list(available()) == [*BUILT_IN, "ping"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (
            SOURCE.format("calculate"),
            '"calculate" is defined twice, in chatapp.tools.calculate and in plugin',
        ),
        ("import absent_library", "cannot import \"plugin\": .*No module named 'absent_library'"),
        (SOURCE.format("vote"), '"vote", in plugin, is reserved'),
        ("def (", 'cannot import "plugin": SyntaxError'),
        ("def ping(): pass", '"plugin" has no tools'),
    ],
)
def test_a_bad_module_is_named(add_module, source, message):
    add_module("plugin", source)
    with pytest.raises(ImproperlyConfigured, match=message):
        available()


@pytest.mark.parametrize(("target", "names"), [("plugin", ["ping", "pong"]), ("plugin:pong", ["pong"])])
def test_an_entry_point_names_a_module_or_one_tool(add_package, target, names):
    add_package("plugin", SOURCE.format("ping") + SOURCE.format("pong"), {"chatapp.tools": {"game": target}})
    assert list(available()) == [*BUILT_IN, *names]


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("absent", "No module named"),
        ("plugin:pnig", "has no attribute 'pnig'"),
        ("plugin:tool", "has no tools"),
    ],
)
def test_a_bad_entry_point_is_named(add_package, target, cause):
    add_package("plugin", SOURCE.format("ping"), {"chatapp.tools": {"game": target}})
    with pytest.raises(ImproperlyConfigured, match=f'The entry point "game".*{cause}'):
        available()


def test_listing_the_tools_loads_no_parser_and_no_sandbox():
    script = (
        "import django, sys; django.setup(); from chatapp.tools.registry import available; available(); "
        "print({'bs4', 'pydantic_monty', 'pypdfium2', 'selectolax', 'w3lib'} & set(sys.modules))"
    )
    variables = os.environ | {"DJANGO_SETTINGS_MODULE": "tests.settings"}
    assert subprocess.check_output([sys.executable, "-c", script], env=variables, text=True) == "set()\n"
