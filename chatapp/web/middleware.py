"""Static files and the Content-Security-Policy."""

from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponse
from whitenoise.middleware import WhiteNoiseMiddleware

_POLICY = (
    "default-src 'none'; script-src 'self'{script}; style-src 'self'{style}; img-src 'self' data:; "
    "font-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
PAGE_POLICY = _POLICY.format(script="", style="")
# The console's theme evaluates strings and sets styles inline.
CONSOLE_POLICY = _POLICY.format(script=" 'unsafe-eval'", style=" 'unsafe-inline'")

View = Callable[[HttpRequest], HttpResponse]


def content_security_policy(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        in_console = request.path_info.startswith("/admin/")
        response.headers.setdefault("Content-Security-Policy", CONSOLE_POLICY if in_console else PAGE_POLICY)
        return response

    return middleware


class StaticFiles(WhiteNoiseMiddleware):  # type: ignore[misc]
    """Reads each file whole. They are small, and Django warns of a synchronous stream under ASGI."""

    @staticmethod
    def serve(static_file: Any, request: HttpRequest) -> HttpResponse:
        found = static_file.get_response(request.method, request.META)
        response = HttpResponse(status=found.status, headers=dict(found.headers))
        if found.file:
            with found.file:
                response.content = found.file.read()
        return response
