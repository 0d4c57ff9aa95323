import asyncio
import re
from contextlib import suppress

import psutil
import pytest

from chatapp.core import slots
from chatapp.core.errors import Invalid
from chatapp.engine.context import RunContext
from chatapp.engine.tool import ToolError
from chatapp.tools import python, sandbox

ENDLESS = "while True: pass"


def run(code, seconds=30):
    """Without the process around it, which is quicker."""
    return sandbox.run(code.encode(), seconds)


def failure(code, seconds=30):
    with pytest.raises(Invalid) as raised:
        run(code, seconds)
    return raised.value.message


async def call(code):
    return await python.run_python.call({"code": code}, RunContext())


@pytest.mark.parametrize(
    ("code", "result"),
    [
        ("print('a', 1)\n6 * 7", "a 1\n42"),
        ("print('a', end='')\n'b'", "a\n'b'"),
        ("import sys\nprint('a', file=sys.stderr)", "a"),
        ("x = 1", sandbox.NO_OUTPUT),
        ("0", "0"),
        ("é = 2; (é) + 1, é  # Both.", "(3, 2)"),
        ("a = 1\r\n(a +\r\n 1)\r\n", "2"),
        ("class A:\n  def __repr__(self): return 'an A'\n[A()]", "[an A]"),
        ("repr = 5\nrepr", "5"),
        ("async def f(): return 1\nawait f()", "1"),
        ('f"{"newer"} syntax"', "'newer syntax'"),
        ("```python\nprint(1)\n```\n", "1"),
        ("\n    x = 2\n    x", "2"),
        ("\ufeff1", "1"),
    ],
)
def test_the_result_is_the_output_and_the_last_value(code, result):
    assert run(code) == result


def test_a_failure_has_the_output_so_far_and_a_traceback_of_the_code_as_it_was_sent():
    assert failure("def f(x):\n    return 1 / x\nprint('Start')\nf(0)") == (
        "Start\nTraceback (most recent call last):\n"
        '  File "<code>", line 4, in <module>\n    f(0)\n'
        '  File "<code>", line 2, in f\n    return 1 / x\n'
        "ZeroDivisionError: division by zero"
    )


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("x = 1\ndef (", "line 2.*SyntaxError"),
        ("(" * 5000 + ")" * 5000, "too deeply nested"),
        ("def f(): g()\ndef g(): f()\nf()", r"\.\.\..*RecursionError"),
        ("raise ValueError('a' * 10**6)", "ValueError: aaa"),
        ("'a' * 10**9", "may use 128 MiB"),
        ("import numpy", "The sandbox has: asyncio"),
        ("import socket", "No module named 'socket'"),
        ("import subprocess", "No module named 'subprocess'"),
        ("import os\nos.environ", "not supported"),
    ],
    ids=lambda text: text[:20],
)
def test_a_failure_names_its_cause_briefly(code, cause):
    message = failure(code)
    assert re.search(cause, message, re.DOTALL)
    assert len(message) < 3000


def test_there_are_no_files(tmp_path):
    (tmp_path / "there").write_text("hush")
    assert "has no files" in failure(f"open('{tmp_path}/there').read()")
    assert "has no files" in failure(f"from pathlib import Path\nPath('{tmp_path}/new').write_text('a')")
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("code", [ENDLESS, "import time\ntime.sleep(5)"])
def test_time_is_limited_and_the_output_kept(code):
    message = failure(f"print('Start')\n{code}", seconds=0.5)
    assert message.startswith("Start\n")
    assert message.endswith("may run for 0.5 seconds.")


def test_long_output_keeps_its_start_and_end():
    whole = "".join(f"{n}\n" for n in range(20_000))
    result = run("for n in range(20_000): print(n)")
    assert result == f"{whole[:10_000]}\n[{len(whole) - 20_000:,} characters left out]\n{whole[-10_000:-1]}"


def test_a_long_value_is_cut():
    assert run("'a' * 10**6") == "'" + "a" * 19_999 + "\n[The value is cut at 20,000 characters]"


def test_the_description_is_true():
    description = python.run_python.spec.description
    assert f"{python.SECONDS} s" in description
    promised = re.search(r"Modules include (.*)\.", description)[1]
    assert run(f"import {promised}, {sandbox.MODULES}") == sandbox.NO_OUTPUT
    lacks = {name: f"import {name}" for name in ["fractions", "heapq", "io", "string"]} | {
        "yield": "def f(): yield",
        "del": "a = [1]\ndel a[0]",
        "method decorators": "class A:\n  @property\n  def a(self): pass",
        "subclasses of built-in types": "class A(Exception): pass",
    }
    assert re.split(", | and ", re.search(r"Lacks (.*)\.", description)[1]) == list(lacks)
    for code in lacks.values():
        assert re.search("No module named|not (yet )?support", failure(code))


async def test_nothing_is_kept_between_calls():
    assert await call("x = 6 * 7\nx") == "42"
    with pytest.raises(ToolError, match="name 'x' is not defined"):
        await call("x")


@pytest.mark.parametrize(("code", "cause"), [(" \n", "no code"), ("1" * 100_001, "longer than")], ids=[1, 2])
async def test_bad_code_is_refused(code, cause):
    with pytest.raises(ToolError, match=cause):
        await call(code)


async def endless():
    """The call, its process and Monty's worker, once that runs. Only a free loop gets this far."""
    before = set(psutil.Process().children())
    task = asyncio.create_task(call(ENDLESS))
    while not task.done():
        await asyncio.sleep(0.01)
        for process in set(psutil.Process().children()) - before:
            for worker in process.children():
                if worker.cpu_times().user > 0.05:
                    return task, process, worker
    return task.result()


async def ended(process):
    with suppress(psutil.NoSuchProcess):
        while process.status() != psutil.STATUS_ZOMBIE:  # noqa: ASYNC110
            await asyncio.sleep(0.01)


async def test_a_stop_ends_both_processes_and_frees_the_slot(monkeypatch):
    monkeypatch.setattr(python, "SECONDS", 100)
    monkeypatch.setattr(python, "_slots", slots.Slots(1, "Busy."))
    monkeypatch.setattr(slots, "WAIT_SECONDS", 0.01)
    task, process, worker = await endless()
    with pytest.raises(ToolError, match="Busy"):
        await call("1")
    task.cancel()
    await asyncio.wait([task])
    assert not process.is_running()
    await ended(worker)
    assert await call("1") == "1"


async def test_a_crash_of_the_worker_is_a_failed_call():
    task, _, worker = await endless()
    worker.kill()
    with pytest.raises(ToolError, match="sandbox crashed"):
        await task


async def test_a_crash_of_the_process_around_it_takes_the_worker_along(monkeypatch):
    monkeypatch.setattr(python, "SECONDS", 100)
    task, process, worker = await endless()
    process.kill()
    with pytest.raises(ToolError, match="sandbox failed"):
        await task
    await ended(worker)
