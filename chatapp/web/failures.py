"""The answer to a request that raised, in a view or in a middleware."""

import logging
import sys

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.translation import gettext
from django.views import defaults

from chatapp.core import outages

logger = logging.getLogger(__name__)


def server_error(request: HttpRequest) -> HttpResponse:
    """Names an outage. It reads neither session nor user, since the database may be what has failed."""
    if (outage := outages.cause_of(failure := sys.exception())) is None:
        return defaults.server_error(request)
    logger.warning("A request was refused: %s", failure)
    response: HttpResponse
    if request.path_info.startswith("/api/"):
        response = JsonResponse({"error": {"code": outage.code, "message": outage.message}})
    elif "text/html" in request.headers.get("Accept", "") and "HX-Request" not in request.headers:
        response = HttpResponse(render_to_string("problem.html", {"message": gettext(outage.message)}))
    else:
        response = HttpResponse(gettext(outage.message), content_type="text/plain; charset=utf-8")
    response.status_code = outage.http_status
    response._has_been_logged = True  # type: ignore[attr-defined]
    return response
