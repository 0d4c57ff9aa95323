import signal
import subprocess
import sys
from contextlib import closing
from types import SimpleNamespace

import psutil
import pytest

from chatapp.core import isolation
from chatapp.core.errors import Invalid, TooLarge
from chatapp.core.isolation import resident as residents


async def call(name, data=b"", seconds=60, **options):
    return await isolation.call(f"tests.core.isolated:{name}", data, seconds=seconds, **options)


async def test_data_and_options_go_in_and_storable_text_comes_out():
    assert await call("repeat", "é\n".encode() * 100_000, times=2) == "é\n" * 200_000 + "\ufffd"


async def test_a_refusal_keeps_its_words():
    with pytest.raises(Invalid, match=r"^Not this\.$"):
        await call("refuse")


async def test_the_servers_secrets_stay_behind(monkeypatch):
    monkeypatch.setenv("CHATAPP_SECRET_KEY", "hush")
    assert "CHATAPP" not in await call("variables")


async def test_a_hang_is_ended():
    before = psutil.Process().children()
    with pytest.raises(TimeoutError):
        await call("hang", seconds=0.2)
    assert set(psutil.Process().children()) <= set(before)


def test_a_hang_ends_by_itself_if_the_server_is_gone():
    command = [
        sys.executable,
        "-m",
        "chatapp.core.isolation.child",
        "tests.core.isolated:hang",
        "0",
        str(2**30),
    ]
    assert subprocess.run(command, input=b"{}\n", timeout=60).returncode == -signal.SIGALRM


async def test_a_crash_is_an_error():
    with pytest.raises(isolation.Crashed):
        await call("die")


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the limit.")
async def test_memory_is_limited():
    assert await call("allocate", size=1000) == "1000"
    with pytest.raises(isolation.Crashed, match="out of memory"):
        await call("allocate", size=isolation.MEMORY_BYTES)


@pytest.fixture
def stream():
    with closing(residents.Resident()) as resident:
        yield lambda name, seconds=60, **options: resident.stream(
            f"tests.core.isolated:{name}", seconds=seconds, **options
        )


@pytest.mark.parametrize(("how", "error"), [("refuse", Invalid), ("overflow", TooLarge)])
def test_one_process_serves_call_after_call_refusals_included(stream, how, error):
    [first] = stream("own_id")
    with pytest.raises(error):
        list(stream("misbehave", how=how))
    assert list(stream("own_id")) == [first]


@pytest.mark.parametrize(
    ("how", "error"), [("die", isolation.Crashed), ("hang", TimeoutError), ("spin", TimeoutError)]
)
def test_a_process_that_crashes_or_hangs_is_replaced(stream, how, error):
    [first] = stream("own_id")
    with pytest.raises(error):
        list(stream("misbehave", how=how, seconds=60 if how == "die" else 0.2))
    assert not psutil.pid_exists(first)
    assert list(stream("count", up_to=2)) == [0, 1]


def test_a_call_that_is_given_up_leaves_nothing_to_the_next(stream):
    abandoned = stream("count", up_to=10**9)
    next(abandoned)
    later = stream("count", up_to=50_000)
    assert next(later) == 0
    abandoned.close()
    assert list(later) == list(range(1, 50_000))


def test_the_callers_own_time_does_not_count(stream, monkeypatch):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(residents, "time", clock)
    for _ in stream("count", up_to=20_000):
        clock.now += 3600
    assert clock.now == 20_000 * 3600


def test_a_busy_process_ends_with_its_parent():
    command = [sys.executable, "-m", "chatapp.core.isolation.loop", str(2**30)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as child:
        child.stdin.write(b'["tests.core.isolated:misbehave", 60, {"how": "hang"}]\n')
        child.stdout.readline()
        child.stdin.close()  # As the system does for a parent that is killed.
        assert child.wait(60) == 0
