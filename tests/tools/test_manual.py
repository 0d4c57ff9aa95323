"""The examples of docs/agents.md."""

import re
from pathlib import Path

import pytest
from django.core.management import call_command

from chatapp.engine.tool import ToolError
from chatapp.tools.arithmetic import FUNCTIONS
from chatapp.tools.calculate import calculate
from chatapp.tools.registry import available

MANUAL = (Path(__file__).parents[2] / "docs" / "agents.md").read_text("utf-8")


def block(language):
    return re.search(f"```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]


def test_the_agent_file_loads_as_shown(transactional_db, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("agents.yaml").write_text(block("yaml"))
    command, output = block("console").split("\n", 1)
    call_command(*command.removeprefix("$ chatapp").split())
    assert capsys.readouterr().out == output


async def test_the_calculations_come_out_as_shown():
    table = MANUAL.split("| expression | result |")[1].split("\n\n")[0]
    shown = dict(re.findall(r"\| `(.+)` \| `(.+)` \|", table))
    assert shown
    assert {expression: await calculate.call({"expression": expression}) for expression in shown} == shown


def test_every_function_is_listed():
    assert [name for name in FUNCTIONS if f"`{name}`" not in MANUAL] == []


async def test_the_tool_works(add_module):
    add_module("warehouse", block("python"))
    stock = available()["stock"]
    assert await stock.call({"part": "bolt"}) == 120
    with pytest.raises(ToolError, match="no part named cog"):
        await stock.call({"part": "cog"})
