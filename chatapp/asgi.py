"""The ASGI application."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "chatapp.settings")
_django: Any = get_asgi_application()

# These need the models, which the call above has loaded.
from channels.routing import ProtocolTypeRouter, URLRouter  # noqa: E402
from channels.sessions import CookieMiddleware  # noqa: E402
from django.urls import URLPattern, path, re_path  # noqa: E402

from chatapp import service  # noqa: E402
from chatapp.api import completions, cors, health, route_names, sse, waiting  # noqa: E402
from chatapp.api.responses import Receive, Scope, Send  # noqa: E402
from chatapp.api.socket import ApiSocket  # noqa: E402
from chatapp.telemetry import requests  # noqa: E402
from chatapp.web.socket import PageSocket  # noqa: E402
from chatapp.web.watching import WatchSocket  # noqa: E402


async def _no_such_socket(scope: Scope, receive: Receive, send: Send) -> None:
    await send({"type": "websocket.close"})


def _route(pattern: str, application: Callable[..., Any], name: str | None = None) -> URLPattern:
    """The log calls it by its pattern or, if that is a regular expression, by its name."""
    if pattern.startswith("^"):
        return re_path(pattern, application, name=name)
    return path(pattern, application, name=f"/{pattern}")


_routes = {
    "http": [
        *(_route(probe, health.application) for probe in health.PATHS),
        _route("api/v1/conversations/<conversation_id>/events", sse.events),
        _route("api/v1/conversations/events", sse.list_events),
        _route("^v1/chat/completions/?$", completions.application, "/v1/chat/completions"),
        _route("^v1(/|$)", completions.application, "/v1/"),
        _route("^api/v1/", waiting.patient(_django)),
        _route("^", _django),
    ],
    "websocket": [
        _route("^ws/v1/?$", ApiSocket.as_asgi(), "/ws/v1/"),
        _route("ws/page/", CookieMiddleware(PageSocket.as_asgi())),
        _route("ws/console/", CookieMiddleware(WatchSocket.as_asgi())),
        _route("^", _no_such_socket),
    ],
}
_router = ProtocolTypeRouter(
    {"http": cors.across_origins(URLRouter(_routes["http"])), "websocket": URLRouter(_routes["websocket"])}
)
_observed = requests.observed(_router, partial(route_names.of, _routes))


async def application(scope: Scope, receive: Receive, send: Send) -> None:
    service.start()
    await _observed(scope, receive, send)
