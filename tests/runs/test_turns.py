"""Whole turns through the websocket API. Each `api.snapshot` also checks the log against the tables."""

import asyncio
import json
from uuid import UUID

import pytest
from django.db import connection

from chatapp import service
from chatapp.core import limits
from chatapp.models import Agent, ChatModel, Conversation, Event, Message, Run, Session
from chatapp.models.transactions import borrow
from tests.support.model_server import Call, Drop, Finish, Gate, Refuse, Think
from tests.support.replica import story

SIX_SEVENS = Call("calculate", expression="6*7")


def sent(request):
    return [(message["role"], message.get("content")) for message in request["messages"][1:]]


@pytest.mark.parametrize(
    ("replies", "expected"),
    [
        ([["Hi", " there."]], [("complete", "Hi there.")]),
        ([["So.", SIX_SEVENS], ["42."]], [("pre", "So."), ("calculate", "42"), ("post", "42.")]),
        ([[SIX_SEVENS], ["42."]], [("calculate", "42"), ("post", "42.")]),
        ([["So.", SIX_SEVENS], []], [("pre", "So."), ("calculate", "42")]),
        (
            [["a", SIX_SEVENS], ["b", SIX_SEVENS], ["c"]],
            [("pre", "a"), ("calculate", "42"), ("during", "b"), ("calculate", "42"), ("post", "c")],
        ),
        ([[]], []),
    ],
)
async def test_a_turn_is_stored_in_the_order_it_happened(api, socket, model, replies, expected):
    for reply in replies:
        model.reply(*reply)
    turn = await socket.ask("Go.")
    assert (turn["status"], turn["error"]) == ("completed", None)
    assert turn["usage"] == {
        "input_tokens": 10 * len(replies),
        "output_tokens": 5 * len(replies),
        "estimated": False,
    }
    assert story(await api.snapshot(turn)) == [("user", "Go."), *expected]


async def test_the_events_of_a_turn(socket, model):
    model.reply(Think("Hm."), "So.", SIX_SEVENS)
    model.reply("42.")
    await socket.ask("Go.")
    assert [(event["seq"], event["type"]) for event in socket.events] == [
        (1, "message_complete"),
        (2, "run_started"),
        (3, "thinking_chunk"),
        (4, "message_chunk"),
        (5, "message_complete"),
        (6, "tool_started"),
        (7, "tool_completed"),
        (8, "message_chunk"),
        (9, "message_complete"),
        (10, "run_finished"),
    ]


async def test_a_long_result_is_cut_and_marked_for_model_and_reader(api, socket, model):
    model.reply(Call("echo", value_json='"x"', times=60_000))
    call = (await api.snapshot(await socket.ask("Go.")))["messages"][1]
    assert (len(call["content"]), call["truncated"]) == (limits.TOOL_RESULT_CHARS, True)
    assert "truncated from 60,000 characters" in model.requests[1]["messages"][-1]["content"]


async def test_an_answer_cut_short_is_marked(api, socket, model):
    model.reply("And so", Finish("length"))
    assert (await api.snapshot(await socket.ask("Go.")))["messages"][1]["truncated"]


async def test_a_broken_stream_keeps_its_text_and_retry_goes_on_without_repeating_tools(
    api, socket, model, latch
):
    latch.release()
    model.reply(Call("pay", path=latch.path))
    model.reply("It is pa", Drop())
    model.reply("It is paid.")
    failed = await socket.ask("Pay.")
    assert (failed["status"], failed["error"]["code"]) == ("failed", "model_error")

    again = await socket.ok("retry", run_id=failed["run_id"])
    assert (await socket.finished(again))["status"] == "completed"
    messages = (await api.snapshot(failed))["messages"]
    assert [(m["content"], m["status"]) for m in messages[2:]] == [
        ("It is pa", "failed"),
        ("It is paid.", "complete"),
    ]
    assert model.requests[2]["messages"] == model.requests[1]["messages"]
    assert latch.calls == 1
    for run_id in (failed["run_id"], again["run_id"]):
        assert (await socket.request("retry", run_id=run_id))["code"] == "invalid"


