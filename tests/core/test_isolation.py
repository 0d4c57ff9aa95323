import signal
import subprocess
import sys

import psutil
import pytest

from chatapp.core import isolation
from chatapp.core.errors import Invalid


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
