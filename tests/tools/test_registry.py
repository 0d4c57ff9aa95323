import pytest
from django.core.exceptions import ImproperlyConfigured

from chatapp.tools.registry import available

SOURCE = "from chatapp.engine.tool import tool\n@tool()\ndef {}(): pass\n"


def test_the_built_in_tools_are_safe_to_repeat():
    assert {name: tool.repeatable for name, tool in available().items()} == {
        "calculate": True,
        "current_time": True,
    }


def test_a_module_adds_its_tools_and_may_import_another(add_module):
    add_module("plugin", "from chatapp.tools.calculate import calculate\n" + SOURCE.format("ping"))
    assert list(available()) == ["calculate", "current_time", "ping"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (
            SOURCE.format("calculate"),
            '"calculate" is defined twice, in chatapp.tools.calculate and in plugin',
        ),
        ("import absent_library", "cannot import \"plugin\": .*No module named 'absent_library'"),
        ("def (", 'cannot import "plugin": SyntaxError'),
        ("def ping(): pass", '"plugin" has no tools'),
    ],
)
def test_a_bad_module_is_named(add_module, source, message):
    add_module("plugin", source)
    with pytest.raises(ImproperlyConfigured, match=message):
        available()
