import pytest

from chatapp.core import beat


@pytest.fixture
def clock(monkeypatch):
    now = [100.0]
    monkeypatch.setattr(beat, "monotonic", lambda: now[0])
    return now


@pytest.mark.parametrize(("streams", "seconds"), [(1, 0.05), (20, 0.05), (40, 0.1), (100, 0.25), (900, 0.25)])
def test_the_beat_stretches_with_the_streams_that_rested_on_the_last(clock, streams, seconds):
    rhythm = beat.Beat()
    [clock[0]] = {rhythm.join() for _ in range(streams)}
    assert rhythm.next() - clock[0] == pytest.approx(seconds)


def test_a_workers_is_twice_as_long(clock):
    rhythm = beat.Beat()
    rhythm.pieces_a_second = beat.WORKER_PIECES_A_SECOND
    [clock[0]] = {rhythm.join() for _ in range(40)}
    assert rhythm.next() - clock[0] == pytest.approx(0.2)


def test_it_is_short_again_once_they_have_ended(clock):
    rhythm = beat.Beat()
    [clock[0]] = {rhythm.join() for _ in range(100)}
    clock[0] = rhythm.join()
    assert rhythm.next() - clock[0] == pytest.approx(beat.SECONDS)


def test_a_loop_that_is_late_does_not_make_up_for_the_beats_it_missed(clock):
    rhythm = beat.Beat()
    clock[0] = rhythm.join() + 0.33
    assert rhythm.join() - clock[0] == pytest.approx(beat.SECONDS)
