"""A council, as an integrator reads it."""

import json
import re

from tests.runs.cast import ask, calls, restart, statuses, vote
from tests.support.model_server import Call, Gate, Refuse
from tests.support.replica import story
from tests.support.server import ROOT


async def seat(cast):
    await cast.add("panel", members=["ada", "bob"], kind="council")


def turns(snapshot):
    return [
        (turn["tool_arguments"]["label"], turn["tool_arguments"]["stage"], turn["content"])
        for turn in calls(snapshot, "council_turn")
    ]


async def test_the_events_tell_the_answers_the_votes_and_the_result(api, socket, cast):
    await cast.add("ada", ["About 40."], [vote("agent2", "Exact.")])
    await cast.add("bob", ["42."], [vote("agent2", "Mine.")], ["It is 42."])
    await seat(cast)
    turn = await socket.ask("6*7?", agent="panel")

    final = await api.snapshot(turn)
    assert turns(final) == [
        ("agent1", "answer", "About 40."),
        ("agent2", "answer", "42."),
        ("agent1", "review", "Exact."),
        ("agent2", "review", "Mine."),
    ]
    assert [turn["output"]["vote"] for turn in calls(final, "council_turn")[2:]] == ["agent2"] * 2
    assert story(final, calls(final, "council_turn")[0]["id"]) == [("complete", "About 40.")]
    documented = re.search(r"```json\n(.*?)```", (ROOT / "docs" / "websocket-api.md").read_text(), re.DOTALL)
    assert calls(final, "council_result")[0]["output"] == json.loads(documented[1])
    assert (story(final)[-1], final["messages"][-1]["source"]) == (("post", "It is 42."), "team_leader")
    assert turn["usage"] == {"input_tokens": 50, "output_tokens": 25, "estimated": False}


async def test_a_restart_in_mid_vote_keeps_the_answers_and_votes_so_far(api, socket, cast):
    await cast.add("ada", ["A."], [Call("new_answer", content="Better.")], [vote("agent1")], ["Final."])
    await cast.add("bob", ["B."], ["Hm", Gate()], [vote("agent2")], [vote("agent1")])
    await seat(cast)
    receipt = await socket.send("Go.", agent="panel")
    await socket.until("tool_completed", tool_output="Better.")
    await socket.until_text("Hm")
    await restart()
    await socket.finished(receipt)

    final = await api.snapshot(receipt)
    assert [text for _, _, text in turns(final)] == ["A.", "B.", "Better.", "Best.", "Best.", "Best."]
    assert calls(final, "council_turn")[2]["output"]["vote"] is None
    assert story(final)[-2:] == [("council_result", "ada wins with 2 of 2 votes."), ("post", "Final.")]


async def test_a_member_that_fails_is_dropped_and_the_next_turn_sees_only_the_answer(api, socket, cast):
    await cast.add("ada", [Refuse(401)], [Refuse(401)])
    await cast.add("bob", *[["B."], [vote("agent2")], ["Final."]] * 2)
    await seat(cast)
    final = await api.snapshot(await socket.ask("More.", await socket.ask("Go.", agent="panel")))
    assert [result["output"]["dropped"] for result in calls(final, "council_result")] == [["agent1"]] * 2
    assert cast.heard("ada") == ["Go.", "Final.", "More."]


async def test_a_council_serves_on_a_team_and_a_team_on_a_council(api, socket, cast):
    await cast.add("cy", ["Facts."])
    await cast.add("ada", [ask("cy")], ["A."], [vote("agent1")], ["Final."], members=["cy"])
    await cast.add("bob", ["B."], [vote("agent1")])
    await seat(cast)
    await cast.add("lead", [ask("panel")], members=["panel"])
    final = await api.snapshot(await socket.ask("Go.", agent="lead"))
    assert [call["content"] for call in calls(final, "ask_agent")] == ["Final.", "Facts."]
    assert statuses(final) == ["completed"] * 7
    assert calls(final, "council_result")[0]["member_name"] == "panel"
