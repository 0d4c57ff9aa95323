"""One child process, from its start to its end."""

import asyncio
import logging
import os
import sys
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import chatapp
from chatapp.providers.builtin.diagnosis import explain_exit
from chatapp.providers.builtin.protocol import JOB, REPORT, Failure, Job, Listening, Progress
from chatapp.providers.builtin.status import CannotRun

LOAD_SECONDS = 300
DYING_SECONDS = 0.5
LOG_LINES = 10
LOG_LINE_CHARS = 300

logger = logging.getLogger(__name__)


class Child:
    def __init__(self, process: asyncio.subprocess.Process, job: Job) -> None:
        assert process.stdin and process.stdout and process.stderr  # noqa: PT018
        self._process = process
        self._job = job
        self._reports = process.stdout
        self._log: deque[str] = deque(maxlen=LOG_LINES)
        self._log_reader = asyncio.create_task(self._read_log(process.stderr))
        # Every local user can read a command line, so the key travels by pipe.
        process.stdin.write(JOB.dump_json(job) + b"\n")

    async def listening(self, on_progress: Callable[[Progress], None]) -> Listening:
        """Wait until the model is loaded."""
        try:
            async with asyncio.timeout(None) as limit:
                async for line in self._reports:
                    match REPORT.validate_json(line):
                        case Listening() as listening:
                            return listening
                        case Failure(reason):
                            raise CannotRun(reason)
                        case Progress() as progress:
                            on_progress(progress)
                            if progress.state == "loading":
                                limit.reschedule(asyncio.get_running_loop().time() + LOAD_SECONDS)
        except TimeoutError:
            raise CannotRun(f"It did not load in {LOAD_SECONDS} seconds. Choose a smaller model.") from None
        raise CannotRun(await self.ended())

    async def ended(self) -> str:
        """Wait for the process to end by itself, and say why it did."""
        code = await self._process.wait()
        await asyncio.shield(self._log_reader)
        if self._log:
            last_words = ChildProcessError("\n".join(self._log))  # As an error's: they may quote a prompt.
            logger.warning("The built-in model's process ended with status %s: %s", code, last_words)
        return explain_exit(code, self._log, self._job.source.path)

    async def raise_if_dying(self) -> None:
        """After a failed request: if a crash was the cause, that is the better explanation."""
        with suppress(TimeoutError):
            raise CannotRun(await asyncio.wait_for(self.ended(), DYING_SECONDS))

    async def kill(self) -> None:
        # The child holds nothing that needs saving, and its files are written to survive this.
        with suppress(ProcessLookupError):
            self._process.kill()
        await self._process.wait()
        await self._log_reader

    async def _read_log(self, stream: asyncio.StreamReader) -> None:
        while not stream.at_eof():
            with suppress(ValueError):  # The stream drops a line that overflows its buffer.
                if line := (await stream.readline()).decode(errors="replace").strip()[:LOG_LINE_CHARS]:
                    self._log.append(line)
                    logger.debug("%s", ChildProcessError(line))


@asynccontextmanager
async def spawn(job: Job) -> AsyncIterator[Child]:
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "chatapp.providers.builtin.child"),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
        env=child_environment(),
        start_new_session=True,  # Ctrl-C is for the server, which then ends the child.
    )
    child = Child(process, job)
    try:
        yield child
    finally:
        await child.kill()


def child_environment() -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if not name.startswith("CHATAPP_")}
    paths = [str(Path(chatapp.__file__).parent.parent), kept.get("PYTHONPATH")]
    # Threads that spin while they wait make a busy machine ten times slower.
    return {"OMP_WAIT_POLICY": "PASSIVE", **kept, "PYTHONPATH": os.pathsep.join(filter(None, paths))}
