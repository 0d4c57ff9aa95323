import asyncio

import pytest

from chatapp.client import AsyncClient, Client, NotFound, Unauthorized, Unreachable, events, transport
from chatapp.client.portal import Portal
from tests.client.watching import logged, text, types, until
from tests.support.model_server import Call, Drop, Gate

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("how", ["stop", "kill"])
def test_a_loop_sees_each_event_once_across_a_restart(install, model, how):
    calls = []

    def weather(city: str):
        calls.append(city)
        getattr(site, how)()  # So the result has no server to go to.
        site.start()
        return "Sunny."

    model.reply("One ", Gate())
    model.reply("Again. ", Call("weather", city="Oslo"))
    model.reply("It is sunny.")
    with install(model) as site:
        token, seen = site.add_user("owner"), []
        with Client(site.start().url, token) as chat:
            for event in (run := chat.send("Count.", tools=[weather])):
                seen.append(event)
                if isinstance(event, events.MessageChunk) and event.content == "One ":
                    getattr(site, how)()
                    site.start()
            assert seen == logged(chat, run)
    assert [event.seq for event in seen] == list(range(1, len(seen) + 1))
    assert (text(seen), seen[-1].status, calls) == ("One Again. It is sunny.", "completed", ["Oslo"])


async def test_requests_made_while_the_server_is_away_wait_for_it(install, model):
    with install(model) as site:
        token = site.add_user("owner")
        async with AsyncClient(site.start().url, token) as chat:
            conversation = await chat.create_conversation()
            following = chat.follow(conversation.id)
            await anext(following)
            await asyncio.to_thread(site.kill)
            run, created, first, _ = await asyncio.gather(
                chat.send("Hello.", conversation_id=conversation.id),
                chat.create_conversation(title="Second"),
                anext(following),
                asyncio.to_thread(site.start),
            )
            assert ((await run.wait()).answer, created.title) == ("OK.", "Second")
            assert first.seq == conversation.seq + 1


def test_lines_that_are_cut_in_mid_frame_lose_and_repeat_nothing(chat, direct, relay, script):
    script.reply(*[step for number in range(12) for step in (f"{number} ", 0.06)])
    run = chat.send("Count.")
    relay.cut_every = 1_500
    assert list(run) == logged(direct, run)
    assert relay.connections > 3


@pytest.mark.parametrize("lost", [b'"type":"ok"', b'"type":"message_complete"'])
def test_a_message_whose_reply_is_lost_is_stored_once(chat, direct, relay, script, lost):
    relay.cut_before = lost
    seen = list(run := chat.send(f"Only once {len(lost)}."))
    assert (relay.cut_before, seen) == (None, logged(direct, run))
    assert len(list(direct.conversations(f"Only once {len(lost)}."))) == len(script.requests) == 1


def test_a_retry_whose_reply_is_lost_is_found_again(chat, relay, script):
    script.reply("Half", Drop())
    list(failed := chat.send("Hello."))
    relay.cut_before = b'"type":"ok"'
    seen = list(failed.retry())
    assert (relay.cut_before, seen[0].type, text(seen), len(script.requests)) == (
        None,
        "run_queued",
        "OK.",
        2,
    )


def test_an_event_that_arrives_together_with_ctrl_c_is_kept_for_the_next_loop(chat, monkeypatch):
    run, call = chat.send("Hello."), Portal.call

    def interrupted(portal, job):
        monkeypatch.undo()
        call(portal, job)
        raise KeyboardInterrupt

    monkeypatch.setattr(Portal, "call", interrupted)
    with pytest.raises(KeyboardInterrupt):
        list(run)
    assert list(run) == logged(chat, run)


def test_a_request_that_cannot_be_repeated_safely_is_not(chat, direct, relay):
    relay.cut_before = b"201 Created"
    with pytest.raises(Unreachable):
        chat.create_conversation(title="Made once")
    relay.cut_before = b"200 OK"
    assert len(list(chat.conversations("Made once"))) == 1


def test_a_line_that_falls_silent_is_replaced(chat, relay, script, monkeypatch):
    monkeypatch.setattr(transport, "HEARTBEAT_SECONDS", 0.2)
    script.reply("One ", gate := Gate(), "two.")
    seen = []
    for event in chat.send("Count."):
        seen.append(event)
        if text(seen) == "One " and not gate.opened.is_set():
            relay.silence()
            gate.open()
    assert (text(seen), seen[-1].status) == ("One two.", "completed")


def test_it_gives_up_in_the_end_and_the_run_can_be_taken_up_later(site, direct, relay, script):
    script.reply("One ", gate := Gate(), "two.")
    with Client(relay.url, site.token, patience=0.3) as chat:
        seen = until(run := chat.send("Count."), events.MessageChunk)
        relay.refusing = True
        with pytest.raises(Unreachable, match=relay.url):
            list(run)
        relay.refusing = False
        gate.open()
        assert seen + list(run) == logged(direct, run)


def test_a_conversation_deleted_during_an_outage_is_reported_and_not_made_anew(chat, direct, relay, script):
    script.reply("One ", Gate())
    until(run := chat.send("Soon gone."), events.MessageChunk)
    next(following := chat.follow(run.conversation_id))
    relay.silence()
    direct.delete_conversation(run.conversation_id)
    relay.cut()
    assert types(following) == ["conversation_deleted"]
    with pytest.raises(NotFound):
        run.wait()
    assert list(direct.conversations("Soon gone.")) == []


@pytest.mark.parametrize("during_an_outage", [False, True])
def test_a_revoked_token_ends_the_loop_without_another_try(direct, relay, during_an_outage):
    issued = direct.request("POST", "account/tokens", {"name": "brief"})
    with Client(relay.url, issued["token"]) as chat:
        next(following := chat.follow(direct.create_conversation().id))
        if during_an_outage:
            relay.silence()
        direct.request("DELETE", f"account/tokens/{issued['id']}")
        if during_an_outage:
            relay.cut()
        with pytest.raises(Unauthorized, match="revoked"):
            next(following)
    assert relay.connections == 1 + during_an_outage