async def test_when_the_model_is_down_the_message_is_kept_and_the_retries_are_seen(api, socket, model):
    model.respond = lambda body: [Refuse(503)]
    turn = await socket.ask("Anyone?")
    assert turn["error"]["code"] == "unavailable"
    assert [event["code"] for event in socket.events if event["type"] == "run_notice"] == ["retrying"] * 3
    assert story(await api.snapshot(turn)) == [("user", "Anyone?")]


async def test_a_notice_is_withdrawn_when_the_answer_comes(api, socket, model):
    model.reply(Refuse(503))
    model.reply(first := Gate(), "Here", Gate())
    receipt = await socket.send("Anyone?")
    await socket.until("run_notice")
    assert "Trying again" in (await api.snapshot(receipt))["runs"][0]["notice"]
    first.open()
    await socket.until("message_chunk")
    assert (await api.snapshot(receipt))["runs"][0]["notice"] is None


async def test_stop_keeps_the_text_and_hangs_up_on_the_model(api, socket, model):
    model.reply("Once upon", gate := Gate(), " a time")
    receipt = await socket.send("A story.")
    await socket.until_text("Once upon")
    assert (await socket.ok("cancel", run_id=receipt["run_id"]))["status"] == "cancelled"
    assert (await socket.finished(receipt))["usage"]["estimated"]
    assert await asyncio.to_thread(gate.abandoned.wait, 30)
    last = (await api.snapshot(receipt))["messages"][-1]
    assert (last["content"], last["status"], last["phase"]) == ("Once upon", "cancelled", "complete")


async def test_stopping_a_run_that_has_ended_changes_nothing(api, socket):
    turn = await socket.ask("Go.")
    assert (await socket.ok("cancel", run_id=turn["run_id"]))["status"] == "completed"
    assert (await api.snapshot(turn))["seq"] == turn["seq"]


async def test_after_a_stop_during_a_tool_the_next_request_is_valid(api, socket, model, latch):
    model.reply(Call("pay", path=latch.path))
    receipt = await socket.send("Pay.")
    await latch.called()
    await socket.ok("cancel", run_id=receipt["run_id"])
    await socket.ask("Never mind.", receipt)
    _, _, reply, result, question = model.requests[1]["messages"]
    assert (result["tool_call_id"], question["content"]) == (reply["tool_calls"][0]["id"], "Never mind.")
    assert (await api.snapshot(receipt))["messages"][1]["status"] == "cancelled"


async def test_follow_ups_wait_their_turn_and_each_is_answered(api, socket, model):
    model.reply("One", gate := Gate(), ".")
    model.reply("Two.")
    model.reply("Three.")
    first = await socket.send("1")
    await socket.until_text("One")
    await socket.send("2", first)
    last = await socket.send("3", first)
    waiting = (await api.snapshot(first))["messages"]
    assert [m["status"] for m in waiting] == ["complete", "streaming", "queued", "queued"]
    gate.open()
    await socket.finished(last)
    assert [text for _, text in story(await api.snapshot(first))] == ["1", "One.", "2", "Two.", "3", "Three."]
    assert sent(model.requests[1]) == [("user", "1"), ("assistant", "One."), ("user", "2")]


async def test_a_follow_up_can_be_withdrawn_and_the_next_starts_after_a_stop(api, socket, model):
    model.reply("One", Gate())
    first = await socket.send("1")
    await socket.until_text("One")
    withdrawn, last = await socket.send("2", first), await socket.send("3", first)
    await socket.ok("cancel", run_id=withdrawn["run_id"])
    await socket.ok("cancel", run_id=first["run_id"])
    await socket.finished(last)
    assert [text for _, text in story(await api.snapshot(first))] == ["1", "One", "3", "OK."]
    assert (await socket.request("retry", run_id=withdrawn["run_id"]))["code"] == "invalid"


