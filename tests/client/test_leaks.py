"""Each program runs in Python's development mode, which warns of whatever is left open."""

import subprocess
import sys
from textwrap import dedent

import pytest

from tests.support.model_server import Gate
from tests.support.server import ROOT

pytestmark = pytest.mark.slow
HEAD = """
import asyncio, gc, os, signal, sys, threading
from chatapp.client import AsyncClient, Client, Closed, events
"""
PROGRAMS = {
    "leaving a loop early": """
        with Client() as chat:
            for event in chat.send("Hello."):
                break
            held = chat.send("Hello.").text()
            next(held)
            chat.send("Never read.")
        """,
    "closing under many unfinished loops, which end in any order": """
        with Client() as chat:
            held = [chat.send("Hello.").text() for _ in range(20)]
            for each in held:
                next(each)
        """,
    "never closing": """
        chat = Client()
        held = iter(chat.send("Hello."))
        next(held)
        sys.exit()
        """,
    "dropping the client": """
        run = Client().send("Hello.")
        gc.collect()
        assert next(run.text()) == "One "
        del run
        """,
    "ctrl+c": """
        with Client() as chat:
            run = chat.send("Hello.")
            try:
                for text in run.text():
                    timer = threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT])
                    timer.start()
            except KeyboardInterrupt:
                timer.join()
                run.cancel()
            assert [event.type for event in run] == ["message_complete", "run_finished"]
        """,
    "closing from another thread": """
        chat = Client()
        try:
            for text in chat.send("Hello.").text():
                timer = threading.Timer(0.05, chat.close)
                timer.start()
            raise AssertionError
        except Closed:
            timer.join()
        """,
    "inside a running loop": """
        async def notebook():
            with Client() as chat:
                assert next(chat.send("Hello.").text()) == "One "
        asyncio.run(notebook())
        """,
    "in a forked child": """
        import warnings
        warnings.filterwarnings("ignore", ".*fork")
        with Client() as chat:
            chat.agents()
            if not os.fork():
                try:
                    chat.agents()
                except Closed:
                    os._exit(0)
            assert os.wait()[1] == 0
        """,
    "leaving an asynchronous loop early": """
        async def main():
            async with AsyncClient() as chat:
                async for text in (await chat.send("Hello.")).text():
                    break
            assert asyncio.all_tasks() == {asyncio.current_task()}, asyncio.all_tasks()
        asyncio.run(main())
        """,
    "cancelling a task, and closing under another": """
        async def main():
            async with AsyncClient() as chat:
                loops = [(await chat.send("Hello.")).text() for _ in range(3)]
                await asyncio.gather(*map(anext, loops))
                cancelled, closed = [asyncio.ensure_future(anext(each)) for each in loops[:2]]
                await asyncio.sleep(0)
                cancelled.cancel()
            ended = await asyncio.gather(cancelled, closed, return_exceptions=True)
            assert list(map(type, ended)) == [asyncio.CancelledError, Closed], ended
            assert asyncio.all_tasks() == {asyncio.current_task()}, asyncio.all_tasks()
        asyncio.run(main())
        """,
}
TAIL = """
gc.collect()
assert threading.enumerate() == [threading.main_thread()], threading.enumerate()
"""


@pytest.mark.parametrize("name", PROGRAMS)
def test_nothing_is_left_behind(site, script, name):
    script.respond = lambda body: ["One ", gate]
    gate = Gate()
    done = subprocess.run(
        [sys.executable, "-X", "dev", "-c", HEAD + dedent(PROGRAMS[name]) + TAIL],
        env={"CHATAPP_URL": f"http://localhost:{site.port}", "CHATAPP_TOKEN": site.token},
        cwd=ROOT,
        capture_output=True,
        text=True,
        timeout=60,
    )
    gate.open()
    # That mode also reports each step of the loop that a busy machine has slowed.
    complaints = [line for line in done.stderr.splitlines() if not line.startswith("Executing <")]
    assert (done.returncode, complaints) == (0, []), done.stderr


def test_no_line_stays_open_outside_a_loop(chat, relay, script):
    script.reply("One ", gate := Gate())
    run = chat.send("Hello.")
    assert relay.all_closed()
    for _ in run:
        break
    assert relay.all_closed()
    gate.open()
