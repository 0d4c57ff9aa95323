"""`/api/v1/`: how requests are read and refused. The routes are beside it."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, SuspiciousOperation, TooManyFieldsSent, TooManyFilesSent
from django.http import HttpRequest, HttpResponse
from django.http.multipartparser import MultiPartParserError
from django.urls import URLPattern, path, re_path
from django.views.decorators.csrf import csrf_exempt
from ninja import NinjaAPI
from ninja.errors import HttpError, ValidationError
from ninja.parser import Parser

from chatapp.api import (
    account,
    attachments,
    catalogue,
    collections,
    conversations,
    documents,
    feedback,
    messages,
    own_tokens,
    porting,
    responses,
    runs,
    sharing,
    sidebar,
    streams,
)
from chatapp.core import jsontext, limits
from chatapp.core.errors import Invalid, NotFound, TooLarge
from chatapp.core.text import shorten
from chatapp.core.validation import describe_problems
from chatapp.runs.failures import explain

SECTIONS = [
    messages.route,
    runs.route,
    conversations.route,
    streams.route,
    catalogue.route,
    attachments.route,
    feedback.route,
    sidebar.route,
    sharing.route,
    porting.route,
    collections.route,
    documents.route,
    account.route,
    own_tokens.route,
]


class _Json(Parser):
    def parse_body(self, request: HttpRequest) -> dict[str, Any]:
        return jsontext.parse_object(request.body)


def _refuse(request: HttpRequest, failure: Any) -> HttpResponse:
    if isinstance(failure, ValidationError):
        # Ninja's locations start with the part of the request, and for a body with its parameter's name.
        skip = {"body": 2, "query": 1}
        problems = [(p["loc"][skip.get(p["loc"][0], 0) :] or ["body"], p["msg"]) for p in failure.errors]
        failure = Invalid(describe_problems(problems))
    elif isinstance(failure, HttpError):  # It wraps what the parser raised.
        failure = failure.__cause__ or Invalid(failure.message)
    elif isinstance(failure, TooManyFieldsSent):
        failure = Invalid(f"A query holds up to {settings.DATA_UPLOAD_MAX_NUMBER_FIELDS:,} parameters.")
    elif isinstance(failure, RequestDataTooBig):
        failure = TooLarge(f"A request holds up to {limits.REQUEST_BYTES:,} bytes.")
    elif isinstance(failure, TooManyFilesSent):
        failure = TooLarge(f"An upload holds up to {limits.UPLOAD_FILES} files.")
    elif isinstance(failure, MultiPartParserError):
        failure = Invalid(f"The multipart body is malformed: {shorten(str(failure), 200)}")
    elif isinstance(failure, SuspiciousOperation):
        failure = Invalid(shorten(str(failure), 200))
    return responses.failure(explain(failure))


def _naming_wrong_methods(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Ninja answers these itself, and not in JSON."""

    @wraps(view)
    def answer(request: HttpRequest, **kwargs: Any) -> HttpResponse:
        response = view(request, **kwargs)
        return responses.wrong_method(response["Allow"]) if response.status_code == 405 else response

    return answer


@csrf_exempt
def _no_such_route(request: HttpRequest) -> HttpResponse:
    return responses.failure(NotFound(f"There is no route {shorten(request.path, 200)}."))


api = NinjaAPI(title="chatapp", version="1", parser=_Json(), openapi_url=None)
for _kind in (Exception, HttpError, ValidationError):
    api.add_exception_handler(_kind, _refuse)
for _section in SECTIONS:
    api.add_router("", _section.router)

_urls = api.urls
for _route in _urls[0]:
    if isinstance(_route, URLPattern):
        _route.callback = _naming_wrong_methods(_route.callback)

# Ninja has a view of its own at the root, which answers in HTML.
urlpatterns = [path("v1/", _no_such_route), path("v1/", _urls), re_path("", _no_such_route)]
