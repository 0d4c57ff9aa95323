"""A child process. The SDK gives it only HOME, LOGNAME, PATH, SHELL, TERM and USER of our environment."""

import os
import shlex
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import IO, Any

from mcp import StdioServerParameters, stdio_client

from chatapp.tools.mcp import keeper
from chatapp.tools.mcp.endpoint import MESSAGE_BYTES, Endpoint


class OverStdio:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._file: IO[str] | None = None
        self._report = ""

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Any]:
        command = shlex.split(self._endpoint.command)
        parameters = StdioServerParameters(
            command=sys.executable,
            args=["-I", "-S", keeper.__file__, str(os.getpid()), str(MESSAGE_BYTES), *command],
            env=dict(self._endpoint.secrets),
        )
        with tempfile.TemporaryFile("w+") as self._file:
            try:
                async with stdio_client(parameters, errlog=self._file) as streams:
                    yield streams
            finally:
                self._read_report()

    @property
    def spent(self) -> bool:
        self._read_report()
        return bool(self._report)

    def why_closed(self) -> tuple[str, str]:
        """The cause, and what the program last wrote to its standard error."""
        self._read_report()
        cause, _, last_output = self._report.partition("\n")
        return cause or "Its process ended.", last_output.strip()

    def _read_report(self) -> None:
        if self._file and not self._file.closed:
            self._report = os.pread(self._file.fileno(), 2 * keeper.LOG_BYTES, 0).decode(errors="replace")
