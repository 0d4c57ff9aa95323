"""Long conversations through the API."""

import pytest

from chatapp.models import Agent, Session
from chatapp.models.transactions import borrow
from tests.runs.cast import restart
from tests.support.model_server import Gate, Refuse


@pytest.fixture
async def long(api, socket, model, settings):
    """Six turns, in a context that the next question fills past 70%."""
    await borrow(Agent.objects.update, tools=[], instructions="Be brief.")
    receipt = None
    for number in range(6):
        receipt = await socket.ask(f"Turn{number} " + "word " * 200, receipt)
    settings.MODEL_CONTEXT_TOKENS = 2400
    return receipt


def turns_in(request):
    return [number for number in range(6) if f"Turn{number}" in str(request)]


async def test_older_turns_are_summarised_into_the_session_and_the_messages_stay(api, socket, model, long):
    before = (await api.snapshot(long))["messages"]
    model.reply("Gist\0.")
    turn = await socket.ask("Next.", long)

    final = await api.snapshot(turn)
    assert final["messages"][:12] == before
    summary = {"text": "Gist\ufffd.", "after_message_id": before[3]["id"], "left_out_after_id": None}
    assert (final["summary"], (await borrow(Session.objects.get)).summary) == (summary, summary["text"])
    assert [turns_in(request) for request in model.requests[-2:]] == [[0, 1], [2, 3, 4, 5]]
    assert turn["usage"]["input_tokens"] == 20
    assert [e["code"] for e in socket.events if e["type"] == "run_notice"] == ["summarising", None]


async def test_the_summary_survives_a_restart_and_a_change_of_agent(api, socket, model, long):
    model.reply("Gist.")
    model.reply("Half", Gate())
    receipt = await socket.send("Next.", long)
    await socket.until_text("Half")
    await restart()
    await socket.finished(receipt)
    assert (len(model.requests), model.requests[-1]) == (9, model.requests[-2])

    final = await api.snapshot(await socket.ask("And you?", long, agent="expert"))
    assert (final["summary"]["text"], turns_in(model.requests[-1])) == ("Gist.", [2, 3, 4, 5])
    assert "Gist." in model.requests[-1]["messages"][1]["content"]


async def test_a_failed_summary_leaves_turns_out_visibly_until_one_succeeds(api, socket, model, long):
    model.reply(Refuse(401))
    final = await api.snapshot(await socket.ask("Next.", long))
    cut = final["messages"][3]["id"]
    assert final["summary"] == {"text": "", "after_message_id": None, "left_out_after_id": cut}
    assert (final["runs"][-1]["status"], turns_in(model.requests[-1])) == ("completed", [2, 3, 4, 5])

    model.reply("Gist.")
    summary = (await api.snapshot(await socket.ask("More.", long)))["summary"]
    assert (summary["text"], summary["left_out_after_id"]) == ("Gist.", None)
    assert turns_in(model.requests[-2]) == [0, 1, 2]


async def test_a_stop_while_summarising_leaves_no_notice_and_no_summary(api, socket, model, long):
    model.reply(Gate())
    receipt = await socket.send("Next.", long)
    await socket.until("run_notice", code="summarising")
    await socket.ok("cancel", run_id=receipt["run_id"])
    final = await api.snapshot(receipt)
    assert (final["summary"], final["runs"][-1]["notice"]) == (None, None)


async def test_clearing_forgets_the_summary_and_keeps_transcript_and_instructions(api, socket, model, long):
    await socket.ask("Next.", long, instructions="In French.")
    assert (await api.snapshot(long))["summary"]
    await api.acall("POST", f"conversations/{long['conversation_id']}/clear")
    final = await api.snapshot(await socket.ask("Afresh.", long))
    assert (final["summary"], len(final["messages"])) == (None, 16)
    assert [m["content"] for m in model.requests[-1]["messages"]] == ["Be brief.\n\nIn French.", "Afresh."]
