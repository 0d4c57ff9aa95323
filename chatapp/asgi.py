"""The ASGI application."""

import os

from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "chatapp.settings")
_django = get_asgi_application()

# These need the models, which the call above has loaded.
from channels.routing import ProtocolTypeRouter, URLRouter  # noqa: E402
from channels.sessions import CookieMiddleware  # noqa: E402
from django.urls import path, re_path  # noqa: E402

from chatapp import service  # noqa: E402
from chatapp.api import completions, cors, health, sse, waiting  # noqa: E402
from chatapp.api.responses import Receive, Scope, Send  # noqa: E402
from chatapp.api.socket import ApiSocket  # noqa: E402
from chatapp.web.socket import PageSocket  # noqa: E402
from chatapp.web.watching import WatchSocket  # noqa: E402


async def _no_such_socket(scope: Scope, receive: Receive, send: Send) -> None:
    await send({"type": "websocket.close"})


_http = [
    path("healthz", health.alive),  # type: ignore[arg-type]
    path("readyz", health.ready),  # type: ignore[arg-type]
    path("api/v1/conversations/<conversation_id>/events", sse.events),  # type: ignore[arg-type]
    path("api/v1/conversations/events", sse.list_events),  # type: ignore[arg-type]
    re_path("^v1(/|$)", completions.application),  # type: ignore[arg-type]
    re_path("^api/v1/", waiting.patient(_django)),  # type: ignore[arg-type]
    re_path("", _django),  # type: ignore[arg-type]
]
_websocket = [
    re_path("^ws/v1/?$", ApiSocket.as_asgi()),
    path("ws/page/", CookieMiddleware(PageSocket.as_asgi())),
    path("ws/console/", CookieMiddleware(WatchSocket.as_asgi())),
    re_path("", _no_such_socket),  # type: ignore[arg-type]
]
_router = ProtocolTypeRouter(
    {"http": cors.across_origins(URLRouter(_http)), "websocket": URLRouter(_websocket)}
)


async def application(scope: Scope, receive: Receive, send: Send) -> None:
    service.start()
    await _router(scope, receive, send)
