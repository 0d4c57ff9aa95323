"""A leader and its members."""

import asyncio
from dataclasses import FrozenInstanceError, replace
from uuid import uuid4

import pytest

from chatapp.core import limits
from chatapp.engine import RunContext, tool
from chatapp.engine import events as ev
from chatapp.engine.model import Usage
from tests.engine.casting import ask, happened
from tests.engine.hosting import answer, by, collect, of, results, run
from tests.support.model_server import Call, Drop, Gate, Refuse, Think
from tests.support.tools import echo


async def test_the_leader_gets_the_answer_of_a_member_that_saw_only_its_task(cast):
    poet = cast.agent("poet", "Roses.", instructions="Rhyme.", description="Writes verse.")
    team = cast.team("lead", [poet], ask("poet", "A line."), "Done.", instructions="Lead.")
    assert await team.chat_simple("A secret.") == "Done."
    assert [message["content"] for message in cast.requests("poet")[0]["messages"]] == ["Rhyme.", "A line."]
    assert "poet: Writes verse." in cast.requests("lead")[0]["tools"][0]["function"]["description"]
    assert cast.heard("lead")[-1] == "Roses."


async def test_a_members_work_streams_under_its_call_with_phases_of_its_own(cast):
    member = cast.agent("a", [Think("Hm."), "First", Call("echo", value_json="1")], "Last", tools=[echo])
    events = await collect(cast.team("lead", [member], ask("a"), "Done."))
    call = of(ev.ToolStarted, events)[0].message
    assert {(e.parent_message_id, e.depth) for e in of(ev.FromMember, events)} == {(call.id, 1)}
    own = by("a", events)
    assert (own[0], own[-1]) == (ev.Started(), ev.Finished(None, Usage(20, 10)))
    deltas = [(delta.text, delta.phase, delta.thinking) for delta in of(ev.Delta, own)]
    assert deltas == [("Hm.", "pre", True), ("First", "pre", False), ("Last", "post", False)]
    assert results(own) == [("success", "1")]


async def test_members_work_at_once_and_each_answer_finds_its_own_call(cast):
    gates = {"one": Gate(), "two": Gate()}
    twice = cast.agent("a", lambda body: [task := body["messages"][-1]["content"], gates[task]])
    team = cast.team("lead", [twice], [ask("a", "one"), ask("a", "two")], "Done.")
    async for event in team.chat("Well?"):
        match event:
            case ev.FromMember(ev.Delta(text="two")):
                await happened(gates["one"].reached)
                gates["two"].open()
            case ev.ToolCompleted():
                gates["one"].open()
    assert [message["content"] for message in cast.requests("lead")[1]["messages"][2:]] == ["one", "two"]


@pytest.mark.parametrize(("options", "most"), [({}, 4), ({"max_children": 1}, 1)])
async def test_no_more_than_max_children_work_at_once(cast, options, most):
    events = await collect(cast.team("lead", [cast.agent("a", "A")], [ask("a")] * 6, "Done.", **options))
    at_work = [0]
    for event in by("a", events):
        at_work.append(at_work[-1] + isinstance(event, ev.Started) - isinstance(event, ev.Finished))
    assert max(at_work) == most
    assert results(events) == [("success", "A")] * 6


@pytest.mark.parametrize(("options", "deepest"), [({}, 3), ({"max_depth": 1}, 1)])
async def test_members_are_nested_no_deeper_than_max_depth(cast, options, deepest):
    agent = cast.agent("t5", "Bottom.")
    for level in reversed(range(5)):
        agent = cast.team(f"t{level}", [agent], ask(agent.name), "Done.")
    events = await collect(replace(agent, **options))
    assert max(event.depth for event in of(ev.FromMember, events)) == deepest
    assert "may not be nested deeper" in cast.heard(f"t{deepest}")[-1]
    assert events[-1].error is None


async def test_a_members_own_max_depth_holds_below_it(cast):
    low = cast.team("low", [cast.agent("a", "A")], ask("a"), "Done.")
    middle = cast.team("middle", [low], ask("low"), "Done.", max_depth=1)
    await collect(cast.team("top", [middle], ask("middle"), "Done."))
    assert "may not be nested deeper" in cast.heard("low")[-1]


async def test_a_cycle_is_a_failed_call(cast):
    b = cast.team("b", [], ask("a"), "B alone.")
    a = cast.team("a", [b], ask("b"), "Done.")
    b.members = [a]
    events = await collect(a)
    [(status, cause)] = results(by("b", events))
    assert (status, "cycle (a → b → a)" in cause) == ("failed", True)
    assert results(events) == [("success", "B alone.")]


async def test_one_answer_asks_members_only_so_often(cast, monkeypatch):
    monkeypatch.setattr(limits, "CHILD_RUNS", 2)
    events = await collect(cast.team("lead", [cast.agent("a", "A")], [ask("a")] * 3, "Done."))
    assert [text for status, text in results(events) if status == "failed"] == [
        "Refused: one answer may ask members up to 2 times."
    ]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (ask("nobody"), "no member 'nobody'. The members: a."),
        (ask(["a"]), "no member ['a']"),
        (ask("a", " "), "task: say in words"),
        (ask("a", {"do": 1}), "task: say in words"),
        (Call("ask_agent", "{"), "Not valid JSON"),
    ],
)
async def test_a_bad_call_starts_no_member(cast, call, cause):
    events = await collect(cast.team("lead", [cast.agent("a", "A")], call, "Done."))
    assert cause in cast.heard("lead")[-1]
    assert of(ev.FromMember, events) == []