async def test_only_so_many_messages_may_wait(socket, model, monkeypatch):
    monkeypatch.setattr(limits, "WAITING_MESSAGES", 1)
    model.reply(Gate())
    first = await socket.send("running")
    await socket.send("waiting", first)
    refusal = await socket.request("send", content="one more", conversation_id=first["conversation_id"])
    assert refusal["code"] == "rate_limited"


async def test_the_same_client_id_at_once_is_one_message_and_one_run(api, served):
    async def send():
        async with api.socket() as socket:
            turn = await socket.ask("Once.", client_id="abc")
            assert socket.events[0]["message"]["content"] == "Once."
            return turn["conversation_id"], turn["message_id"], turn["run_id"]

    assert len(set(await asyncio.gather(*(send() for _ in range(5))))) == 1
    assert (await borrow(Conversation.objects.count), await borrow(Run.objects.count)) == (1, 1)
    assert len(served.requests) == 1


@pytest.mark.parametrize("conversation_id", [str(UUID(int=1)), "nonsense", ""])
async def test_an_unknown_conversation_is_never_a_new_one(socket, conversation_id):
    assert (await socket.request("send", content="Hi", conversation_id=conversation_id))[
        "code"
    ] == "not_found"
    assert await borrow(Conversation.objects.count) == 0


async def test_history_is_whole_after_a_restart_and_without_a_session(api, socket, model):
    created = (await api.acall("POST", "conversations")).json()
    first = await socket.ask("1", conversation_id=created["id"])
    await service.stop()
    service.start()
    await socket.ask("2", first)
    assert sent(model.requests[1]) == [("user", "1"), ("assistant", "OK."), ("user", "2")]
    assert (await api.snapshot(first))["title"] == "1"


async def test_a_conversation_deleted_in_mid_run_stops_it_and_nothing_comes_back(api, socket, model):
    model.reply("Once", gate := Gate(), " more")
    receipt = await socket.send("Go.")
    await socket.until_text("Once")
    await socket.send("And then?", receipt)
    assert (await api.acall("DELETE", f"conversations/{receipt['conversation_id']}")).status_code == 204
    assert (await socket.finished(receipt))["status"] == "cancelled"
    await socket.until("conversation_deleted")
    assert await asyncio.to_thread(gate.abandoned.wait, 30)
    refusal = await socket.request("send", content="Hi", conversation_id=receipt["conversation_id"])
    assert refusal["code"] == "not_found"
    await service.stop()
    assert [await borrow(table.objects.count) for table in (Conversation, Session, Run, Message, Event)] == [
        0
    ] * 5


async def test_a_change_of_model_or_instructions_reaches_the_next_request(api, socket, model):
    first = await socket.ask("1", instructions="Rhyme.")
    provider = await borrow(lambda: ChatModel.objects.get().provider)
    await borrow(ChatModel.objects.create, provider=provider, name="larger")
    await borrow(Agent.objects.update, instructions="Be brief.")
    await socket.ask("2", first, model="larger")
    await socket.ask("3", first, instructions="Shout.", no_tools=True)
    assert [(r["model"], r["messages"][0]["content"], "tools" in r) for r in model.requests[1:]] == [
        ("larger", "Be brief.\n\nRhyme.", True),
        ("larger", "Be brief.\n\nShout.", False),
    ]
    assert (await api.snapshot(first))["model"] == "larger"


async def test_clearing_history_keeps_the_transcript_and_the_instructions(api, socket, model):
    first = await socket.ask("1", instructions="Rhyme.")
    for _ in range(2):
        assert (await api.acall("POST", f"conversations/{first['conversation_id']}/clear")).status_code == 200
    await socket.ask("2", first)
    assert sent(model.requests[1]) == [("user", "2")]
    assert model.requests[1]["messages"][0] == model.requests[0]["messages"][0]
    snapshot = await api.snapshot(first)
    assert (len(snapshot["messages"]), snapshot["cleared_after"]) == (4, [snapshot["messages"][1]["id"]])


