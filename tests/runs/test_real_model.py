"""Turns with the real built-in model, from the message to the stored answer."""

import pytest

from tests.support import sockets
from tests.support.builtin_model import smollm2
from tests.support.server import Installation

COUNCIL = """
{name: pair, kind: council, members: [brief, plain]}
---
{name: brief, instructions: Answer in one sentence., temperature: 0}
---
{name: plain, temperature: 0}
"""


@pytest.mark.timeout(900)
async def test_the_built_in_model_writes_calls_a_tool_and_answers(tmp_path, monkeypatch):
    monkeypatch.setattr(sockets, "PATIENCE", 180)
    with Installation(tmp_path / "data", CHATAPP_LOCAL_MODEL=smollm2()) as server:
        token = server.add_user("owner")
        async with sockets.over_tcp(server.start().url, token) as socket:
            turn = await socket.ask("What is 1234 * 567?")
    assert turn["status"] == "completed"
    _, note, answer = (event["message"] for event in socket.events if event["type"] == "message_complete")
    assert [event["tool_output"] for event in socket.events if event["type"] == "tool_completed"] == [
        "699678"
    ]
    assert (note["phase"], answer["phase"]) == ("pre", "post")
    assert "699678" in answer["content"].replace(",", "")


@pytest.mark.timeout(900)
async def test_a_council_of_the_built_in_model_reaches_an_answer(tmp_path, monkeypatch):
    monkeypatch.setattr(sockets, "PATIENCE", 180)
    agents = tmp_path / "agents.yaml"
    agents.write_text(COUNCIL)
    with Installation(tmp_path / "data", CHATAPP_LOCAL_MODEL=smollm2()) as server:
        token = server.add_user("owner")
        server.run("loadagents", agents)
        async with sockets.over_tcp(server.start().url, token) as socket:
            turn = await socket.ask("What is the capital of France?", agent="pair")
    assert turn["status"] == "completed"
    *_, result = (event for event in socket.events if event["type"] == "tool_completed")
    assert (len(result["output"]["votes"]), result["output"]["dropped"]) == (2, [])
    *_, answer = (event["message"] for event in socket.events if event["type"] == "message_complete")
    assert answer["parent_message_id"] is None
    assert "Paris" in answer["content"]
