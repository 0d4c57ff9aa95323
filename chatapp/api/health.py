"""`/healthz`, `/readyz` and `/metrics`. They bypass Django, whose host check would turn away a probe."""

import hashlib
import hmac
from collections.abc import Mapping

from django.conf import settings
from django.http import HttpResponse

from chatapp.api import credentials, readiness, responses
from chatapp.api.responses import Receive, Scope, Send
from chatapp.core.errors import NotFound, Unauthorized, Unavailable

PATHS = ("healthz", "readyz", "metrics")


async def application(scope: Scope, receive: Receive, send: Send) -> None:
    await responses.deliver(send, await answer(scope["method"], scope["path"], credentials.headers_of(scope)))


async def answer(method: str, path: str, headers: Mapping[str, str]) -> HttpResponse:
    """For a server's port and for a worker's."""
    if method not in ("GET", "HEAD"):
        return responses.wrong_method("GET, HEAD")
    match path:
        case "/healthz":
            return responses.success({"status": "ok"})
        case "/readyz":
            return _ready(await readiness.survey())
        case "/metrics":
            return await _metrics(credentials.from_headers(headers).token)
    return responses.failure(NotFound("There are only /healthz, /readyz and /metrics."))


def _ready(report: readiness.Report) -> HttpResponse:
    degraded = {"degraded": report.degraded} if report.degraded else {}
    if not report.not_ready:
        return responses.success({"status": "degraded" if degraded else "ok", **degraded})
    error = {"code": Unavailable.code, "message": " ".join(report.not_ready.values())}
    body = {"status": "not_ready", "not_ready": report.not_ready, **degraded, "error": error}
    return responses.success(body, Unavailable.http_status)


async def _metrics(token: str) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        return responses.failure(NotFound("Metrics are off. To serve them, set CHATAPP_METRICS_TOKEN."))
    if not hmac.compare_digest(_digest(token), _digest(settings.METRICS_TOKEN)):
        return responses.failure(Unauthorized("Send the value of CHATAPP_METRICS_TOKEN as a bearer token."))
    from chatapp.api import metrics

    return await metrics.page()


def _digest(token: str) -> bytes:
    """Of one length, so that the time taken does not tell the token's."""
    return hashlib.sha256(token.encode(errors="replace")).digest()
