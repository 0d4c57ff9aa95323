import os
import re
import subprocess
import sys
from typing import get_args

from chatapp.api import rest
from chatapp.conversations.snapshots import Snapshot
from chatapp.events import records, types
from chatapp.knowledge.sources import Opened
from chatapp.sockets import parsing
from tests.support.model_server import Call
from tests.support.server import ROOT, Installation

MANUAL = (ROOT / "docs" / "websocket-api.md").read_text()


def unnamed(names):
    return [name for name in names if f"`{name}`" not in MANUAL]


def test_the_manuals_example_streams_an_answer(tmp_path, model):
    model.reply("Let me check.", Call("calculate", expression="1234 * 567"))
    model.reply("It is 699678.")
    with Installation(tmp_path / "data", model) as server:
        token = server.add_user("owner")
        example = re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1].replace(
            "8000", str(server.start().port)
        )
        printed = subprocess.check_output([sys.executable, "-c", example], env=os.environ | {"TOKEN": token})
    assert printed == b"Let me check.\n[calculate: 699678]\nIt is 699678."


def test_the_manual_names_every_event_and_field():
    for event in get_args(types.Event):
        names = [*get_args(event.__annotations__["type"]), *event.__dataclass_fields__]
        assert unnamed(names) == []
    for record in (Snapshot, records.MessageRecord, records.RunRecord, records.ApprovalRecord, Opened):
        assert unnamed(record.__dataclass_fields__) == []


def test_the_manual_names_every_request():
    for name, kind in parsing.BY_TYPE.items():
        assert name == "auth" or unnamed([name, *kind.request.model_fields]) == []


def test_some_page_names_every_route():
    pages = re.sub(r"\s+", " ", " ".join(page.read_text() for page in (ROOT / "docs").glob("*.md")))
    named = {
        (method, re.sub(r"\b[A-Z_]+\b", "*", path))
        for methods, path in re.findall(r"((?:[A-Z]+`, `)*[A-Z]+) (?:/api/v1/)?([\w/.-]+)", pages)
        for method in methods.split("`, `")
    }
    routes = [route for section in rest.SECTIONS for route in section.declared]
    declared = {(route.method, re.sub(r"{.*?}", "*", route.path.lstrip("/"))) for route in routes}
    assert declared - named == set()
