"""Daphne with what it lacks: a start and a stop, bounded buffers both ways, and a limit on request bodies."""

import asyncio
import io
import socket
import tempfile
import time
from collections.abc import Callable, Coroutine, Mapping
from contextlib import suppress
from typing import IO, Any, ClassVar

from daphne import server  # isort: skip - it installs the reactor, so it must come before Twisted.
from autobahn.exception import Disconnected
from daphne.http_protocol import HTTPFactory, WebRequest
from daphne.ws_protocol import WebSocketProtocol
from twisted.internet import reactor as _reactor
from twisted.internet.defer import Deferred

from chatapp.api import health, responses
from chatapp.core import limits, outages
from chatapp.core.errors import Unavailable
from chatapp.server import bodies, memory
from chatapp.telemetry import requests

reactor: Any = _reactor
Hook = Callable[[], Coroutine[Any, Any, None]]

UNSENT_BYTES = 2**20
STALL_SECONDS = 30.0
UNREAD_FRAMES = 8
# Above the limit on requests, so that a frame somewhat past it gets `too_large` and the socket stays open.
FRAME_BYTES = 4 * limits.REQUEST_BYTES
_RECHECK_SECONDS = 0.02


class Server(server.Server):  # type: ignore[misc]
    def __init__(self, application: Any, listener: socket.socket, *, on_start: Hook, on_stop: Hook) -> None:
        super().__init__(
            bodies.fed_in_blocks(application),
            endpoints=["unused"],
            ready_callable=self._prepare,
            websocket_timeout=-1,
            websocket_max_message_size=FRAME_BYTES,
            websocket_max_frame_size=FRAME_BYTES,
            server_name="chatapp",
        )
        self.endpoints: list[str] = []  # The socket is already open.
        self._listener = listener
        self._on_start = on_start
        self._on_stop = on_stop
        self._stopping = False
        self._tidying: asyncio.Task[None] | None = None

    def run(self) -> None:
        super().run()
        if self._starting.done() and not self._starting.cancelled():
            self._starting.result()  # A server that could not start must end, and say why.

    def create_application(self, protocol: Any, scope: dict[str, Any]) -> object:
        scope["request_id"] = protocol.request_id = requests.id_of(scope)
        if body := getattr(protocol, "long_body", None):
            scope[bodies.FILE] = body
        return super().create_application(protocol, scope)

    async def handle_reply(self, protocol: Any, message: Mapping[str, Any]) -> None:
        """Make the sender wait for a slow client, and drop one that has stopped reading."""
        if not self._stopping and (unsent := _unsent(protocol.transport)) > UNSENT_BYTES:
            await _drain(protocol.transport, unsent)
        with suppress(Disconnected):  # The client has just left, which the application is about to be told.
            await super().handle_reply(protocol, message)

    def kill_all_applications(self) -> Deferred[None]:
        return Deferred.fromFuture(asyncio.ensure_future(self._shut_down()))

    def _prepare(self) -> None:
        self.http_factory = _HTTPFactory(self)
        self.ws_factory.protocol = _PacedWebSocket
        reactor.adoptStreamPort(self._listener.fileno(), self._listener.family, self.http_factory)
        self._listener.close()
        self._starting = server.twisted_loop.create_task(self._on_start())
        self._starting.add_done_callback(self._stop_if_failed)
        self._tidying = server.twisted_loop.create_task(memory.tidy_when_quiet())

    def _stop_if_failed(self, starting: asyncio.Task[None]) -> None:
        if not starting.cancelled() and starting.exception():
            self.stop()

    async def _shut_down(self) -> None:
        self.application = _turn_away
        if self._tidying:
            self._tidying.cancel()
        await self._on_stop()
        self._stopping = True  # What a cancelled task still sends must not wait for a stalled client.
        tasks = [task for about in self.connections.values() if (task := about.get("application_instance"))]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def _turn_away(scope: responses.Scope, receive: responses.Receive, send: responses.Send) -> None:
    """A request served during a stop would start the runs again, and its thread would keep us from ending."""
    if scope["type"] == "websocket":
        await send({"type": "websocket.close"})
    elif scope["path"][1:] in health.PATHS:
        await health.application(scope, receive, send)
    else:
        await responses.deliver(send, responses.failure(Unavailable("The server is stopping. Try again.")))