async def test_history_cannot_be_cleared_under_a_run(api, socket, model):
    model.reply(Gate())
    receipt = await socket.send("1")
    assert (await api.acall("POST", f"conversations/{receipt['conversation_id']}/clear")).status_code == 422


async def test_another_agent_takes_over_with_its_own_session_and_the_history(api, socket, model):
    await borrow(Agent.objects.create, tenant=api.user.tenant, name="poet", instructions="Rhyme.")
    first = await socket.ask("1")
    await socket.ask("2", first, agent="poet")
    assert [m["content"] for m in model.requests[1]["messages"]] == ["Rhyme.", "1", "OK.", "2"]
    assert await borrow(Session.objects.count) == 2
    await borrow(Agent.objects.filter(name="poet").delete)
    assert (await socket.ask("3", first))["status"] == "completed"


async def test_nul_and_lone_surrogates_are_replaced_wherever_they_come_from(api, socket, model):
    bad, good = "a\0b\ud83dc", "a\ufffdb\ufffdc"
    model.reply(Think(bad), bad, Call("echo", value_json=json.dumps(bad)), Call(bad, **{bad: [bad, 2**70]}))
    model.reply("\ud83d", "\ude00")
    snapshot = await api.snapshot(await socket.ask(bad, client_id=bad, instructions=bad))
    question, said, echoed, unknown, answer = snapshot["messages"]
    assert {snapshot["title"], question["content"], said["content"], said["thinking"], echoed["content"]} == {
        good
    }
    assert (unknown["tool_name"], unknown["tool_arguments"]) == (good, {good: [good, 2**70]})
    assert answer["content"] == "😀"


async def test_a_run_outlives_its_socket(api, served):
    served.reply("One", gate := Gate(), " two")
    async with api.socket() as socket:
        receipt = await socket.send("Go.")
        await socket.until_text("One")
    gate.open()
    async with api.socket() as later:
        await later.ok(
            "subscribe", conversation_id=receipt["conversation_id"], after=socket.events[-1]["seq"]
        )
        await later.finished(receipt)
    assert later.events[0]["content"] == " two"


async def test_more_runs_than_connections_wait_on_the_model_and_hold_none(socket, model, latch):
    gates = [Gate() for _ in range(25)]
    for gate in gates:
        model.reply("Wait", gate, Call("look", path=latch.path))
    receipts = [await socket.send("Go.") for _ in gates]
    while sum(event["type"] == "message_chunk" for event in socket.events) < len(gates):
        await socket.frame()
    await borrow(_take_the_whole_database)
    for gate in gates:
        gate.open()
    await latch.called(len(gates))
    await borrow(_take_the_whole_database)
    latch.release()
    assert {(await socket.until("run_finished"))["status"] for _ in receipts} == {"completed"}


def _take_the_whole_database():
    """Would wait for ever, or say that it is busy, if anyone kept a transaction open."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            assert cursor.fetchone()[0] == 0
        else:
            cursor.execute("BEGIN; LOCK chatapp_conversation; COMMIT")


async def test_a_bug_fails_its_run_in_good_order(api, socket, model, monkeypatch):
    monkeypatch.setattr("chatapp.engine.calls.start", lambda *args: 1 / 0)
    model.reply("So.", SIX_SEVENS)
    turn = await socket.ask("Go.")
    assert turn["error"]["code"] == "internal"
    assert "division" not in turn["error"]["message"]
    assert story(await api.snapshot(turn))[1][1] == "So."


async def test_with_no_model_at_all_the_run_says_so(api, socket, settings):
    settings.MODEL_BASE_URL = ""
    turn = await socket.ask("Anyone?")
    assert turn["error"]["code"] == "unavailable"
    assert story(await api.snapshot(turn)) == [("user", "Anyone?")]
