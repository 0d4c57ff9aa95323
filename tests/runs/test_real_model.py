"""One turn with the real built-in model, from the message to the stored answer."""

import pytest

from tests.support import sockets
from tests.support.builtin_model import smollm2
from tests.support.server import Installation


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