class _PacedWebSocket(WebSocketProtocol):  # type: ignore[misc]
    """Writes without delay, and stops reading from a client that sends faster than it is served."""

    _paused = False

    def serverAccept(self, subprotocol: str | None = None) -> None:
        """Daphne would drop the headers of an application's `websocket.accept`."""
        super().serverAccept((subprotocol, {"X-Request-Id": self.request_id}))

    def sendData(self, data: bytes, sync: bool = False, chopsize: int | None = None) -> None:
        """Twisted would first ask the kernel whether there is room, at three more system calls a frame."""
        transport = self.transport
        if self.state == self.STATE_OPEN and transport.connected and not _unsent(transport):
            sent = transport.writeSomeData(data)
            if isinstance(sent, int):  # Else the connection is lost, which the ordinary way reports.
                data = data[sent:]
        if data:
            super().sendData(data, sync, chopsize)

    def onMessage(self, payload: bytes, is_binary: bool) -> None:
        super().onMessage(payload, is_binary)
        if not self._paused:
            self._pace()

    def _pace(self) -> None:
        if self.state == self.STATE_OPEN and self.application_queue.qsize() > UNREAD_FRAMES:
            self._paused = True
            self.transport.pauseProducing()
            reactor.callLater(_RECHECK_SECONDS, self._pace)
        elif self._paused:
            self._paused = False
            self.transport.resumeProducing()


class _BoundedRequest(WebRequest):  # type: ignore[misc]
    """Daphne stores a whole body before Django sees it. Past the limit, this one answers and only counts."""

    _arriving: ClassVar[set["_BoundedRequest"]] = set()
    _received = 0
    _refused = False
    content: IO[bytes]
    long_body: IO[bytes] | None = None

    def gotLength(self, length: int | None) -> None:
        self._parsePOSTFormSubmission = False  # Twisted would parse it in memory, for no one.
        self._bound = bodies.bound_for(self.channel._command, self.channel._path)
        self.content = tempfile.SpooledTemporaryFile(bodies.BLOCK_BYTES)  # noqa: SIM115
        if (length or 0) > self._bound.most_bytes:
            self.requestHeaders.removeHeader(b"Expect")  # So the client is not told to go on.
            self._refuse(self._bound.refusal())

    def handleContentChunk(self, data: bytes) -> None:
        self._received += len(data)
        if not self._refused and self._received > self._bound.most_bytes:
            self._refuse(self._bound.refusal())
        if not self._refused and self._received > bodies.BLOCK_BYTES:
            self._arriving.add(self)
            if sum(request._received for request in self._arriving) > bodies.ARRIVING_BYTES:
                self._refuse(bodies.crowded())
        if not self._refused:
            self._keep(data)
        elif self._received > bodies.DRAINED_TIMES * self._bound.most_bytes:
            self.transport.abortConnection()

    def connectionLost(self, reason: object) -> None:
        self._arriving.discard(self)
        super().connectionLost(reason)

    def process(self) -> object:
        self._arriving.discard(self)
        if self._refused:
            return self.transport.loseConnection()
        if self._received > bodies.BLOCK_BYTES:
            self.long_body, self.content = self.content, io.BytesIO()
        return super().process()

    def _keep(self, data: bytes) -> None:
        try:
            self.content.write(data)
            self.content.flush()
        except OSError as error:
            self._refuse(bodies.early(outages.cause_of(error) or Unavailable(outages.DISK_REFUSES)))

    def _refuse(self, response: bytes) -> None:
        self._refused = True
        self._arriving.discard(self)
        with suppress(OSError):  # It tries once more to write what the disk has refused.
            self.content.close()
        self.content = io.BytesIO()
        self.transport.write(response)


class _HTTPFactory(HTTPFactory):  # type: ignore[misc]
    def buildProtocol(self, addr: object) -> Any:
        channel = super().buildProtocol(addr)
        channel.requestFactory = _BoundedRequest
        return channel


def _unsent(transport: Any) -> int:
    if transport is None or transport.disconnected:
        return 0
    return int(len(transport.dataBuffer) - transport.offset + transport._tempDataLen)


async def _drain(transport: Any, unsent: int) -> None:
    progress_at = time.monotonic()
    while unsent > UNSENT_BYTES:
        await asyncio.sleep(_RECHECK_SECONDS)
        before, unsent = unsent, _unsent(transport)
        if unsent < before:
            progress_at = time.monotonic()
        elif time.monotonic() - progress_at > STALL_SECONDS:
            transport.abortConnection()  # It can resume by its cursor.
            return
