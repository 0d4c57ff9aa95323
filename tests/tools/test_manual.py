"""The examples of docs/tools.md."""

import re
from pathlib import Path

import pytest

from chatapp.engine.context import RunContext
from chatapp.engine.tool import ToolError
from chatapp.tools.arithmetic import FUNCTIONS
from chatapp.tools.calculate import calculate
from chatapp.tools.registry import available

MANUAL = (Path(__file__).parents[2] / "docs" / "tools.md").read_text("utf-8")


def block(language):
    return re.search(f"```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]


async def test_the_calculations_come_out_as_shown():
    table = MANUAL.split("| expression | result |")[1].split("\n\n")[0]
    shown = dict(re.findall(r"\| `(.+)` \| `(.+)` \|", table))
    assert shown
    assert {
        expression: await calculate.call({"expression": expression}, RunContext()) for expression in shown
    } == shown


def test_every_function_is_listed():
    assert [name for name in FUNCTIONS if f"`{name}`" not in MANUAL] == []


async def test_the_tool_works(add_module):
    add_module("warehouse", block("python"))
    stock = available()["stock"]
    assert await stock.call({"part": "bolt"}, RunContext()) == 120
    with pytest.raises(ToolError, match="no part named cog"):
        await stock.call({"part": "cog"}, RunContext())
