"""One conversation with a server, through the SDK. Whatever goes wrong leaves here in plain words."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

import anyio
import httpx2
import mcp
from pydantic import ValidationError

from chatapp.core.errors import Unavailable
from chatapp.core.text import shorten
from chatapp.engine.model import ToolSpec
from chatapp.engine.tool import ToolResult
from chatapp.tools.mcp import results
from chatapp.tools.mcp.endpoint import CONNECT_SECONDS, Endpoint, Failure, SessionLost
from chatapp.tools.mcp.mask import Mask
from chatapp.tools.mcp.over_http import OverHttp
from chatapp.tools.mcp.over_stdio import OverStdio

TOOLS = 500  # Each is a box in the console's form, and Django takes 1,000 fields.
LIST_CHARS = 2_000_000
CAUSE_CHARS = 500

# The SDK logs what it cannot parse, and that may hold a secret or a user's data.
for _name in ("mcp", "client"):
    logging.getLogger(_name).setLevel(logging.CRITICAL + 1)


async def hold(endpoint: Endpoint, opened: Callable[["Client"], None], until: asyncio.Event) -> None:
    """Connect, hand over the client, and stay connected until told. Raises `Failure`."""
    client = Client(endpoint)
    # The SDK's own kind of cancellation, from which it shields the ending of a process or a session.
    with anyio.move_on_after(CONNECT_SECONDS) as scope:
        watcher = asyncio.create_task(until.wait())
        watcher.add_done_callback(lambda _: scope.cancel())
        try:
            async with client.connected():
                scope.deadline = float("inf")
                opened(client)
                await anyio.sleep_forever()
        finally:
            watcher.cancel()
    if not until.is_set():
        raise Failure(f"It did not answer within {CONNECT_SECONDS:g} seconds of connecting.")


class Client:
    def __init__(self, endpoint: Endpoint) -> None:
        self._mask = Mask(endpoint.hidden)
        self._link = OverStdio(endpoint) if endpoint.command else OverHttp(endpoint)
        self._sdk = mcp.Client(
            self._link.open(),
            client_info=mcp.Implementation(name="chatapp", version=version("chatapp")),
            cache=None,
            # That would run the server's own regular expressions on our event loop.
            validate_tool_results=False,
        )

    @property
    def spent(self) -> bool:
        """Whether a further call is known to be in vain."""
        return self._link.spent

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[None]:
        try:
            async with self._sdk:
                yield
        except Exception as error:
            raise self._failure(error) from None

    async def list_tools(self) -> list[ToolSpec]:
        specs: dict[str, ToolSpec] = {}
        cursor, size = None, 0
        async with self._asking(CONNECT_SECONDS):
            while True:
                page = await self._sdk.list_tools(cursor=cursor)
                for spec in (results.spec(tool, self._mask) for tool in page.tools):
                    specs.setdefault(spec.name, spec)
                    size += len(spec.name) + len(spec.description) + len(json.dumps(spec.parameters))
                if len(specs) > TOOLS or size > LIST_CHARS:
                    raise Unavailable(f"It lists more than {TOOLS:,} tools or {LIST_CHARS:,} characters.")
                if not (cursor := page.next_cursor):
                    return list(specs.values())

    async def call(self, tool: str, arguments: Mapping[str, Any], seconds: float) -> ToolResult:
        async with self._asking(seconds):
            result = await self._sdk.call_tool(tool, dict(arguments))
        return await asyncio.to_thread(results.read, result, self._mask)

    @asynccontextmanager
    async def _asking(self, seconds: float) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(seconds):
                yield
        except TimeoutError:
            raise Failure(f"It did not answer within {seconds:g} seconds, but may still act.") from None
        except Unavailable:
            raise
        except Exception as error:
            failure = self._failure(error)
            if type(error) is mcp.MCPError:  # Such as bad arguments: the session and its state are intact.
                raise Unavailable(failure.message) from None
            raise failure from None

    def _failure(self, error: BaseException) -> Failure:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        last_output = ""
        match error:
            case mcp.SessionNotFoundError():
                return SessionLost("It keeps forgetting the session.")
            case mcp.ConnectionClosedError(__cause__=httpx2.RequestError() as network):
                cause = str(network)
            case mcp.ConnectionClosedError():
                cause, last_output = self._link.why_closed()
            case ValidationError() | mcp.MCPError(code=mcp.types.PARSE_ERROR):
                cause = "Its answer is not valid MCP."  # The parser's words would quote parts of it.
            case mcp.MCPError(message="Not Found"):
                cause = "It answered: HTTP 404 Not Found. Check the path of its address."
            case mcp.MCPError():
                cause = f"It answered: {error}"
            case _:
                cause = f"{type(error).__name__}: {error}"
        return Failure(shorten(self._mask.text(cause), CAUSE_CHARS), self._mask.text(last_output))
