"""Static files, the checks of host and encoding, and the Content-Security-Policy."""

import codecs
import logging
from collections.abc import Callable
from typing import Any

import rjsmin
from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse
from whitenoise.middleware import WhiteNoiseMiddleware

from chatapp.core.text import shorten

logger = logging.getLogger(__name__)

_POLICY = (
    "default-src 'none'; script-src 'self'{script}; style-src 'self'{style}; img-src 'self' data:; "
    "font-src 'self'; connect-src 'self'; manifest-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'"
)
PAGE_POLICY = _POLICY.format(script="", style="")
# The console's theme evaluates strings and sets styles inline.
CONSOLE_POLICY = _POLICY.format(script=" 'unsafe-eval'", style=" 'unsafe-inline'")
_ENCODINGS = {"utf-8", "ascii", "iso8859-1", "cp1252"}
"""What HTTP clients declare by default."""

View = Callable[[HttpRequest], HttpResponse]


def known_host(get_response: View) -> View:
    """Django's own refusal logs a traceback, and names a setting that an operator cannot change."""

    def middleware(request: HttpRequest) -> HttpResponse:
        try:
            request.get_host()
        except DisallowedHost:
            host = shorten(request.META.get("HTTP_HOST", ""), 100)
            cause = f"The host {host!r} is not served here. To serve it, set CHATAPP_PUBLIC_URL."
            logger.warning("%s", cause)
            return HttpResponse(cause, content_type="text/plain; charset=utf-8", status=400)
        return get_response(request)

    return middleware


def known_encoding(get_response: View) -> View:
    """Django decodes by any codec that a request names. Some spell a lone surrogate, which nothing takes."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.encoding and codecs.lookup(request.encoding).name not in _ENCODINGS:
            cause = "This charset is not read here. Send UTF-8."
            return HttpResponse(cause, content_type="text/plain; charset=utf-8", status=400)
        return get_response(request)

    return middleware


def content_security_policy(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        in_console = request.path_info.startswith("/admin/")
        response.headers.setdefault("Content-Security-Policy", CONSOLE_POLICY if in_console else PAGE_POLICY)
        return response

    return middleware


class StaticFiles(WhiteNoiseMiddleware):  # type: ignore[misc]
    """Reads each file whole. They are small, and Django warns of a synchronous stream under ASGI.

    Our own scripts go out without their comments and spaces, so no build step stands between source and page.
    """

    @staticmethod
    def serve(static_file: Any, request: HttpRequest) -> HttpResponse:
        found = static_file.get_response(request.method, request.META)
        response = HttpResponse(status=found.status, headers=dict(found.headers))
        if found.file:
            with found.file:
                response.content = found.file.read()
        if found.status == 200 and request.path.startswith(f"{settings.STATIC_URL}chatapp/js/"):
            response.content = rjsmin.jsmin(response.content)
            response.headers.pop("Content-Length")
            if found.file:
                response.headers["Content-Length"] = len(response.content)
        return response