@pytest.mark.parametrize(
    ("reply", "cause"), [(Refuse(401), "401"), (["Half", Drop()], "connection"), ([], "wrote no answer")]
)
async def test_the_leader_is_told_of_a_member_that_fails_and_the_others_go_on(cast, reply, cause):
    members = [cast.agent("bad", reply), cast.agent("good", "Fine.")]
    events = await collect(cast.team("lead", members, [ask("bad"), ask("good")], "Done."))
    bad, good = (message["content"] for message in cast.requests("lead")[1]["messages"][2:])
    assert (bad.startswith("Error: bad failed."), cause in bad, good) == (True, True, "Fine.")
    assert by("bad", events)[-1].error
    assert events[-1].error is None


@pytest.mark.parametrize(("own", "given"), [(1800, 0.2), (0.2, 300)])
async def test_a_member_ends_at_the_shorter_of_its_two_time_limits(cast, own, given):
    slow = cast.agent("slow", Gate(), time_limit=own)
    events = await collect(cast.team("lead", [slow], ask("slow"), "Done.", member_time_limit=given))
    assert "time limit of 0.2 seconds" in cast.heard("lead")[-1]
    assert (by("slow", events)[-1].error.code, events[-1].error) == ("timeout", None)


async def test_the_leaders_time_limit_ends_its_members(cast):
    events = await collect(cast.team("lead", [cast.agent("slow", Gate())], ask("slow"), time_limit=0.5))
    assert {end.error.code for end in of(ev.Finished, by("slow", events) + events)} == {"timeout"}


async def test_a_stop_reaches_every_member_at_every_depth(cast):
    gates, acting, stopped = [Gate(), Gate()], asyncio.Event(), asyncio.Event()

    @tool()
    async def wait():
        acting.set()
        try:
            await asyncio.Event().wait()
        finally:
            stopped.set()

    members = [cast.agent("deep", gates[0]), cast.agent("busy", Call("wait"), tools=[wait])]
    inner = cast.team("inner", members, [ask("deep"), ask("busy")])
    members = [inner, cast.agent("near", gates[1]), cast.agent("queued", "Never.")]
    team = cast.team("lead", members, [ask("inner"), ask("near"), ask("queued")], max_children=2)
    work = asyncio.create_task(collect(team))
    await happened(*(gate.reached for gate in gates))
    await acting.wait()
    work.cancel()
    await happened(*(gate.abandoned for gate in gates))
    await stopped.wait()
    assert cast.requests("queued") == []


async def test_usage_adds_up_through_every_level_with_that_of_members_who_failed(cast):
    inner = cast.team("inner", [cast.agent("a", "A"), cast.agent("mute", [])], [ask("a"), ask("mute")], "In.")
    events = await collect(cast.team("lead", [inner], ask("inner"), "Done."))
    assert (by("inner", events)[-1].usage, events[-1].usage) == (Usage(40, 20), Usage(60, 30))


async def test_a_tool_reads_the_context_and_a_member_has_its_own_copy(cast):
    seen = []

    @tool()
    async def whoami(context: RunContext):
        seen.append(context)

    given = RunContext(user="ada", tenant="acme", conversation_id=uuid4(), session_id=uuid4(), is_eval=True)
    member = cast.agent("a", Call("whoami"), "A", tools=[whoami], context=RunContext(user="root"))
    await collect(cast.team("lead", [member], Call("whoami"), ask("a"), "OK", tools=[whoami], context=given))
    leaders, members = seen
    assert leaders == replace(given, agent="lead", model="lead")
    assert members == replace(given, agent="a", model="a", depth=1, session_id=members.session_id)
    assert members.session_id not in (None, given.session_id)
    with pytest.raises(FrozenInstanceError):
        members.user = "root"


async def test_a_member_that_serves_two_users_at_once_mixes_nothing_up(cast):
    both = asyncio.Barrier(2)

    @tool()
    async def whoami(context: RunContext):
        await both.wait()
        return context.user

    def reply(body):
        last = body["messages"][-1]
        return last["content"] if last["role"] == "tool" else Call("whoami")

    shared = cast.agent("a", reply, tools=[whoami])
    teams = [cast.team(user, [shared], ask("a"), "OK", context=RunContext(user=user)) for user in "xy"]
    await asyncio.gather(*map(collect, teams))
    assert [cast.heard(user)[-1] for user in "xy"] == ["x", "y"]


async def test_a_team_with_no_members_or_no_tools_answers_by_itself(cast):
    assert answer(await run(cast.team("lead", [], "Alone."))).content == "Alone."
    await run(cast.team("lead", [cast.agent("a")], "Alone."), no_tools=True)
    assert ["tools" in request for request in cast.requests("lead")] == [False, False]
