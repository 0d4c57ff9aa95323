"""Lets pages of the origins that staff list call the API from a browser. Never with cookies.

A preflight carries no token, so it passes if any tenant lists the origin. The request itself is then held to
the list of its token's tenant.
"""

import re
from collections.abc import Mapping
from typing import Any

from django.conf import settings
from django.http import HttpResponse

from chatapp.accounts import origins, tokens
from chatapp.api import credentials, responses
from chatapp.api.completions import errors as openai_errors
from chatapp.api.responses import Application, Receive, Scope, Send
from chatapp.core.errors import Forbidden, Unauthorized
from chatapp.core.text import clean, shorten
from chatapp.models.transactions import borrow
from chatapp.runs.failures import explain

PREFLIGHT_SECONDS = 600
_PATHS = ("/api/v1/", "/v1/")
_METHODS = "GET, POST, PUT, PATCH, DELETE"
_EXPOSED = b"X-Session-Id, X-Request-Id, Retry-After, Content-Disposition"
_HEADER_NAMES = re.compile(r"[\w ,-]{1,2000}", re.ASCII)


def across_origins(application: Application) -> Application:
    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if not (scope["path"].startswith(_PATHS) and any(name == b"origin" for name, _ in scope["headers"])):
            return await application(scope, receive, send)
        headers = credentials.headers_of(scope)
        if (origin := headers["origin"]) == settings.PUBLIC_URL or _host_of(origin) == headers.get("host"):
            return await application(scope, receive, send)
        is_preflight = scope["method"] == "OPTIONS" and "access-control-request-method" in headers
        refusal = openai_errors.response if scope["path"].startswith("/v1/") else responses.failure
        try:
            is_listed = await borrow(_is_listed, origin, credentials.from_headers(headers).token)
        except Exception as failure:
            return await responses.deliver(send, refusal(explain(failure)))
        if is_listed:
            send = _readable_by(origin, send)
        if is_preflight:
            answer = _preflight(headers) if is_listed else refusal(_not_listed(origin))
            return await responses.deliver(send, answer)
        # One that nobody lists passed no preflight, so it is no page's: desktop apps send an origin too.
        return await application(scope, receive, send)

    return serve


def _host_of(origin: str) -> str:
    return origin.partition("://")[2]


def _is_listed(origin: str, token: str) -> bool:
    """Raises if only other tenants list it, before the request has done anything."""
    if not (tenants := origins.tenants_allowing(origin)):
        return False
    try:
        user = tokens.authenticate(tokens.Credentials(token))
    except Unauthorized:  # The route will say so, and the page may read it.
        return True
    if user.tenant_id not in tenants:
        raise _not_listed(origin)
    return True


def _not_listed(origin: str) -> Forbidden:
    shown = shorten(clean(origin), 100)
    return Forbidden(
        f"Origin: {shown} is not allowed. Staff can add it in the console, under Allowed origins."
    )


def _preflight(headers: Mapping[str, str]) -> HttpResponse:
    response = HttpResponse(status=204)
    response["Access-Control-Allow-Methods"] = _METHODS
    response["Access-Control-Max-Age"] = PREFLIGHT_SECONDS
    # Whichever it asks for: OpenAI's SDK keeps adding headers of its own.
    if _HEADER_NAMES.fullmatch(asked := headers.get("access-control-request-headers", "")):
        response["Access-Control-Allow-Headers"] = asked
    return response


def _readable_by(origin: str, send: Send) -> Send:
    added = [
        (b"Access-Control-Allow-Origin", origin.encode()),
        (b"Access-Control-Expose-Headers", _EXPOSED),
        (b"Vary", b"Origin"),
    ]

    async def send_readable(message: Mapping[str, Any]) -> None:
        if message["type"] == "http.response.start":
            message = {**message, "headers": [*message.get("headers", ()), *added]}
        await send(message)

    return send_readable
