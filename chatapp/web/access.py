"""What every view of the chat page has in common."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils.cache import add_never_cache_headers
from django.utils.translation import gettext
from django_htmx.http import HttpResponseClientRefresh
from django_htmx.middleware import HtmxDetails

from chatapp.accounts import guests
from chatapp.core.errors import ChatError
from chatapp.models import User

FOR_GUESTS = frozenset(
    {"new", "conversation", "empty", "model", "older", "later", "show", "markdown", "export"}
    | {"regenerate", "instructions", "clear", "trusted", "thumb", "feedback", "budget"}
    | {"sidebar", "more", "tidy", "move", "rename", "new_folder", "folder", "find"}
    | {"source", "collections", "collection", "contents", "document", "download_document"}
)
"""The routes that a guest may take, by name. A new one is closed to them until it is listed."""


class Visit(HttpRequest):
    user: User
    htmx: HtmxDetails


def signed_in(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    """Sends a stranger to sign in, and shows a refusal as a page or, to htmx, as text for a toast."""

    @wraps(view)
    def guarded(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        from_htmx = bool(cast(Visit, request).htmx)
        if not request.user.is_authenticated:
            return HttpResponseClientRefresh() if from_htmx else redirect_to_login(request.get_full_path())
        try:
            if not (request.resolver_match and request.resolver_match.url_name in FOR_GUESTS):
                guests.refuse(cast(Visit, request).user)
            response = view(request, **kwargs)
        except ChatError as error:
            message = gettext(error.message)
            if from_htmx:
                return HttpResponse(message, status=error.http_status, content_type="text/plain")
            return problem(request, message, error.http_status)
        add_never_cache_headers(response)
        return response

    return guarded


def administers(request: Visit) -> bool:
    """Whether the page's links to agents and providers would open for them."""
    return request.user.has_role(User.Role.ADMINISTRATOR)


def problem(request: HttpRequest, message: str, status: int) -> HttpResponse:
    return render(request, "problem.html", {"message": message}, status=status)
