"""The examples of docs/tools.md."""

import base64
import re
import sys
import tomllib
from dataclasses import fields
from pathlib import Path

import pytest

from chatapp.engine.context import RunContext
from chatapp.engine.tool import ToolError
from chatapp.tools.arithmetic import FUNCTIONS
from chatapp.tools.calculate import calculate
from chatapp.tools.python import run_python
from chatapp.tools.registry import available
from chatapp.tools.sandbox import MODULES

MANUAL = (Path(__file__).parents[2] / "docs" / "tools.md").read_text("utf-8")


def block(language, holding=""):
    blocks = re.findall(f"```{language}\n(.*?)```", MANUAL, re.DOTALL)
    return next(text for text in blocks if holding in text)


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
    add_module("warehouse", block("python", "def stock"))
    stock = available()["stock"]
    assert await stock.call({"part": "bolt"}, RunContext()) == 120
    with pytest.raises(ToolError, match="no part named cog"):
        await stock.call({"part": "cog"}, RunContext())


async def test_the_sandbox_answers_as_shown():
    result = await run_python.call({"code": block("python", "statistics")}, RunContext())
    assert f"{result}\n" == block("text", "median")
    assert [name for name in MODULES.split(", ") if f"`{name}`" not in MANUAL] == []


def test_the_entry_point_offers_the_tool(add_package):
    points = tomllib.loads(block("toml"))["project"]["entry-points"]
    add_package("warehouse", block("python", "def stock"), points)
    assert "stock" in available()


async def test_the_order_is_placed_for_the_runs_user_whatever_the_model_says(add_module):
    add_module("orders", block("python", "def order"))
    order, context = available()["order"], RunContext(user="ada")
    assert order.needs_approval
    assert list(order.spec.parameters["properties"]) == ["part", "count"]
    assert await order.call({"part": "bolt", "count": 5}, context) == "Ordered 5 of bolt for ada."
    for arguments in [{"count": 0}, {"count": 5, "context": {"user": "eve"}}]:
        with pytest.raises(ToolError, match="Bad arguments"):
            await order.call({"part": "bolt", **arguments}, context)
    await order.call({"part": "nut", "count": 1}, RunContext(user="ada", is_eval=True))
    assert sys.modules["orders"].ORDERS == [("ada", "bolt", 5)]


async def test_the_drawing_comes_with_its_picture(add_module, tmp_path):
    add_module("drawings", block("python", "def drawing"))
    (tmp_path / "bolt.png").write_bytes(b"A picture")
    result = await available()["drawing"].call({"part": "bolt"}, RunContext())
    assert result.text == "The drawing of the bolt is shown to the user."
    assert [base64.b64decode(image.base64) for image in result.images] == [b"A picture"]


def test_every_field_of_the_context_is_listed():
    assert [field.name for field in fields(RunContext) if f"`{field.name}`" not in MANUAL] == []


async def test_a_tool_of_ones_own_gives_a_passage_to_cite(add_module):
    add_module("wiki", block("python", "def opening_hours"))
    [passage] = (await available()["opening_hours"].call({}, RunContext())).passages
    assert passage.for_model() == "[0] wiki/office:1: Open from 9 to 5."
