"""Calls that wait for the user's yes."""

import asyncio
from dataclasses import replace

import pytest

from chatapp.engine import Decision
from chatapp.engine import events as ev
from tests.engine.casting import ask, vote
from tests.engine.hosting import by, collect, of, results
from tests.support.model_server import Call
from tests.support.tools import echo

guarded = replace(echo, needs_approval=True)
ECHO = Call("echo", value_json="1")


def deciding(decision):
    async def approver(call):
        return decision

    return approver


async def test_an_approved_call_runs_after_the_yes(cast):
    events = await collect(cast.agent("a", ECHO, "Done.", tools=[guarded], approver=deciding(True)))
    steps = of(ev.ToolStarted | ev.ApprovalRequested | ev.ToolRunning | ev.ToolCompleted, events)
    assert [step.message.status for step in steps] == ["running", "waiting", "running", "success"]


@pytest.mark.parametrize(
    ("approver", "reason"),
    [
        (deciding(False), ""),
        (deciding(Decision(False, "Too dear.")), " Reason: Too dear."),
        (None, " Reason: Nobody is here to approve it."),
    ],
)
async def test_the_model_reads_a_denial_and_its_reason(cast, approver, reason):
    await collect(cast.agent("a", ECHO, "Done.", tools=[guarded], approver=approver))
    assert cast.heard("a")[-1] == f"Error: The user denied this call, so it was not run.{reason}"


async def test_other_members_go_on_while_one_waits(cast):
    other_done = asyncio.Event()
    members = [cast.agent("a", ECHO, "A", tools=[guarded]), cast.agent("b", "B")]
    team = cast.team("lead", members, [ask("a"), ask("b")], "Done.", approver=lambda _: other_done.wait())
    async for event in team.chat("Well?"):
        if isinstance(event, ev.ToolCompleted):
            other_done.set()
    assert cast.heard("a")[-1] == "1"


@pytest.mark.parametrize("kind", ["team", "council"])
async def test_waiting_for_the_user_counts_against_no_time_limit(cast, now, kind):
    async def after_a_day(call):
        now.seconds += 86_400
        return True

    member = cast.agent("a", ECHO, "A", vote(1), "Done.", tools=[guarded])
    inner = cast.team("inner", [member], ask("a"), "In.") if kind == "team" else cast.council(member)
    events = await collect(cast.team("lead", [inner], ask(inner.name), "Done.", approver=after_a_day))
    assert results(by("a", events))[0] == ("success", "1")
    assert (results(events)[0][0], events[-1].error) == ("success", None)


async def test_the_time_before_and_after_the_wait_does_count(cast, now):
    def slowly(reply):
        def respond(body):
            now.seconds += 200
            return reply

        return respond

    member = cast.agent("a", slowly(ECHO), slowly(ECHO), "Late.", tools=[guarded])
    await collect(cast.team("lead", [member], ask("a"), "Done.", approver=deciding(True)))
    assert len(cast.requests("a")) == 2
    assert "time limit of 300 seconds" in cast.heard("lead")[-1]


async def test_asking_a_member_can_need_approval(cast):
    team = cast.team("lead", [cast.agent("a", "A")], ask("a"), "Done.", asking_needs_approval=True)
    assert of(ev.FromMember, await collect(team)) == []
    assert "denied" in cast.heard("lead")[-1]


async def test_an_approver_that_raises_ends_the_stream_with_its_error(cast):
    async def broken(call):
        raise LookupError("No terminal.")

    agent = cast.agent("a", ECHO, tools=[guarded], approver=broken)
    with pytest.raises(LookupError, match="No terminal"):
        await collect(agent)
    assert (agent.status.running, agent.history[-1].status) == (False, "failed")
