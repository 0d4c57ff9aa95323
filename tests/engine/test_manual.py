"""The examples of docs/library.md, run as a user would: in a process of their own, with no Django."""

import inspect
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import get_args

from chatapp.engine import Council, Team, events
from tests.engine.casting import ask, vote
from tests.support.model_server import Call

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs" / "library.md").read_text("utf-8")
PROGRAM = """
import ast, asyncio, json, sys
sys.modules["django"] = None  # Importing it now fails.
names = {}
for block in json.load(sys.stdin):
    if awaits := eval(compile(block, "library.md", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names):
        asyncio.run(awaits)
"""
REPLIES = {
    "What is the capital of France?": "Paris.",
    "And of Belgium?": "Bruxelles.",
    "Order 5 bolts.": Call("order", part="bolt", count=5),
    "I need a line about bolts.": ask("poet", "One line."),
    "One line.": "A bolt holds fast.",
    "A bolt holds fast.": "Here it is: A bolt holds fast.",
    "How many legs has a spider?": '{"legs": 8}',
}


def respond(body):
    last = body["messages"][-1]["content"]
    if "Call vote" in last:
        return [vote(1) if "tools" in body else '{"action": "vote", "agent_id": "agent1", "reason": "Safe."}']
    return ["Bolts." if last.startswith("Bolts or glue?") else REPLIES.get(last, last)]


def blocks(language):
    return re.findall(f"```{language}\n(.*?)```", MANUAL, re.DOTALL)


def test_the_examples_print_what_is_shown_and_leave_nothing_open(model):
    model.respond = respond
    examples = [block.replace("http://localhost:8080/v1", model.url) for block in blocks("python")]
    done = subprocess.run(
        [sys.executable, "-W", "default::ResourceWarning", "-c", PROGRAM],
        input=json.dumps(examples),
        env={name: value for name, value in os.environ.items() if not name.startswith(("DJANGO", "CHATAPP"))},
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    assert (done.stderr, done.stdout) == ("", "".join(blocks("text")))


def test_every_event_and_argument_is_listed():
    names = [event.__name__ for event in get_args(events.Event)]
    names += [*inspect.signature(Team).parameters, *inspect.signature(Council).parameters]
    assert [name for name in names if f"`{name}`" not in MANUAL] == []
