import asyncio
import pickle

import pytest

from chatapp.client import Client, Invalid, NotFound, RunFailed, events
from tests.client.watching import logged, prune, text, types, until
from tests.support.model_server import Call, Drop, Finish, Gate, Refuse

pytestmark = pytest.mark.slow
SUM = Call("calculate", expression="6 * 7")


def test_a_loop_over_a_run_gives_its_typed_events(chat, script):
    script.reply("Let me check.", SUM)
    script.reply("It is 42.")
    seen = list(run := chat.send("What is 6 times 7?"))
    assert [type(event) for event in seen] == [
        *(events.MessageComplete, events.RunStarted, events.MessageChunk, events.MessageComplete),
        *(events.ToolStarted, events.ToolCompleted),
        *(events.MessageChunk, events.MessageComplete, events.RunFinished),
    ]
    assert (seen[0].message.id, seen[5].tool_output, seen[-1].usage.input_tokens) == (
        run.message_id,
        "42",
        20,
    )
    assert list(run) == []


def test_waiting_gives_the_finished_turn(chat, script):
    script.reply("Let me check.", SUM)
    script.reply("It is 42.")
    turn = (run := chat.send("What is 6 times 7?")).wait()
    assert (turn.status, turn.answer, turn.usage.output_tokens) == ("completed", "It is 42.", 10)
    assert [(call.tool_name, call.content) for call in turn.tool_calls] == [("calculate", "42")]
    assert run.wait() == chat.turn(run.id) == turn


def test_text_is_the_agents_own_with_its_messages_apart(chat, script):
    script.reply("I will ask.", Call("ask_agent", agent="ada", task="Count."))
    script.reply("One, two.")
    script.reply("She got ", 0.06, "to two.")
    assert "".join(chat.send("Count.", agent="team").text()) == "I will ask.\n\nShe got to two."


async def test_the_asynchronous_client_does_the_same_and_many_at_once(async_chat, script):
    script.respond = lambda body: [body["messages"][-1]["content"].upper()]

    async def ask(word):
        run = await async_chat.send(word)
        return "".join([piece async for piece in run.text()]), (await run.wait()).answer

    assert await asyncio.gather(*map(ask, "abcde")) == [(word, word) for word in "ABCDE"]


def test_a_members_end_does_not_end_the_loop(chat, script):
    script.reply(Call("ask_agent", agent="ada", task="Count."))
    seen = list(run := chat.send("Count.", agent="team"))
    assert [event.member_name for event in seen if event.type == "run_finished"] == ["ada", None]
    assert seen == logged(chat, run)


def test_a_later_loop_goes_on_where_the_first_was_left(chat, script):
    script.reply("One ", gate := Gate(), "two.")
    first = until(run := chat.send("Count."), events.MessageChunk)
    gate.open()
    assert first + list(run) == logged(chat, run)


def test_a_message_that_waits_sees_nothing_of_the_run_before_it(chat, script):
    script.reply(gate := Gate(), Call("ask_agent", agent="ada", task="Count."))
    first = chat.send("First.", agent="team")
    second = chat.send("Second.", conversation_id=first.conversation_id)
    gate.open()
    seen = list(second)
    assert {event.run_id for event in seen} == {second.id}
    assert types(seen)[:3] == ["message_queued", "message_complete", "run_started"]


def test_a_withdrawn_message_ends_its_loop(chat, script):
    script.reply(gate := Gate(), "Done.")
    first = chat.send("First.")
    second = chat.send("Second.", conversation_id=first.conversation_id)
    assert second.cancel() == "cancelled"
    assert types(second) == ["message_queued", "message_complete", "run_finished"]
    assert (second.wait().status, second.wait().answer) == ("cancelled", "")
    gate.open()
    assert first.wait().answer == "Done."


@pytest.mark.parametrize("at_once", [True, False])
def test_a_steered_message_is_answered_by_the_run_that_it_joins(chat, script, at_once):
    script.reply(gate := Gate(), SUM)
    script.reply("Quarante-deux.")
    first = chat.send("What is 6 times 7?")
    assert gate.reached.wait(30)
    second = chat.send("In French.", conversation_id=first.conversation_id, steer=at_once)
    if not at_once:
        second.steer()
    gate.open()
    seen = list(second)
    assert text(seen) == second.wait().answer == "Quarante-deux."
    assert [event.run_id for event in seen if event.type == "run_finished"] == [first.id]


def test_a_stopped_run_can_be_retried(chat, script):
    script.reply("One ", Gate())
    script.reply("Again.")
    until(run := chat.send("Count."), events.MessageChunk)
    assert run.cancel() == "cancelled"
    assert (run.wait().status, run.wait().answer) == ("cancelled", "One ")
    again = run.retry()
    assert again.wait().answer == "Again."
    with pytest.raises(Invalid, match="Only a run that failed"):
        again.retry()


