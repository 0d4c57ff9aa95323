"""The verdicts of `python -m benchmarks.peers`."""

from collections import Counter

import pytest

from benchmarks import doors
from benchmarks.peers import table
from benchmarks.peers.crowd import Round
from chatapp.rendering import swaps


def test_a_target_is_judged_only_against_a_peer_that_was_measured():
    taken = {"chatapp": {"cpu": 150, "streams": 150}, "Chainlit": {"cpu": 400, "streams": 50}}
    _, cpu, streams = table.lines(taken)
    assert cpu.endswith("400   0.38 x Chainlit (at most 0.5): met")
    assert streams.endswith("50   3.00 x Chainlit (at least 4): MISSED")


def test_a_peer_that_held_no_stream_gives_no_ratio_to_meet():
    taken = {"chatapp": {"streams": 200}, "Chainlit": {"streams": 0}}
    assert [target.is_met(taken) for target in table.judged(taken)] == [False]


@pytest.mark.parametrize(
    ("faults", "behind", "held"), [([], 0.99, True), ([], 1.0, False), (["another text"], 0.1, False)]
)
def test_streams_are_held_if_all_are_whole_and_under_a_second_behind(faults, behind, held):
    assert Round(50, Counter(faults), 150, 100, behind, 0.2, 64).held is held


@pytest.mark.parametrize(
    "end",
    [
        swaps.set_attributes("run-1", {"data-run-status": "completed"}),
        swaps.fill("thread", '<div class="run" id="run-1" data-run-status="completed"></div>'),
    ],
)
def test_the_end_of_an_answer_is_seen_as_a_change_and_in_a_redrawn_turn(end):
    start = swaps.append("thread", '<div class="run" id="run-1" data-run-status="running"></div>')
    assert doors.page_outcome([start]) is None
    assert doors.page_outcome([start, end]) == "completed"
