"""Calling a function in a process of its own, for input that could hang, exhaust or crash a library.

The process has the server's rights. It contains accidents, and is no sandbox itself.
"""

import asyncio
import json
import logging
import os
import signal
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from tempfile import TemporaryFile
from typing import IO

from chatapp.core.errors import ChatError, Invalid
from chatapp.core.text import clean

logger = logging.getLogger(__name__)

MEMORY_BYTES = 512 * 2**20
_LOG_BYTES = 2_000
# What an interpreter may need to start. The other variables hold the server's secrets.
_INHERITED = ("HOME", "PATH", "LD_LIBRARY_PATH", "PYTHONHOME", "PYTHONUSERBASE")


class Crashed(ChatError):
    code = "crashed"


async def call(function: str, data: bytes, *, seconds: float, **options: str | int | float) -> str:
    """Call `module:name` with `data` and `options`. The function must bound the text that it returns.

    Raises its `Invalid`, `TimeoutError` or `Crashed`. However the call ends, its processes end too.
    """
    request = json.dumps(options).encode() + b"\n" + data
    try:
        # Not a pipe, which the function's own children would hold open after it has crashed.
        with TemporaryFile() as log:
            async with _started(function, seconds, log) as process, asyncio.timeout(seconds):
                output, _ = await process.communicate(request)
            if process.returncode:
                raise crash(function, process.returncode, log)
    except TimeoutError:  # A kind of OSError.
        raise
    except OSError as error:
        raise Crashed(f"No process could be started: {error.strerror}.") from None
    succeeded, text = json.loads(output)
    if not succeeded:
        raise Invalid(clean(text))
    return clean(text)


def environment() -> dict[str, str]:
    variables = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    return variables | {"PYTHONPATH": os.pathsep.join(sys.path)}


def crash(function: str, status: int, log: IO[bytes]) -> Crashed:
    """Logs the process's last words, which are not for users, as an error's: they may quote its input."""
    log.seek(max(0, log.seek(0, os.SEEK_END) - _LOG_BYTES))
    last_words = ChildProcessError(log.read().decode(errors="replace"))
    logger.warning("%s ended with status %s: %s", function, status, last_words)
    return Crashed("Its process crashed, or ran out of memory.")


@asynccontextmanager
async def _started(
    function: str, seconds: float, log: IO[bytes]
) -> AsyncIterator[asyncio.subprocess.Process]:
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "chatapp.core.isolation.child"),
        *(function, str(seconds), str(MEMORY_BYTES)),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=log,
        env=environment(),
        start_new_session=True,
    )
    try:
        yield process
    finally:
        if process.returncode != 0:
            with suppress(ProcessLookupError, PermissionError):  # macOS refuses a group of zombies.
                os.killpg(process.pid, signal.SIGKILL)
            await process.communicate()  # An unread pipe would stay open.