def test_a_failed_run_raises_for_those_who_do_not_read_its_events(chat, script):
    script.reply("Half ", Drop())
    run, pieces = chat.send("Hello."), []
    with pytest.raises(RunFailed) as caught:
        pieces.extend(run.text())
    assert pieces == [caught.value.turn.answer] == ["Half "]

    script.reply(Refuse(401))
    run = chat.send("Hello.")
    assert list(run)[-1].error.code == "model_error"
    with pytest.raises(RunFailed) as caught:
        run.wait()
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.code, str(copy)) == ("model_error", caught.value.turn.error.message)


def test_waiting_returns_for_an_approval_and_goes_on_after_it(chat, script):
    script.reply(SUM)
    script.reply("42.")
    turn = (run := chat.send("6 times 7?", agent="careful")).wait()
    assert (turn.status, turn.finished, run.wait()) == ("waiting", False, turn)
    [call] = turn.approvals
    assert chat.approve(call.tool_execution_id) is True
    assert chat.approve(call.tool_execution_id, False) is True
    assert run.wait().answer == "42."


def test_a_call_can_be_denied_from_inside_the_loop(chat, script):
    script.reply(SUM)
    for event in chat.send("6 times 7?", agent="careful"):
        if isinstance(event, events.ApprovalRequested):
            chat.approve(event.tool_execution_id, False, reason="Do it in your head.")
    assert "Do it in your head." in script.requests[1]["messages"][-1]["content"]


def test_a_turn_can_be_edited_regenerated_and_continued(chat, script):
    script.reply("First.")
    script.reply("Second.")
    script.reply("Thi", Finish("length"))
    script.reply("rd.")
    question = chat.send("Hello.").wait().message_id
    assert chat.regenerate(question).wait().answer == "Second."
    cut = chat.edit(question, "Hi.").wait()
    assert (cut.answer, cut.truncated) == ("Thi", True)
    assert "".join(chat.continue_answer(cut.answer_id).text()) == "rd."


def test_the_same_client_id_gives_the_same_run_to_another_client(chat, direct, script):
    seen = list(chat.send("Hello.", client_id="order-17"))
    assert list(direct.send("Hello.", client_id="order-17")) == seen
    assert len(script.requests) == 1


def test_a_deleted_conversation_ends_its_loops(chat, script):
    script.reply("One ", Gate())
    until(run := chat.send("Count."), events.MessageChunk)
    following = chat.follow(run.conversation_id)
    assert next(following).conversation.messages[-1].content == "One "
    chat.delete_conversation(run.conversation_id)
    assert types(following)[-1] == "conversation_deleted"
    with pytest.raises(NotFound, match="deleted"):
        list(run)


def test_a_snapshot_stands_in_for_pruned_events(site, chat, script):
    script.reply("One ", gate := Gate(), "two.")
    pieces = (read_as_text := chat.send("Count.")).text()
    assert next(pieces) == "One "
    pieces.close()
    gate.open()
    chat.request("GET", f"runs/{read_as_text.id}", query={"wait": True})
    left_behind = chat.send("Hello.", client_id="old")
    chat.regenerate(chat.request("GET", f"runs/{left_behind.id}", query={"wait": True})["message_id"]).wait()
    script.reply("Late.", gate := Gate())
    under_way = chat.send("More.", conversation_id=read_as_text.conversation_id)
    prune(site)

    assert "".join(read_as_text.text()) == "two."
    for run in (left_behind, chat.send("Hello.", client_id="old")):
        snapshot, end = run
        assert (snapshot.type, end.run_id, end.status) == ("snapshot", run.id, "completed")
        assert (end.usage.input_tokens, run.wait().answer) == (10, "OK.")
    following = chat.follow(under_way.conversation_id, 1)
    assert isinstance(snapshot := next(following), events.Snapshot)
    gate.open()
    assert next(following).seq == snapshot.seq + 1
    assert under_way.wait().answer == "Late."


def test_a_token_that_may_only_chat_follows_its_runs(direct, relay, script):
    token = direct.request("POST", "account/tokens", {"name": "chat", "scopes": ["chat"]})["token"]
    script.reply("One ", gate := Gate(), "two.")
    script.reply("Half", Drop())
    script.reply("Whole.")
    with Client(relay.url, token) as chat:
        seen = []
        for event in (run := chat.send("Count.")):
            seen.append(event)
            if isinstance(event, events.MessageChunk):
                relay.cut()
                gate.open()
        assert seen == logged(direct, run)
        assert list(failed := chat.send("Again."))[-1].status == "failed"
        assert failed.retry().wait().answer == "Whole."
