"""Time limits, hanging up, and the reuse of connections."""

import asyncio
from dataclasses import replace

import pytest

from chatapp.engine.model import End, Text
from tests.providers.wire import DONE, HANG_UP, HEAD, HELLO, LAST, collect, delta, framed, response

BEGUN = HEAD + framed(delta("Hi"))


def when(event):
    async def wait(writer):
        await event.wait()

    return wait


async def comments(writer):
    while True:
        writer.write(framed(b": keep-alive\n\n"))
        await writer.drain()
        await asyncio.sleep(0.005)


@pytest.mark.parametrize("sent", [b"", HEAD, BEGUN])
async def test_silence_is_a_timeout(wire, sent):
    result = await wire.answer(sent, silence_seconds=0.1)
    assert (result.error.code, result.error.retryable) == ("timeout", False)
    assert "sent nothing for 0.1 seconds" in result.error.message


@pytest.mark.parametrize("steps", [[], [HEAD], [BEGUN, comments]])
async def test_the_time_limit_holds_whatever_the_server_sends(wire, steps):
    result = await wire.answer(*steps, request=replace(HELLO, timeout=0.1))
    assert result.error.code == "timeout"
    assert "time limit" in result.error.message


async def test_comments_are_not_silence(wire):
    result = await wire.answer(BEGUN, comments, request=replace(HELLO, timeout=1), silence_seconds=0.7)
    assert "time limit" in result.error.message


async def test_the_time_limit_hangs_up_without_disturbing_a_busy_reader(wire):
    wire.steps = [BEGUN]
    stream = wire.stream(replace(HELLO, timeout=1), silence_seconds=0.7)
    assert await anext(stream) == Text("Hi")
    await wire.disconnected.wait()
    assert "time limit" in (await collect(stream)).error.message


async def test_closing_the_stream_hangs_up(wire):
    wire.steps = [BEGUN]
    stream = wire.stream()
    await anext(stream)
    assert not wire.disconnected.is_set()
    await stream.aclose()
    await wire.disconnected.wait()


@pytest.mark.parametrize("sent", [b"", BEGUN])
async def test_cancelling_the_task_hangs_up(wire, sent):
    asked = asyncio.Event()

    async def note(writer):
        asked.set()

    wire.steps = [sent, note]
    task = asyncio.create_task(collect(wire.stream()))
    await asked.wait()
    task.cancel()
    await wire.disconnected.wait()
    with pytest.raises(asyncio.CancelledError):
        await task


@pytest.mark.parametrize("last", [b"", b"not a chunk\r\n"])
async def test_text_that_came_just_before_a_break_reaches_a_slow_reader(wire, last):
    read = asyncio.Event()

    async def more(writer):
        writer.write(framed(delta(" there")) + last)
        writer.write_eof()

    wire.steps = [BEGUN, when(read), more]
    stream = wire.stream()
    await anext(stream)
    read.set()
    await wire.disconnected.wait()
    result = await collect(stream)
    assert (result.text, result.error.code, result.error.retryable) == (" there", "model_error", False)


@pytest.mark.parametrize("rest", [[HANG_UP], [framed(DONE)], []])
async def test_a_finished_answer_stands_though_the_connection_breaks_or_stalls(wire, rest):
    result = await wire.answer(HEAD + framed(delta("Hi", finish="stop")), *rest, silence_seconds=0.7)
    assert (result.text, result.end) == ("Hi", End("stop"))


@pytest.mark.parametrize(("keep_alive", "connections"), [(True, 1), (False, 3)])
async def test_a_finished_streams_connection_is_used_again_unless_told_not_to(wire, keep_alive, connections):
    for _ in range(3):
        read = asyncio.Event()
        wire.steps = [HEAD + framed(delta("Hi") + DONE), when(read), LAST]
        stream = wire.stream(keep_alive=keep_alive)
        await anext(stream)
        read.set()
        assert (await collect(stream)).end == End()
    assert wire.connections == connections


async def test_streams_do_not_wait_for_each_others_connections(wire):
    wire.steps = [BEGUN]
    streams = [wire.stream() for _ in range(110)]
    assert await asyncio.gather(*map(anext, streams)) == [Text("Hi")] * 110
    for stream in streams:
        await stream.aclose()


async def test_cookies_are_not_kept(wire):
    for _ in range(2):
        await wire.answer(response(500, "", "Set-Cookie: a=b"), base_url=f"http://localhost:{wire.port}/v1")
    assert "Cookie" not in wire.heads[1]
