"""Relays as those of several processes, over a real Redis."""

import asyncio
from uuid import uuid4

import pytest

from chatapp.events import redis_link
from chatapp.events import relay as relaying
from launcher import redis as launcher
from tests.support import needs


@pytest.fixture
def redis(tmp_path, monkeypatch):
    if not launcher.program():
        needs.missing(launcher.MISSING)
    monkeypatch.setattr(redis_link, "RETRY_SECONDS", 0.05)
    server = launcher.Redis(tmp_path, tmp_path / "redis.log")
    server.start()
    yield server
    server.kill()


@pytest.fixture
def join(redis, linked):
    return lambda installation="ours": linked(redis.url, installation)


async def until(condition, trying=lambda: None):
    async with asyncio.timeout(60):
        while not condition():
            trying()
            await asyncio.sleep(0.02)


async def reaches(sender, receiver, conversation_id):
    """Then all that `receiver` has said has arrived, and all that it was sent before."""
    mark = (conversation_id.bytes, 0, uuid4().hex)
    await until(
        lambda: [list(mark)] in receiver.heard, lambda: sender.forward([(conversation_id, *mark[1:])])
    )


def news_in(relay):
    return [[(seq, frame) for _, seq, frame in news] for news in relay.heard if news[0][1] != 0]


async def test_a_commit_is_one_message_for_each_process_with_only_what_it_watches(join):
    first, second, stranger = await join(), await join(), await join("theirs")
    a, b, c, left = (uuid4() for _ in range(4))
    for relay, watched in [(first, left), (first, a), (first, b), (second, b), (stranger, a)]:
        relay.watch(watched)
    worker = await join()  # It comes too late to have heard that.
    await reaches(worker, first, left)
    first.unwatch(left)
    first.watch(last := uuid4())
    await reaches(worker, first, last)
    await reaches(worker, second, b)

    long = "x" * (relaying.FRAME_CHARS + 1)
    worker.forward([(a, 1, "a"), (b, 1, "b"), (c, 1, "c"), (left, 1, "left"), (a, 2, long), (b, None, None)])
    await reaches(worker, first, a)
    await reaches(worker, second, b)
    assert news_in(first) == [[(1, "a"), (1, "b"), (2, None), (None, None)]]
    assert news_in(second) == [[(1, "b"), (None, None)]]
    assert stranger.heard == []


async def test_a_topic_reaches_the_others_from_any_thread_and_a_listener_may_fail(join):
    teller, other = await join(), await join()
    told = []
    teller.listen("lists", lambda ids: told.append("itself"))
    other.listen("lists", told.append)
    other.listen("credentials", lambda: 1 / 0)

    def tell():
        teller.tell("credentials")
        teller.tell("lists", [7])

    await until(lambda: told, lambda: asyncio.get_running_loop().run_in_executor(None, tell))
    assert all(each == [7] for each in told)


@pytest.mark.parametrize(("fail", "mend"), [("kill", "start"), ("pause", "resume")])
async def test_an_outage_queues_nothing_says_so_once_and_mends_itself(join, redis, caplog, fail, mend):
    server, worker = await join(), await join()
    server.watch(watched := uuid4())
    await reaches(worker, server, watched)
    caplog.clear()

    getattr(redis, fail)()
    await until(lambda: not (server.connected or worker.connected))
    worker.forward([(watched, 1, "lost")])
    server.watch(meanwhile := uuid4())
    assert worker.take() == server.take() == {}
    await asyncio.sleep(10 * redis_link.RETRY_SECONDS)  # For tries that must not be logged.
    assert [record.getMessage()[:21] for record in caplog.records] == ["Redis does not answer"] * 2

    await asyncio.to_thread(getattr(redis, mend))
    await reaches(worker, server, meanwhile)
    assert news_in(server) == []
