"""Open connections. A server may keep state for each, so each has one owner."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from typing import TYPE_CHECKING

from chatapp.core.errors import Unavailable
from chatapp.tools.mcp.endpoint import Endpoint, Failure

if TYPE_CHECKING:
    from chatapp.tools.mcp.client import Client

IDLE_SECONDS = 300.0
HTTP_CONNECTIONS = 500
CHILD_PROCESSES = 32


class _Connection:
    """It has a task of its own: the SDK must be left by the task that entered it, and calls come and go."""

    def __init__(self, endpoint: Endpoint, owner: object) -> None:
        self.endpoint = endpoint
        self.owner = owner
        """None once no further call may use it."""
        self.calls = 0
        self.ending = False
        self._idle: asyncio.TimerHandle | None = None
        self._opened: asyncio.Future[Client | Failure] = asyncio.get_running_loop().create_future()
        self._unwanted = asyncio.Event()
        self.task = asyncio.create_task(self._live())

    @asynccontextmanager
    async def use(self) -> AsyncIterator["Client"]:
        self.calls += 1
        if self._idle:
            self._idle.cancel()
        try:
            if isinstance(opened := await asyncio.shield(self._opened), Failure):
                raise opened
            yield opened
        except Failure:
            self.owner = None  # Calls that are under way may still succeed.
            raise
        finally:
            self.calls -= 1
            if not self.calls and self.owner is None:
                self.end()
            elif not self.calls:
                self._idle = asyncio.get_running_loop().call_later(IDLE_SECONDS, self.end)

    def serves(self, endpoint: Endpoint, owner: object) -> bool:
        return owner is not None and self.owner == owner and self.endpoint == endpoint

    def retire_if_spent(self) -> None:
        opened = self._opened.result() if self._opened.done() else None
        if opened and not isinstance(opened, Failure) and opened.spent:
            self.owner = None
            if not self.calls:
                self.end()

    def end(self) -> None:
        self.owner, self.ending = None, True
        if self._idle:
            self._idle.cancel()
        self._unwanted.set()

    async def _live(self) -> None:
        failure = Failure("The connection was closed.")
        try:
            # Loading the SDK takes a second, in which every answer would stand still.
            await asyncio.to_thread(import_module, "chatapp.tools.mcp.client")
            from chatapp.tools.mcp.client import hold

            await hold(self.endpoint, self._opened.set_result, until=self._unwanted)
        except Failure as error:
            failure = error
        finally:
            self.end()
            if not self._opened.done():
                self._opened.set_result(failure)


# The one that was used longest ago comes first.
_connections: dict[asyncio.AbstractEventLoop, list[_Connection]] = {}


@asynccontextmanager
async def borrow(endpoint: Endpoint, owner: object) -> AsyncIterator["Client"]:
    """The owner's connection, opened if need be. With no owner, one for this use alone."""
    connections = _connections.setdefault(asyncio.get_running_loop(), [])
    connections[:] = [c for c in connections if not c.task.done()]
    if connection := next((c for c in connections if c.serves(endpoint, owner)), None):
        connection.retire_if_spent()
    if connection and connection.serves(endpoint, owner):
        connections.remove(connection)
    else:
        _make_room(connections, for_child=bool(endpoint.command))
        connection = _Connection(endpoint, owner)
    connections.append(connection)
    async with connection.use() as client:
        yield client


async def close() -> None:
    connections = _connections.pop(asyncio.get_running_loop(), [])
    for connection in connections:
        connection.end()
    await asyncio.gather(*(connection.task for connection in connections))


def _make_room(connections: list[_Connection], *, for_child: bool) -> None:
    alike = [c for c in connections if bool(c.endpoint.command) == for_child and not c.ending]
    limit, kind = (CHILD_PROCESSES, "processes") if for_child else (HTTP_CONNECTIONS, "connections")
    if len(alike) >= limit:
        if not (idle := next((c for c in alike if not c.calls), None)):
            raise Unavailable(f"All {limit} MCP {kind} are busy. Try again shortly.")
        idle.end()
