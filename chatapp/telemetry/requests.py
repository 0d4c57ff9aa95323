"""An id, a log line and metrics for each HTTP request and websocket."""

import logging
import re
import secrets
import time
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from chatapp.telemetry import ids, metrics

logger = logging.getLogger("chatapp.requests")

Message = Mapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Application = Callable[[Message, Receive, Send], Awaitable[None]]

GONE = 499
"""The status of a request whose client left before the response began, as nginx logs it."""
_SANE_ID = re.compile(rb"[\w.:=+/-]{1,128}")
_METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
_DOORS = {
    "api": ("/api/", "/ws/v1"),
    "openai": ("/v1/",),
    "console": ("/admin/", "/ws/console/"),
    "static": ("/static/",),
    "probe": ("/healthz", "/readyz", "/metrics"),
}


def id_of(scope: Message) -> str:
    """The one that the server has put in the scope, else the caller's if it is sane, else a new one."""
    if known := scope.get("request_id"):
        return str(known)
    given = next((value for name, value in scope["headers"] if name == b"x-request-id"), b"")
    return given.decode() if _SANE_ID.fullmatch(given) else secrets.token_hex(16)


def observed(application: Application, route_of: Callable[[Message], str | None]) -> Application:
    """A line names the route's pattern and never the path, which may hold a secret or a document's name."""

    async def observe(scope: Message, receive: Receive, send: Send) -> None:
        door = next((door for door, starts in _DOORS.items() if scope["path"].startswith(starts)), "page")
        visit = _Visit(scope, door, route_of)
        with ids.bound(request_id=visit.id):
            await (visit.http if scope["type"] == "http" else visit.socket)(application, receive, send)

    return observe


class _Visit:
    def __init__(self, scope: Message, door: str, route_of: Callable[[Message], str | None]) -> None:
        self.id = id_of(scope)
        self._scope = scope
        self._door = door
        self._route_of = route_of
        self._metrics = metrics.current()
        self._began = time.monotonic()

    async def http(self, application: Application, receive: Receive, send: Send) -> None:
        status, instruments = None, self._metrics

        def sending(message: Message) -> Awaitable[None]:
            nonlocal status
            if status is None:
                status = message["status"]
                headers = [*message.get("headers", ()), (b"X-Request-Id", self.id.encode())]
                message = {**message, "headers": headers}
                if instruments:
                    instruments.request_seconds.labels(self._door).observe(time.monotonic() - self._began)
            return send(message)

        if instruments:
            instruments.in_progress.labels(self._door).inc()
        try:
            await application(self._scope, receive, sending)
        except Exception:
            status = status or 500
            raise
        finally:
            method = self._scope["method"] if self._scope["method"] in _METHODS else "OTHER"
            if instruments:
                instruments.in_progress.labels(self._door).dec()
                instruments.requests.labels(self._door, method, status or GONE).inc()
            level = logging.DEBUG if self._door == "probe" and status == 200 else logging.INFO
            self._log(level, "Request", method=method, status=status or GONE)

    async def socket(self, application: Application, receive: Receive, send: Send) -> None:
        """`send` is not wrapped, which would cost every frame. The server puts the id in the handshake."""
        self._log(logging.INFO, "Socket opened")
        if self._metrics:
            self._metrics.sockets.labels(self._door).inc()
        try:
            await application(self._scope, receive, send)
        finally:
            if self._metrics:
                self._metrics.sockets.labels(self._door).dec()
            self._log(logging.INFO, "Socket closed")

    def _log(self, level: int, message: str, **fields: object) -> None:
        if logger.isEnabledFor(level):
            milliseconds = round((time.monotonic() - self._began) * 1000)
            fields |= {"door": self._door, "route": self._route_of(self._scope), "duration_ms": milliseconds}
            logger.log(level, message, extra={"fields": fields})
